.LBB0_2:
	movq	-24(%rsi), %rbx
	imulq	%rdx, %rbx
	addq	%r11, %rbx
	rolq	$31, %rbx
	movq	%rbx, %r11
	movq	-16(%rsi), %rbx
	imulq	%rcx, %r11
	imulq	%rdx, %rbx
	addq	%r10, %rbx
	rolq	$31, %rbx
	movq	%rbx, %r10
	movq	-8(%rsi), %rbx
	imulq	%rcx, %r10
	imulq	%rdx, %rbx
	addq	%r9, %rbx
	rolq	$31, %rbx
	movq	%rbx, %r9
	movq	(%rsi), %rbx
	addq	$32, %rsi
	imulq	%rcx, %r9
	imulq	%rdx, %rbx
	addq	%rax, %rbx
	rolq	$31, %rbx
	movq	%rbx, %rax
	imulq	%rcx, %rax
	decq	%r8
	jne	.LBB0_2
