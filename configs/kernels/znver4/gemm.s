.LBB0_2:
	vbroadcastss	-4(%rsi,%rax), %xmm11
	vmovaps	-16(%rdx,%rax,2), %xmm9
	vmovaps	(%rdx,%rax,2), %xmm10
	vbroadcastss	-8(%rsi,%rax), %xmm8
	vbroadcastss	(%rsi,%rax), %xmm12
	vfmadd231ps	%xmm9, %xmm11, %xmm5
	vfmadd231ps	%xmm11, %xmm10, %xmm4
	vbroadcastss	4(%rsi,%rax), %xmm11
	vfmadd231ps	%xmm9, %xmm8, %xmm7
	vfmadd231ps	%xmm8, %xmm10, %xmm6
	vfmadd231ps	%xmm9, %xmm12, %xmm3
	vfmadd231ps	%xmm12, %xmm10, %xmm2
	addq	$16, %rax
	decq	%rcx
	vfmadd231ps	%xmm9, %xmm11, %xmm1
	vfmadd231ps	%xmm10, %xmm11, %xmm0
	jne	.LBB0_2
