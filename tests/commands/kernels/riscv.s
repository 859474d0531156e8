vsetvli t0, a0, e32, m2, ta, ma
vle32.v v8, (a1)
vfmacc.vf v16, fa0, v8
# LLVM-MCA-RISCV-LMUL M4
vadd.vv v4, v4, v12
ld t1, 0(a2)
mul t1, t1, t0
sd t1, 8(a2)
sub a0, a0, t0
