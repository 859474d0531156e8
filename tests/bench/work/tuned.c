/* Loops with what one trip does, or ? where that is up to the compiler. The rules for reading work
 * from code were developed on these. */
#include <stddef.h>
#include <stdint.h>

/* flops 2, loaded 8, stored 4 */
void saxpy(float *y, const float *x, float a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}

/* flops 2, loaded 16, stored 8 */
void daxpy(double *restrict y, const double *restrict x, double a, long n)
{
    for (long i = 0; i < n; i++)
        y[i] += a * x[i];
}

/* flops 2, loaded 16, stored 8 */
void triad(double *a, const double *b, const double *c, double s, size_t n)
{
    for (size_t i = 0; i < n; i++)
        a[i] = b[i] + s * c[i];
}

/* flops 1, loaded 4, stored 4 */
void scale(float *x, float a, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        x[i] *= a;
}

/* flops 2, loaded 8, stored 0 */
float sdot(const float *x, const float *y, int n)
{
    float s = 0;
    for (int i = 0; i < n; i++)
        s += x[i] * y[i];
    return s;
}

/* flops 1, loaded 8, stored 0 */
double dsum(const double *x, long n)
{
    double s = 0;
    for (long i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 0, loaded 4, stored 0 */
int isum(const int *x, int n)
{
    int s = 0;
    for (int i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 0, loaded 1, stored 0 */
unsigned bytesum(const uint8_t *x, size_t n)
{
    unsigned s = 0;
    for (size_t i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 0, loaded 4, stored 0 */
int dot16(const int16_t *x, const int16_t *y, int n)
{
    int s = 0;
    for (int i = 0; i < n; i++)
        s += x[i] * y[i];
    return s;
}

/* flops 0, loaded 2, stored 0 */
int sad(const uint8_t *x, const uint8_t *y, int n)
{
    int s = 0;
    for (int i = 0; i < n; i++)
        s += __builtin_abs(x[i] - y[i]);
    return s;
}

/* flops 0, loaded 8, stored 4 */
void iadd(int *c, const int *a, const int *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

/* flops 0, loaded 2, stored 1 */
void xor8(uint8_t *c, const uint8_t *a, const uint8_t *b, size_t n)
{
    for (size_t i = 0; i < n; i++)
        c[i] = a[i] ^ b[i];
}

/* flops 0, loaded 16, stored 8 */
void and64(uint64_t *restrict c, const uint64_t *a, const uint64_t *b, long n)
{
    for (long i = 0; i < n; i++)
        c[i] = a[i] & b[i];
}

/* flops 0, loaded 4, stored 4 */
void copy(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 0, loaded 0, stored 8 */
void fill(double *y, double a, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = a;
}

/* flops 0, loaded 0, stored 4 */
void iota(int *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = i;
}

/* flops 0, loaded 4, stored 8 */
void widen(double *restrict y, const float *x, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 0, loaded 4, stored 2 */
void narrow(int16_t *restrict y, const int *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = (int16_t)(x[i] >> 3);
}

/* flops 1, loaded 1, stored 4 */
void to_float(float *restrict y, const uint8_t *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] * 0.3f;
}

/* flops 3, loaded ?, stored 8 */
void stencil3(double *restrict y, const double *x, long n)
{
    for (long i = 1; i < n - 1; i++)
        y[i] = (x[i - 1] + x[i] + x[i + 1]) * 0.3;
}

/* flops 6, loaded 4, stored 4 */
void horner(float *restrict y, const float *x, float a, float b, float c, float d, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = ((a * x[i] + b) * x[i] + c) * x[i] + d;
}

/* flops 1, loaded 16, stored 8 */
void divide(double *restrict c, const double *a, const double *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] / b[i];
}

/* flops 0, loaded 4, stored 4 */
void relu(float *restrict y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] > 0 ? x[i] : 0;
}

/* flops 0, loaded 4, stored 0 */
int imax(const int *x, int n)
{
    int m = 0;
    for (int i = 0; i < n; i++)
        m = x[i] > m ? x[i] : m;
    return m;
}

/* flops 0, loaded 4, stored 0 */
int count_above(const float *x, float t, int n)
{
    int c = 0;
    for (int i = 0; i < n; i++)
        c += x[i] > t;
    return c;
}

/* flops 0, loaded 8, stored 4 */
void gather(float *restrict y, const float *x, const int *k, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[k[i]];
}

/* flops 0, loaded 12, stored 8 */
void scatter(double *restrict y, const double *x, const int *k, long n)
{
    for (long i = 0; i < n; i++)
        y[k[i]] = x[i];
}

/* flops 2, loaded 20, stored 0 */
double spmv_row(const double *v, const int *k, const double *x, int n)
{
    double s = 0;
    for (int i = 0; i < n; i++)
        s += v[i] * x[k[i]];
    return s;
}

/* flops 0, loaded ?, stored 4 */
void evens(float *restrict y, const float *x, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[2 * i];
}

/* flops 6, loaded 16, stored 8 */
void cmul(float *restrict c, const float *a, const float *b, long n)
{
    for (long i = 0; i < n; i++) {
        c[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        c[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
}

/* flops 0, loaded 3, stored 1 */
void grey(uint8_t *restrict y, const uint8_t *p, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = (77 * p[3 * i] + 150 * p[3 * i + 1] + 29 * p[3 * i + 2]) >> 8;
}

/* flops 0, loaded 4, stored 4 */
void reverse(int *restrict y, const int *x, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[n - 1 - i];
}

/* flops 1, loaded 8, stored 8 */
void backwards(double *x, double a, long n)
{
    for (long i = n - 1; i >= 0; i--)
        x[i] += a;
}

/* flops 1, loaded 4, stored 4 */
void pointers(float *p, float *end, float a)
{
    for (; p != end; p++)
        *p += a;
}

/* flops 1, loaded 4, stored 4 */
void count_down(float *restrict y, const float *x, float a, size_t n)
{
    while (n--)
        *y++ = *x++ * a;
}

/* flops 1, loaded 4, stored 4 */
void prefix(float *restrict y, const float *x, int n)
{
    float s = 0;
    for (int i = 0; i < n; i++)
        y[i] = s += x[i];
}

/* flops 1, loaded 8, stored 0 */
double column(const double *x, long step, long n)
{
    double s = 0;
    for (long i = 0; i < n; i++)
        s += x[i * step];
    return s;
}

/* flops 0, loaded 1, stored 0 */
uint32_t fnv(const uint8_t *x, size_t n)
{
    uint32_t h = 1;
    for (size_t i = 0; i < n; i++)
        h = (h ^ x[i]) * 16777619u;
    return h;
}

/* flops 0, loaded 5, stored 0 */
uint32_t crc(const uint8_t *x, const uint32_t *t, size_t n)
{
    uint32_t c = 0;
    for (size_t i = 0; i < n; i++)
        c = t[(c ^ x[i]) & 255] ^ c >> 8;
    return c;
}

/* flops 0, loaded 5, stored 4 */
void histogram(int *restrict h, const uint8_t *x, long n)
{
    for (long i = 0; i < n; i++)
        h[x[i]]++;
}

/* flops 0, loaded 8, stored 0 */
long chase(void **p)
{
    long c = 0;
    for (; p; p = *p)
        c++;
    return c;
}

/* flops 1, loaded 8, stored 4 */
void fixed(float *restrict c, const float *a, const float *b)
{
    for (int i = 0; i < 4096; i++)
        c[i] = a[i] + b[i];
}

/* flops 0, loaded 8, stored 8 */
void swap(int *restrict a, int *restrict b, int n)
{
    for (int i = 0; i < n; i++) {
        int t = a[i];
        a[i] = b[i];
        b[i] = t;
    }
}

/* flops 2, loaded 16, stored 16 */
void butterfly(double *restrict a, double *restrict b, int n)
{
    for (int i = 0; i < n; i++) {
        double t = a[i];
        a[i] = t + b[i];
        b[i] = t - b[i];
    }
}

/* flops 2, loaded 8, stored 4 */
void rows(float *restrict y, const float *m, const float *x, long k, long n)
{
    for (long j = 0; j < k; j += 3) {
        float a = x[j];
        for (long i = 0; i < n; i++)
            y[j * n + i] += a * m[i];
    }
}

/* flops 1, loaded ?, stored ? */
void masked(float *restrict y, const float *x, float a, int n)
{
    for (int i = 0; i < n; i++)
        if (x[i] > 0)
            y[i] = x[i] * a;
}

/* flops 0, loaded 2, stored 1 */
void average(uint8_t *restrict c, const uint8_t *a, const uint8_t *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = (a[i] + b[i] + 1) >> 1;
}

/* flops 0, loaded 4, stored 0 */
long wide_sum(const int *x, long n)
{
    long s = 0;
    for (long i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 3, loaded 16, stored 0 */
double distance(const double *a, const double *b, size_t n)
{
    double s = 0;
    for (size_t i = 0; i < n; i++)
        s += (a[i] - b[i]) * (a[i] - b[i]);
    return s;
}

/* flops 0, loaded 8, stored 8 */
void zip(float *restrict c, const float *a, const float *b, long n)
{
    for (long i = 0; i < n; i++) {
        c[2 * i] = a[i];
        c[2 * i + 1] = b[i];
    }
}

/* flops 0, loaded 0, stored 2 */
void fill16(int16_t *y, int16_t a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a;
}

/* flops 2, loaded 16, stored 0 */
void gemv(double *restrict y, const double *m, const double *x, long k, long n)
{
    for (long j = 0; j < k; j++) {
        double s = 0;
        for (long i = 0; i < n; i++)
            s += m[j * n + i] * x[i];
        y[j] = s;
    }
}
