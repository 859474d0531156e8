/* Loops as in tuned.c, which are kept for measuring: no rule may be developed on them. */
#include <stddef.h>
#include <stdint.h>

/* flops 3, loaded 16, stored 8 */
void axpby(double *y, const double *x, double a, double b, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a * x[i] + b * y[i];
}

/* flops 2, loaded 12, stored 4 */
void vector_triad(float *a, const float *b, const float *c, const float *d, long n)
{
    for (long i = 0; i < n; i++)
        a[i] = b[i] + c[i] * d[i];
}

/* flops 1, loaded 8, stored 4 */
void product(float *restrict c, const float *a, const float *b, size_t n)
{
    for (size_t i = 0; i < n; i++)
        c[i] = a[i] * b[i];
}

/* flops 2, loaded 4, stored 0 */
float energy(const float *x, unsigned n)
{
    float s = 0;
    for (unsigned i = 0; i < n; i++)
        s += x[i] * x[i];
    return s;
}

/* flops 1, loaded 8, stored 0 */
double asum(const double *x, int n)
{
    double s = 0;
    for (int i = 0; i < n; i++)
        s += __builtin_fabs(x[i]);
    return s;
}

/* flops 1, loaded 4, stored 0 */
double mixed_sum(const float *x, int n)
{
    double s = 0;
    for (int i = 0; i < n; i++)
        s += x[i];
    return s;
}

/* flops 3, loaded 8, stored 0 */
double moments(const double *x, double *q, long n)
{
    double s = 0, t = 0;
    for (long i = 0; i < n; i++) {
        s += x[i];
        t += x[i] * x[i];
    }
    *q = t;
    return s;
}

/* flops 4, loaded 8, stored 0 */
float projection(const float *x, const float *w, int n)
{
    float s = 0, t = 0;
    for (int i = 0; i < n; i++) {
        s += x[i] * w[i];
        t += w[i] * w[i];
    }
    return s / t;
}

/* flops 0, loaded 8, stored 0 */
uint64_t parity(const uint64_t *x, size_t n)
{
    uint64_t s = 0;
    for (size_t i = 0; i < n; i++)
        s ^= x[i];
    return s;
}

/* flops 0, loaded 2, stored 0 */
int min16(const int16_t *x, int n)
{
    int16_t m = 999;
    for (int i = 0; i < n; i++)
        m = x[i] < m ? x[i] : m;
    return m;
}

/* flops 0, loaded 2, stored 0 */
int dot8(const int8_t *x, const int8_t *y, int n)
{
    int s = 0;
    for (int i = 0; i < n; i++)
        s += x[i] * y[i];
    return s;
}

/* flops 0, loaded 1, stored 0 */
size_t newlines(const char *x, size_t n)
{
    size_t c = 0;
    for (size_t i = 0; i < n; i++)
        c += x[i] == 10;
    return c;
}

/* flops 0, loaded 4, stored 2 */
void add16(int16_t *c, const int16_t *a, const int16_t *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

/* flops 0, loaded 8, stored 4 */
void imul(int *restrict y, const int *x, int a, long n)
{
    for (long i = 0; i < n; i++)
        y[i] += a * x[i];
}

/* flops 0, loaded 8, stored 8 */
void shift64(uint64_t *x, int k, size_t n)
{
    for (size_t i = 0; i < n; i++)
        x[i] = x[i] << k ^ x[i];
}

/* flops 0, loaded 1, stored 1 */
void upper(char *s, long n)
{
    for (long i = 0; i < n; i++)
        s[i] = s[i] >= 97 && s[i] <= 122 ? s[i] - 32 : s[i];
}

/* flops 0, loaded 2, stored 1 */
void saturate(uint8_t *restrict c, const uint8_t *a, const uint8_t *b, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i] > 255 ? 255 : a[i] + b[i];
}

/* flops 0, loaded 4, stored 4 */
void byte_swap(uint32_t *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        x[i] = __builtin_bswap32(x[i]);
}

/* flops 0, loaded 8, stored 8 */
void negate(double *restrict y, const double *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = -x[i];
}

/* flops 0, loaded 4, stored 4 */
void invert(uint32_t *y, const uint32_t *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = ~x[i];
}

/* flops 0, loaded 0, stored 2 */
void fill16(int16_t *y, int16_t a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a;
}

/* flops 2, loaded 0, stored 4 */
void ramp(float *y, float a, float b, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = a * i + b;
}

/* flops 0, loaded 8, stored 4 */
void to_single(float *restrict y, const double *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = (float)x[i];
}

/* flops 1, loaded 4, stored 2 */
void quantise(int16_t *restrict y, const float *x, float a, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = (int16_t)(int)(x[i] * a);
}

