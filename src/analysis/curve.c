#include "analysis/curve.h"

#include <math.h>

/* Above the rounding of a few operations, and below one cycle in any run. */
static const double rounding = 1e-12;

bool within_loss(double cycles, double reference, double max_loss)
{
    return cycles <= reference * (1 + max_loss) * (1 + rounding);
}

int curve_knee(const double *cycles, int count, double reference, double max_loss)
{
    int knee = NOWHERE;
    for (int i = count - 1; i >= 0 && within_loss(cycles[i], reference, max_loss); i--)
        knee = i;
    return knee;
}

int curve_ceiling(const double *cycles, int count, double reference, double max_loss)
{
    int ceiling = NOWHERE;
    for (int i = 0; i < count && within_loss(cycles[i], reference, max_loss); i++)
        ceiling = i;
    return ceiling;
}

int curve_best(const double *cycles, int count)
{
    int best = NOWHERE;
    for (int i = 0; i < count; i++)
        if (!isnan(cycles[i]) && (best == NOWHERE || cycles[i] < cycles[best]))
            best = i;
    return best;
}

bool curve_is_flat(const double *cycles, int count)
{
    for (int i = 1; i < count; i++)
        if (cycles[i] != cycles[0])
            return false;
    return count > 1;
}

Rise curve_greatest_rise(const double *cycles, int count)
{
    Rise rise = {NOWHERE, NOWHERE, 0};
    int lowest = NOWHERE;
    for (int i = 0; i < count; i++) {
        if (isnan(cycles[i]))
            continue;
        if (lowest == NOWHERE || cycles[i] <= cycles[lowest])
            lowest = i;
        else if (cycles[i] / cycles[lowest] - 1 > rise.loss)
            rise = (Rise){lowest, i, cycles[i] / cycles[lowest] - 1};
    }
    return rise;
}
