.LBB0_4:
	mov	v3.16b, v2.16b
	ldur	q4, [x11, #-8]
	ldr	q2, [x11], #16
	subs	x15, x15, #4
	ldr	q5, [x12], #16
	ldr	q6, [x13], #16
	fadd	v4.4s, v2.4s, v4.4s
	fadd	v5.4s, v5.4s, v6.4s
	ext	v3.16b, v3.16b, v2.16b, #12
	fadd	v4.4s, v4.4s, v5.4s
	fmul	v4.4s, v4.4s, v1.s[0]
	fmla	v4.4s, v3.4s, v0.s[0]
	str	q4, [x14], #16
	b.ne	.LBB0_4
