ldp x2, x3, [x0], #16
ldr q0, [x7]
adds x4, x2, x3 /* carry out */
fmla v1.4s, v0.4s, v2.4s
sdiv w5, w4, w6
str x4, [x1], #8
str q1, [x8]
