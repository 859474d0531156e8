ld 4, 0(3)
mulld 5, 4, 5
lfd 1, 8(3)
fmadd 2, 1, 1, 2
std 5, 16(3)
addi 3, 3, 24
