#include "calibrate/curves.h"

#include <math.h>
#include <stddef.h>

static const double CLEAR_STEP = 1.2;
static const double NEAR_BELOW = 0.6;
static const double NEAR_ABOVE = 2;
static const double SHORTFALL = 0.15;
static const double CLOCK_ERROR = 0.05;

double size_at_step(const CurvePoint *points, int count, double inside, double outside)
{
    if (!(outside > CLEAR_STEP * inside))
        return NAN;
    const double middle = (inside + outside) / 2;
    const CurvePoint *above = NULL;
    for (int i = count - 1; i >= 0; i--) {
        const CurvePoint *point = &points[i];
        if (point->cost > middle)
            above = point;
        else if (!isnan(point->cost))
            return above ? point->size * pow(above->size / point->size,
                                             (middle - point->cost) / (above->cost - point->cost))
                         : NAN;
    }
    return NAN;
}

double stated_if_near(double measured, double stated)
{
    return measured >= NEAR_BELOW * stated && measured <= NEAR_ABOVE * stated ? stated : measured;
}

double next_size(double size)
{
    int exponent;
    return frexp(size, &exponent) == 0.5 ? size * 1.5 : ldexp(1, exponent);
}

double count_of_rate(double rate)
{
    return fmax(round(rate + SHORTFALL), 1);
}

double ports_for_rate(double rate)
{
    return fmax(count_of_rate(rate), ceil(rate / (1 + CLOCK_ERROR)));
}
