.LBB0_1:
	ldrb	w8, [x1], #1
	subs	x3, x3, #1
	eor	w8, w8, w0
	and	x8, x8, #0xff
	ldr	w8, [x2, x8, lsl #2]
	eor	w0, w8, w0, lsr #8
	b.ne	.LBB0_1
