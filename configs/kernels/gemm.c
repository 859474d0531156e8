/* A GEMM micro-kernel: rank-one updates of a 4 x 8 block that stays in registers. */
typedef float Vector __attribute__((vector_size(16)));

enum { ROWS = 4, VECTORS = 2 };

void gemm(Vector c[restrict ROWS][VECTORS], const float a[][ROWS], const Vector b[][VECTORS],
          long depth)
{
#pragma clang loop unroll(disable)
    for (long k = 0; k < depth; k++)
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < VECTORS; j++)
                c[i][j] += a[k][i] * b[k][j];
}
