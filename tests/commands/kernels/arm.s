ldr r2, [r0], #4
mla r3, r2, r4, r3
vadd.f32 s0, s0, s1
str r3, [r1]
subs r5, r5, #1
