.LBB0_2:
	ldp	q16, q17, [x8, #-16]
	ldp	s18, s19, [x9, #-8]
	add	x10, x9, #16
	subs	x3, x3, #1
	add	x8, x8, #32
	fmla	v2.4s, v17.4s, v19.s[0]
	fmla	v5.4s, v16.4s, v18.s[0]
	fmla	v4.4s, v17.4s, v18.s[0]
	fmla	v3.4s, v16.4s, v19.s[0]
	ld1r	{ v18.4s }, [x9], #4
	fmla	v1.4s, v16.4s, v18.4s
	fmla	v0.4s, v17.4s, v18.4s
	ldr	s18, [x9]
	mov	x9, x10
	fmla	v7.4s, v16.4s, v18.s[0]
	fmla	v6.4s, v17.4s, v18.s[0]
	b.ne	.LBB0_2
