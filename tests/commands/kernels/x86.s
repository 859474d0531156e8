vmovaps (%rsi,%rax), %xmm1
vmulps %xmm0, %xmm1, %xmm2
vhaddps %xmm2, %xmm2, %xmm3 // across the lanes
vdivps %xmm3, %xmm4, %xmm4
xorl %edx, %edx
movl %edx, %ecx
movq %r8, %r9
xchgq %r10, %r11
movl %ecx, (%rdi)
addl (%rdi), %r8d
pushq %rbx
popq %rbx
mfence
addq $16, %rax
