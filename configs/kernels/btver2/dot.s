.LBB0_8:
	vmovups	(%rdi,%r8,4), %ymm4
	vmovups	64(%rdi,%r8,4), %ymm6
	vmovups	32(%rdi,%r8,4), %ymm5
	vmulps	(%rsi,%r8,4), %ymm4, %ymm4
	vmulps	32(%rsi,%r8,4), %ymm5, %ymm8
	vmovups	96(%rdi,%r8,4), %ymm7
	vmulps	64(%rsi,%r8,4), %ymm6, %ymm6
	vmulps	96(%rsi,%r8,4), %ymm7, %ymm5
	addq	$32, %r8
	cmpq	%r8, %rax
	vaddps	%ymm0, %ymm4, %ymm0
	vaddps	%ymm1, %ymm8, %ymm1
	vaddps	%ymm2, %ymm6, %ymm2
	vaddps	%ymm3, %ymm5, %ymm3
	jne	.LBB0_8
