/* Loops as in tuned.c, which are kept for measuring: no rule may be developed on them. */
#include <stddef.h>
#include <stdint.h>

/* flops 1, loaded 16, stored 8 */
void subtract(double *c, const double *a, const double *b, size_t n)
{
    for (size_t i = 0; i < n; i++)
        c[i] = a[i] - b[i];
}

/* flops 3, loaded 8, stored 4 */
void blend(float *y, const float *x, float a, float b, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = a * y[i] + b * x[i];
}

/* flops 3, loaded 32, stored 8 */
void two_products(double *restrict y, const double *a, const double *b, const double *c,
                  const double *d, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a[i] * b[i] - c[i] * d[i];
}

/* flops 2, loaded 4, stored 4 */
void normalise(float *x, float mean, float gain, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        x[i] = (x[i] - mean) * gain;
}

/* flops 3, loaded 8, stored 0 */
double variance(const double *x, double mean, int n)
{
    double s = 0;
    for (int i = 0; i < n; i++) {
        double d = x[i] - mean;
        s += d * d;
    }
    return s;
}

/* flops 1, loaded 4, stored 0 */
float all_times(const float *x, size_t n)
{
    float p = 1;
    for (size_t i = 0; i < n; i++)
        p *= x[i];
    return p;
}

/* flops 3, loaded 12, stored 0 */
float weighted(const float *a, const float *b, const float *w, long n)
{
    float s = 0;
    for (long i = 0; i < n; i++)
        s += a[i] * b[i] * w[i];
    return s;
}

/* flops 2, loaded 8, stored 0 */
float manhattan(const float *a, const float *b, int n)
{
    float s = 0;
    for (int i = 0; i < n; i++)
        s += __builtin_fabsf(a[i] - b[i]);
    return s;
}

/* flops 2, loaded 8, stored 0 */
double wide_dot(const float *a, const float *b, long n)
{
    double s = 0;
    for (long i = 0; i < n; i++)
        s += (double)a[i] * b[i];
    return s;
}

