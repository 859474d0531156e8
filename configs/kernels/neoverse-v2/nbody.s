.LBB0_4:
	ldr	q20, [x10], #16
	ldr	q19, [x9], #16
	ldr	q21, [x11], #16
	ldr	q23, [x12], #16
	subs	x13, x13, #4
	fsub	v20.4s, v20.4s, v5.4s
	fsub	v19.4s, v19.4s, v4.4s
	fsub	v21.4s, v21.4s, v6.4s
	fmul	v22.4s, v20.4s, v20.4s
	fmla	v22.4s, v19.4s, v19.4s
	fmla	v22.4s, v21.4s, v21.4s
	fadd	v22.4s, v22.4s, v18.4s
	fsqrt	v24.4s, v22.4s
	fmul	v22.4s, v24.4s, v22.4s
	fdiv	v22.4s, v23.4s, v22.4s
	fmla	v7.4s, v19.4s, v22.4s
	fmla	v17.4s, v20.4s, v22.4s
	fmla	v16.4s, v21.4s, v22.4s
	b.ne	.LBB0_4
