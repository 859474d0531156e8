.LBB0_6:
	ldp	q0, q1, [x10, #-32]
	subs	x12, x12, #8
	ldp	q2, q3, [x10], #64
	stp	q0, q1, [x11, #-32]
	stp	q2, q3, [x11], #64
	b.ne	.LBB0_6
