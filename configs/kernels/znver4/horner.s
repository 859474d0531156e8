.LBB0_7:
	vmovups	(%rsi,%r8,4), %zmm14
	vmovaps	%zmm14, %zmm15
	vfmadd213ps	%zmm8, %zmm7, %zmm15
	vfmadd213ps	%zmm9, %zmm14, %zmm15
	vfmadd213ps	%zmm10, %zmm14, %zmm15
	vfmadd213ps	%zmm11, %zmm14, %zmm15
	vfmadd213ps	%zmm12, %zmm14, %zmm15
	vfmadd213ps	%zmm13, %zmm14, %zmm15
	vmovups	%zmm15, (%rdi,%r8,4)
	addq	$16, %r8
	cmpq	%r8, %rax
	jne	.LBB0_7
