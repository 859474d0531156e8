vmulps (%rsi,%rax), %xmm0, %xmm1
vaddps (%rdi,%rax), %xmm1, %xmm1
vmovaps %xmm1, (%rdi,%rax)
addq $16, %rax
