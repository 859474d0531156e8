.LBB0_2:
	vbroadcastss	-8(%rsi,%rax), %xmm8
	vmovaps	-16(%rdx,%rax,2), %xmm9
	vmovaps	(%rdx,%rax,2), %xmm10
	vmulps	%xmm9, %xmm8, %xmm11
	vmulps	%xmm10, %xmm8, %xmm8
	vaddps	%xmm6, %xmm8, %xmm6
	vbroadcastss	-4(%rsi,%rax), %xmm8
	vaddps	%xmm7, %xmm11, %xmm7
	vmulps	%xmm9, %xmm8, %xmm11
	vmulps	%xmm10, %xmm8, %xmm8
	vaddps	%xmm4, %xmm8, %xmm4
	vbroadcastss	(%rsi,%rax), %xmm8
	vaddps	%xmm5, %xmm11, %xmm5
	vmulps	%xmm9, %xmm8, %xmm11
	vmulps	%xmm10, %xmm8, %xmm8
	vaddps	%xmm2, %xmm8, %xmm2
	vbroadcastss	4(%rsi,%rax), %xmm8
	vaddps	%xmm3, %xmm11, %xmm3
	addq	$16, %rax
	decq	%rcx
	vmulps	%xmm9, %xmm8, %xmm9
	vmulps	%xmm10, %xmm8, %xmm8
	vaddps	%xmm1, %xmm9, %xmm1
	vaddps	%xmm0, %xmm8, %xmm0
	jne	.LBB0_2
