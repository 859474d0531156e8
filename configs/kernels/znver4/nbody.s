.LBB0_7:
	vmovups	(%rcx,%r11,4), %zmm12
	vmovups	(%rdx,%r11,4), %zmm11
	vmovups	(%r8,%r11,4), %zmm13
	vmovups	(%r9,%r11,4), %zmm15
	addq	$16, %r11
	vsubps	%zmm8, %zmm12, %zmm12
	vsubps	%zmm7, %zmm11, %zmm11
	vsubps	%zmm9, %zmm13, %zmm13
	vmulps	%zmm12, %zmm12, %zmm14
	vfmadd231ps	%zmm11, %zmm11, %zmm14
	vfmadd231ps	%zmm13, %zmm13, %zmm14
	vaddps	%zmm10, %zmm14, %zmm14
	vsqrtps	%zmm14, %zmm16
	vmulps	%zmm14, %zmm16, %zmm14
	vdivps	%zmm14, %zmm15, %zmm14
	vfmadd231ps	%zmm11, %zmm14, %zmm6
	vfmadd231ps	%zmm12, %zmm14, %zmm5
	vfmadd231ps	%zmm13, %zmm14, %zmm4
	cmpq	%r11, %rsi
	jne	.LBB0_7
