.LBB0_4:
	ldr	q21, [x9], #16
	mov	v22.16b, v7.16b
	mov	v23.16b, v16.16b
	subs	x11, x11, #4
	fmla	v22.4s, v21.4s, v0.s[0]
	fmla	v23.4s, v21.4s, v22.4s
	mov	v22.16b, v17.16b
	fmla	v22.4s, v21.4s, v23.4s
	mov	v23.16b, v18.16b
	fmla	v23.4s, v21.4s, v22.4s
	mov	v22.16b, v19.16b
	fmla	v22.4s, v21.4s, v23.4s
	mov	v23.16b, v20.16b
	fmla	v23.4s, v21.4s, v22.4s
	str	q23, [x10], #16
	b.ne	.LBB0_4
