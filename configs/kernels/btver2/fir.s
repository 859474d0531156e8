.LBB0_4:
	vmulps	(%rsi,%rdx,4), %ymm8, %ymm0
	vmulps	4(%rsi,%rdx,4), %ymm9, %ymm1
	vmulps	12(%rsi,%rdx,4), %ymm11, %ymm2
	vaddps	%ymm0, %ymm1, %ymm0
	vmulps	8(%rsi,%rdx,4), %ymm10, %ymm1
	vaddps	%ymm1, %ymm2, %ymm1
	vmulps	20(%rsi,%rdx,4), %ymm13, %ymm2
	vaddps	%ymm0, %ymm1, %ymm0
	vmulps	16(%rsi,%rdx,4), %ymm12, %ymm1
	vaddps	%ymm1, %ymm2, %ymm1
	vmulps	24(%rsi,%rdx,4), %ymm14, %ymm2
	vaddps	%ymm1, %ymm2, %ymm1
	vmulps	28(%rsi,%rdx,4), %ymm15, %ymm2
	vaddps	%ymm0, %ymm1, %ymm0
	vaddps	%ymm0, %ymm2, %ymm0
	vmovups	%ymm0, (%rdi,%rdx,4)
	addq	$8, %rdx
	cmpq	%rdx, %rax
	jne	.LBB0_4
