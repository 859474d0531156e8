/* One row of a five-point stencil, as in a step of the heat equation. */
void stencil(float *restrict out, const float *above, const float *row, const float *below,
             float centre, float edge, long n)
{
#pragma clang loop interleave_count(1)
    for (long i = 1; i < n - 1; i++)
        out[i] = centre * row[i] + edge * (row[i - 1] + row[i + 1] + above[i] + below[i]);
}