/* flops 0, loaded 8, stored 0 */
long lsum(const long *x, int n)
{
    long s = 0;
    for (int i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 0, loaded 4, stored 0 */
uint32_t any_bits(const uint32_t *x, size_t n)
{
    uint32_t s = 0;
    for (size_t i = 0; i < n; i++)
        s |= x[i];
    return s;
}

/* flops 0, loaded 2, stored 0 */
uint32_t checksum(const uint16_t *x, int n)
{
    uint32_t s = 0;
    for (int i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 0, loaded 8, stored 0 */
int equal_count(const int *a, const int *b, int n)
{
    int c = 0;
    for (int i = 0; i < n; i++)
        c += a[i] == b[i];
    return c;
}

/* flops 0, loaded 1, stored 0 */
uint8_t brightest(const uint8_t *x, long n)
{
    uint8_t m = 0;
    for (long i = 0; i < n; i++)
        m = x[i] > m ? x[i] : m;
    return m;
}

/* flops 0, loaded 1, stored 0 */
uint32_t adler(const uint8_t *x, size_t n)
{
    uint32_t a = 1, b = 0;
    for (size_t i = 0; i < n; i++) {
        a += x[i];
        b += a;
    }
    return a ^ b;
}

/* flops 0, loaded 2, stored 1 */
void sub8(uint8_t *c, const uint8_t *a, const uint8_t *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] - b[i];
}

/* flops 0, loaded 2, stored 2 */
void volume(int16_t *x, int16_t gain, size_t n)
{
    for (size_t i = 0; i < n; i++)
        x[i] = (int16_t)(x[i] * gain >> 8);
}

/* flops 0, loaded 16, stored 8 */
void add64(int64_t *c, const int64_t *a, const int64_t *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

/* flops 0, loaded 4, stored 4 */
void mix32(uint32_t *x, long n)
{
    for (long i = 0; i < n; i++)
        x[i] = (x[i] ^ x[i] >> 16) * 0x45d9f3bu;
}

/* flops 0, loaded 4, stored 4 */
void tenth(unsigned *restrict y, const unsigned *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] / 10;
}

/* flops 0, loaded 1, stored 1 */
void threshold(uint8_t *restrict y, const uint8_t *x, uint8_t t, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[i] > t ? 255 : 0;
}

/* flops 0, loaded 4, stored 4 */
void magnitude(int *restrict y, const int *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] < 0 ? -x[i] : x[i];
}

/* flops 0, loaded 2, stored 2 */
void mask16(uint16_t *x, uint16_t m, int n)
{
    for (int i = 0; i < n; i++)
        x[i] &= m;
}

/* flops 0, loaded 8, stored 8 */
void copy64(double *y, const double *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 0, loaded 2, stored 2 */
void copy16(int16_t *y, const int16_t *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 0, loaded 0, stored 4 */
void fill32(float *y, float a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a;
}

/* flops 0, loaded 0, stored 8 */
void squares(long *y, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = i * i;
}

/* flops 0, loaded 4, stored 8 */
void from_int(double *restrict y, const int *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 1, loaded 2, stored 4 */
void from_pcm(float *restrict y, const int16_t *x, float a, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[i] * a;
}

/* flops 0, loaded 2, stored 1 */
void high_bytes(uint8_t *restrict y, const uint16_t *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] >> 8;
}

/* flops 5, loaded ?, stored 4 */
void fir3(float *restrict y, const float *x, float a, float b, float c, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a * x[i] + b * x[i + 1] + c * x[i + 2];
}

/* flops 2, loaded ?, stored 8 */
void gradient(double *restrict y, const double *x, double h, long n)
{
    for (long i = 1; i + 1 < n; i++)
        y[i] = (x[i + 1] - x[i - 1]) * h;
}

/* flops 4, loaded 12, stored 8 */
void momentum(float *restrict w, float *restrict v, const float *g, float m, float r, int n)
{
    for (int i = 0; i < n; i++) {
        v[i] = m * v[i] + g[i];
        w[i] -= r * v[i];
    }
}

/* flops 2, loaded 8, stored 8 */
void reciprocal(double *restrict y, const double *x, double a, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = a / (x[i] + 1.5);
}

/* flops 2, loaded 8, stored 0 */
double polynomial(const double *c, double x, int n)
{
    double s = 0;
    for (int i = n - 1; i >= 0; i--)
        s = s * x + c[i];
    return s;
}

/* flops 3, loaded 4, stored 4 */
void smooth(float *x, float a, long n)
{
    float s = 0;
    for (long i = 0; i < n; i++)
        x[i] = s += a * (x[i] - s);
}

/* flops 0, loaded 16, stored 8 */
void permute(long *restrict y, const long *x, const long *k, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = x[k[i]];
}

/* flops 2, loaded 12, stored 4 */
void sparse_axpy(float *restrict y, const float *x, const int *k, float a, int n)
{
    for (int i = 0; i < n; i++)
        y[k[i]] += a * x[i];
}

/* flops 1, loaded 8, stored 8 */
void diagonal(double *m, double a, long n)
{
    for (long i = 0; i < n; i++)
        m[i * (n + 1)] += a;
}

/* flops 1, loaded 8, stored 4 */
void mono(float *restrict y, const float *x, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[2 * i] + x[2 * i + 1];
}

/* flops 2, loaded 4, stored 8 */
void pan(float *restrict y, const float *x, float l, float r, long n)
{
    for (long i = 0; i < n; i++) {
        y[2 * i] = l * x[i];
        y[2 * i + 1] = r * x[i];
    }
}

/* flops 0, loaded 3, stored 3 */
void swap_channels(uint8_t *restrict y, const uint8_t *x, long n)
{
    for (long i = 0; i < n; i++) {
        y[3 * i] = x[3 * i + 2];
        y[3 * i + 1] = x[3 * i + 1];
        y[3 * i + 2] = x[3 * i];
    }
}

/* flops 0, loaded 2, stored 0 */
long mismatch(const char *a, const char *b, long n)
{
    for (long i = 0; i < n; i++)
        if (a[i] != b[i])
            return i;
    return n;
}

/* flops 0, loaded 4, stored 4 */
void increment(int *p, int *end)
{
    while (p != end)
        ++*p++;
}

/* flops 1, loaded 8, stored 4 */
void tile(float *restrict y, const float *x)
{
    for (int i = 0; i < 2048; i++)
        y[i] *= x[i];
}

/* flops 2, loaded 16, stored 8 */
void rank_one(double *restrict m, const double *u, const double *v, long k, long n)
{
    for (long j = 0; j < k; j++)
        for (long i = 0; i < n; i++)
            m[j * n + i] += u[j] * v[i];
}
