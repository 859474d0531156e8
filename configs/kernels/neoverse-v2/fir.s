.LBB0_4:
	ldur	q16, [x9, #-16]
	ldur	q17, [x9, #-12]
	subs	x11, x11, #4
	fmul	v16.4s, v16.4s, v0.s[0]
	fmla	v16.4s, v17.4s, v1.s[0]
	ldur	q17, [x9, #-8]
	fmla	v16.4s, v17.4s, v2.s[0]
	ldur	q17, [x9, #-4]
	fmla	v16.4s, v17.4s, v3.s[0]
	ldr	q17, [x9]
	fmla	v16.4s, v17.4s, v4.s[0]
	ldur	q17, [x9, #4]
	fmla	v16.4s, v17.4s, v5.s[0]
	ldur	q17, [x9, #8]
	fmla	v16.4s, v17.4s, v6.s[0]
	ldur	q17, [x9, #12]
	add	x9, x9, #16
	fmla	v16.4s, v17.4s, v7.s[0]
	str	q16, [x10], #16
	b.ne	.LBB0_4
