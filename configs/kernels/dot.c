/* Dot product: a reduction, which the compiler spreads over several accumulators. */
float dot(const float *x, const float *y, long n)
{
    float sum = 0;
    for (long i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}
