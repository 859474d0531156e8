.LBB0_7:
	vmovups	(%rsi,%r8,8), %zmm0
	vmovups	64(%rsi,%r8,8), %zmm1
	vmovups	128(%rsi,%r8,8), %zmm2
	vmovups	192(%rsi,%r8,8), %zmm3
	vmovups	%zmm0, (%rdi,%r8,8)
	vmovups	%zmm1, 64(%rdi,%r8,8)
	vmovups	%zmm2, 128(%rdi,%r8,8)
	vmovups	%zmm3, 192(%rdi,%r8,8)
	addq	$32, %r8
	cmpq	%r8, %rax
	jne	.LBB0_7
