.LBB0_8:
	vmovups	(%rdi,%r8,4), %zmm4
	vmovups	64(%rdi,%r8,4), %zmm5
	vmovups	128(%rdi,%r8,4), %zmm6
	vmovups	192(%rdi,%r8,4), %zmm7
	vfmadd231ps	(%rsi,%r8,4), %zmm4, %zmm0
	vfmadd231ps	64(%rsi,%r8,4), %zmm5, %zmm1
	vfmadd231ps	128(%rsi,%r8,4), %zmm6, %zmm2
	vfmadd231ps	192(%rsi,%r8,4), %zmm7, %zmm3
	addq	$64, %r8
	cmpq	%r8, %rax
	jne	.LBB0_8
