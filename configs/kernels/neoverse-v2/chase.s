.LBB0_1:
	ldp	x0, x9, [x0]
	add	x8, x9, x8
	cbnz	x0, .LBB0_1
