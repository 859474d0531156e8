.LBB0_6:
	ldp	q1, q2, [x10, #-32]
	ldp	q5, q6, [x11, #-32]
	ldp	q3, q4, [x10], #64
	ldp	q7, q16, [x11]
	subs	x12, x12, #8
	fmla	v6.2d, v2.2d, v0.d[0]
	fmla	v16.2d, v4.2d, v0.d[0]
	fmla	v5.2d, v1.2d, v0.d[0]
	fmla	v7.2d, v3.2d, v0.d[0]
	stp	q5, q6, [x11, #-32]
	stp	q7, q16, [x11], #64
	b.ne	.LBB0_6
