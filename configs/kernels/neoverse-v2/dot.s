.LBB0_7:
	ldp	q4, q5, [x10, #-32]
	ldp	q16, q17, [x11, #-32]
	ldp	q6, q7, [x10], #64
	ldp	q18, q19, [x11], #64
	subs	x12, x12, #16
	fmla	v1.4s, v17.4s, v5.4s
	fmla	v3.4s, v19.4s, v7.4s
	fmla	v0.4s, v16.4s, v4.4s
	fmla	v2.4s, v18.4s, v6.4s
	b.ne	.LBB0_7
