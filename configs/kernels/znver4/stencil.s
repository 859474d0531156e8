.LBB0_3:
	vmovaps	%zmm2, %zmm6
	vmovups	8(%rdx,%r11,4), %zmm2
	vaddps	(%rdx,%r11,4), %zmm2, %zmm8
	vmovaps	%zmm2, %zmm7
	vpermt2ps	%zmm6, %zmm5, %zmm7
	vaddps	4(%rsi,%r11,4), %zmm8, %zmm6
	vaddps	4(%rcx,%r11,4), %zmm6, %zmm6
	vmulps	%zmm3, %zmm6, %zmm6
	vfmadd231ps	%zmm7, %zmm4, %zmm6
	vmovups	%zmm6, 4(%rdi,%r11,4)
	addq	$16, %r11
	cmpq	%r11, %r10
	jne	.LBB0_3
