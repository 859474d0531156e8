/* An eight-tap FIR filter, with its taps in registers. */
enum { TAPS = 8 };

void fir(float *restrict out, const float *in, const float taps[TAPS], long n)
{
#pragma clang loop interleave_count(1)
    for (long i = 0; i < n; i++) {
        float sum = 0;
        for (int t = 0; t < TAPS; t++)
            sum += taps[t] * in[i + t];
        out[i] = sum;
    }
}
