.LBB0_5:
	vmovups	(%rsi,%rdx,4), %ymm14
	vmulps	%ymm7, %ymm14, %ymm15
	vaddps	%ymm8, %ymm15, %ymm15
	vmulps	%ymm14, %ymm15, %ymm15
	vaddps	%ymm9, %ymm15, %ymm15
	vmulps	%ymm14, %ymm15, %ymm15
	vaddps	%ymm10, %ymm15, %ymm15
	vmulps	%ymm14, %ymm15, %ymm15
	vaddps	%ymm11, %ymm15, %ymm15
	vmulps	%ymm14, %ymm15, %ymm15
	vaddps	%ymm12, %ymm15, %ymm15
	vmulps	%ymm14, %ymm15, %ymm14
	vaddps	%ymm13, %ymm14, %ymm14
	vmovups	%ymm14, (%rdi,%rdx,4)
	addq	$8, %rdx
	cmpq	%rdx, %rax
	jne	.LBB0_5
