/* The pull of n bodies on one point, with a square root and a division for each. */
void nbody(float pull[restrict 3], const float at[3], const float *x, const float *y,
           const float *z, const float *mass, float softening, long n)
{
#pragma clang loop interleave_count(1)
    for (long i = 0; i < n; i++) {
        float dx = x[i] - at[0], dy = y[i] - at[1], dz = z[i] - at[2];
        float square = dx * dx + dy * dy + dz * dz + softening;
        float scale = mass[i] / (square * __builtin_sqrtf(square));
        pull[0] += scale * dx;
        pull[1] += scale * dy;
        pull[2] += scale * dz;
    }
}
