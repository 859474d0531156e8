/* STREAM copy: loads and stores alone. */
void copy(double *restrict to, const double *restrict from, long n)
{
    for (long i = 0; i < n; i++)
        to[i] = from[i];
}