/* flops 0, loaded 1, stored 4 */
void expand(uint32_t *y, const uint8_t *x, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = x[i];
}

/* flops 0, loaded 4, stored 4 */
void clamp(int *x, int low, int high, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = x[i] < low ? low : x[i] > high ? high : x[i];
}

/* flops 1, loaded ?, stored 4 */
void difference(float *restrict y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i + 1] - x[i];
}

/* flops 4, loaded ?, stored 8 */
void jacobi(double *restrict y, const double *x, long w, long n)
{
    for (long i = 1; i < n; i++)
        y[i] = 0.25 * (x[i - w] + x[i + w] + x[i - 1] + x[i + 1]);
}

/* flops 3, loaded 8, stored 4 */
void lerp(float *restrict c, const float *a, const float *b, float t, long n)
{
    for (long i = 0; i < n; i++)
        c[i] = a[i] + t * (b[i] - a[i]);
}

/* flops 6, loaded 16, stored 16 */
void rotate(double *restrict x, double *restrict y, double c, double s, int n)
{
    for (int i = 0; i < n; i++) {
        double t = c * x[i] + s * y[i];
        y[i] = c * y[i] - s * x[i];
        x[i] = t;
    }
}

/* flops 4, loaded 24, stored 16 */
void leapfrog(double *x, double *v, const double *f, double h, long n)
{
    for (long i = 0; i < n; i++) {
        double w = v[i] + h * f[i];
        v[i] = w;
        x[i] += h * w;
    }
}

/* flops 2, loaded 8, stored 8 */
void recurrence(double *restrict y, const double *x, double a, long n)
{
    double s = 0;
    for (long i = 0; i < n; i++)
        y[i] = s = a * s + x[i];
}

/* flops 0, loaded 4, stored 4 */
void running(int *x, int n)
{
    int s = 0;
    for (int i = 0; i < n; i++)
        x[i] = s += x[i];
}

/* flops 0, loaded 2, stored 1 */
void look_up(uint8_t *restrict y, const uint8_t *x, const uint8_t *t, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = t[x[i]];
}

/* flops 1, loaded 16, stored 0 */
double indexed_sum(const double *x, const long *k, long n)
{
    double s = 0;
    for (long i = 0; i < n; i++)
        s += x[k[i]];
    return s;
}

/* flops 2, loaded 8, stored 4 */
void strided(float *y, const float *x, float a, long p, long q, long n)
{
    for (long i = 0; i < n; i++)
        y[i * q] += a * x[i * p];
}

/* flops 3, loaded 16, stored 8 */
void modulus(double *restrict y, const double *z, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = z[2 * i] * z[2 * i] + z[2 * i + 1] * z[2 * i + 1];
}

/* flops 0, loaded 4, stored 4 */
void unzip(int16_t *restrict a, int16_t *restrict b, const int16_t *x, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = x[2 * i];
        b[i] = x[2 * i + 1];
    }
}

/* flops 5, loaded 12, stored 4 */
void lengths(float *restrict y, const float *p, long n)
{
    for (long i = 0; i < n; i++)
        y[i] = p[3 * i] * p[3 * i] + p[3 * i + 1] * p[3 * i + 1] + p[3 * i + 2] * p[3 * i + 2];
}

/* flops 1, loaded ?, stored 8 */
void every_other(double *x, double a, long n)
{
    for (long i = 0; i < n; i += 2)
        x[i] *= a;
}

/* flops 0, loaded 4, stored 0 */
long find(const int *x, int key, long n)
{
    for (long i = 0; i < n; i++)
        if (x[i] == key)
            return i;
    return -1;
}

/* flops 0, loaded 1, stored 0 */
uint64_t djb(const char *s)
{
    uint64_t h = 5381;
    while (*s)
        h = h * 33 + *s++;
    return h;
}

/* flops 0, loaded 0, stored 4 */
void random_fill(uint32_t *y, uint32_t s, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = s = s * 1664525u + 1013904223u;
}

/* flops 1, loaded 8, stored 0 */
double span_sum(const double *p, const double *end)
{
    double s = 0;
    while (p < end)
        s += *p++;
    return s;
}

/* flops 1, loaded 8, stored 8 */
void inclusive(double *restrict y, const double *x, double a, int low, int high)
{
    for (int i = low; i <= high; i++)
        y[i] = x[i] - a;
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

/* flops 0, loaded 4, stored 4 */
void fixed_int(int *restrict y, const int *x)
{
    for (int i = 0; i < 10000; i++)
        y[i] = 3 * x[i] + 1;
}

/* flops 0, loaded ?, stored 4 */
void choose(float *restrict y, const float *a, const float *b, const int *m, int n)
{
    for (int i = 0; i < n; i++) {
        float p = a[i], q = b[i];
        y[i] = m[i] ? p : q;
    }
}
