/* A polynomial by Horner's rule: one long chain an element, which only a large window overlaps. */
enum { DEGREE = 6 };

void horner(float *restrict y, const float *x, const float coefficients[DEGREE + 1], long n)
{
#pragma clang loop interleave_count(1)
    for (long i = 0; i < n; i++) {
        float value = coefficients[DEGREE];
        for (int power = DEGREE - 1; power >= 0; power--)
            value = value * x[i] + coefficients[power];
        y[i] = value;
    }
}
