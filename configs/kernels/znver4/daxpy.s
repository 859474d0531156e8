.LBB0_7:
	vmovupd	(%rsi,%r8,8), %zmm2
	vmovupd	64(%rsi,%r8,8), %zmm3
	vmovupd	128(%rsi,%r8,8), %zmm4
	vmovupd	192(%rsi,%r8,8), %zmm5
	vfmadd213pd	(%rdi,%r8,8), %zmm1, %zmm2
	vfmadd213pd	64(%rdi,%r8,8), %zmm1, %zmm3
	vfmadd213pd	128(%rdi,%r8,8), %zmm1, %zmm4
	vfmadd213pd	192(%rdi,%r8,8), %zmm1, %zmm5
	vmovupd	%zmm2, (%rdi,%r8,8)
	vmovupd	%zmm3, 64(%rdi,%r8,8)
	vmovupd	%zmm4, 128(%rdi,%r8,8)
	vmovupd	%zmm5, 192(%rdi,%r8,8)
	addq	$32, %r8
	cmpq	%r8, %rax
	jne	.LBB0_7
