imulq %rbx, %rax
xorq %rcx, %rax
