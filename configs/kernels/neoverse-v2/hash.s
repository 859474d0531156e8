.LBB0_2:
	ldp	x13, x14, [x9, #-16]
	subs	x4, x4, #1
	madd	x10, x13, x2, x10
	madd	x12, x14, x2, x12
	ror	x10, x10, #33
	ldp	x13, x14, [x9], #32
	ror	x12, x12, #33
	mul	x10, x10, x3
	mul	x12, x12, x3
	madd	x11, x13, x2, x11
	madd	x8, x14, x2, x8
	ror	x11, x11, #33
	ror	x8, x8, #33
	mul	x11, x11, x3
	mul	x8, x8, x3
	b.ne	.LBB0_2
