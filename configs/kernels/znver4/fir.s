.LBB0_7:
	vmulps	(%rsi,%r8,4), %zmm8, %zmm16
	vfmadd231ps	4(%rsi,%r8,4), %zmm9, %zmm16
	vfmadd231ps	8(%rsi,%r8,4), %zmm10, %zmm16
	vfmadd231ps	12(%rsi,%r8,4), %zmm11, %zmm16
	vfmadd231ps	16(%rsi,%r8,4), %zmm12, %zmm16
	vfmadd231ps	20(%rsi,%r8,4), %zmm13, %zmm16
	vfmadd231ps	24(%rsi,%r8,4), %zmm14, %zmm16
	vfmadd231ps	28(%rsi,%r8,4), %zmm15, %zmm16
	vmovups	%zmm16, (%rdi,%r8,4)
	addq	$16, %r8
	cmpq	%r8, %rax
	jne	.LBB0_7
