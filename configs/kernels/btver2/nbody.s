.LBB0_5:
	vmovups	(%rdx,%r10,4), %ymm11
	vmovups	(%rcx,%r10,4), %ymm12
	vmovups	(%r8,%r10,4), %ymm13
	vsubps	%ymm7, %ymm11, %ymm11
	vsubps	%ymm8, %ymm12, %ymm12
	vsubps	%ymm9, %ymm13, %ymm13
	vmulps	%ymm13, %ymm13, %ymm1
	vmulps	%ymm12, %ymm12, %ymm14
	vmulps	%ymm11, %ymm11, %ymm15
	vaddps	%ymm14, %ymm15, %ymm14
	vaddps	%ymm1, %ymm10, %ymm1
	vmovups	(%r9,%r10,4), %ymm15
	addq	$8, %r10
	cmpq	%r10, %rsi
	vaddps	%ymm1, %ymm14, %ymm1
	vsqrtps	%ymm1, %ymm14
	vmulps	%ymm1, %ymm14, %ymm1
	vdivps	%ymm1, %ymm15, %ymm1
	vmulps	%ymm1, %ymm11, %ymm11
	vmulps	%ymm1, %ymm12, %ymm12
	vmulps	%ymm1, %ymm13, %ymm1
	vaddps	%ymm6, %ymm11, %ymm6
	vaddps	%ymm5, %ymm12, %ymm5
	vaddps	%ymm4, %ymm1, %ymm4
	jne	.LBB0_5
