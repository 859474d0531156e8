.LBB0_1:
	movzbl	(%rsi), %edi
	incq	%rsi
	xorb	%al, %dil
	shrl	$8, %eax
	movzbl	%dil, %edi
	xorl	(%rdx,%rdi,4), %eax
	decq	%rcx
	jne	.LBB0_1
