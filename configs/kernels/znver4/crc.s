.LBB0_2:
	movzbl	(%rsi,%rdi), %r8d
	incq	%rdi
	xorb	%al, %r8b
	shrl	$8, %eax
	movzbl	%r8b, %r8d
	xorl	(%rdx,%r8,4), %eax
	cmpq	%rdi, %rcx
	jne	.LBB0_2
