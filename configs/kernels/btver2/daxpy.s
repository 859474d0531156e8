.LBB0_7:
	vmulpd	(%rsi,%r8,8), %ymm1, %ymm2
	vmulpd	32(%rsi,%r8,8), %ymm1, %ymm3
	vmulpd	64(%rsi,%r8,8), %ymm1, %ymm4
	vmulpd	96(%rsi,%r8,8), %ymm1, %ymm5
	vaddpd	(%rdi,%r8,8), %ymm2, %ymm2
	vaddpd	32(%rdi,%r8,8), %ymm3, %ymm3
	vaddpd	64(%rdi,%r8,8), %ymm4, %ymm4
	vaddpd	96(%rdi,%r8,8), %ymm5, %ymm5
	vmovupd	%ymm2, (%rdi,%r8,8)
	vmovupd	%ymm3, 32(%rdi,%r8,8)
	vmovupd	%ymm4, 64(%rdi,%r8,8)
	vmovupd	%ymm5, 96(%rdi,%r8,8)
	addq	$16, %r8
	cmpq	%r8, %rax
	jne	.LBB0_7
