#include "analysis/suite.h"

#include <glib.h>
#include <math.h>

#include "analysis/curve.h"

Suite suite_new(size_t point_count)
{
    Suite suite = {point_count, 0, g_new0(double, point_count), g_new(bool, point_count)};
    for (size_t i = 0; i < point_count; i++)
        suite.safe[i] = true;
    return suite;
}

void suite_add(Suite *suite, const double *cycles, double baseline, double weight, double max_loss)
{
    suite->weight += weight;
    for (size_t i = 0; i < suite->point_count; i++) {
        suite->ratio[i] += weight * log(cycles[i] / baseline);
        suite->safe[i] = suite->safe[i] && within_loss(cycles[i], baseline, max_loss);
    }
}

void suite_finish(Suite *suite)
{
    for (size_t i = 0; i < suite->point_count; i++) {
        suite->ratio[i] = suite->weight > 0 ? exp(suite->ratio[i] / suite->weight) : NAN;
        suite->safe[i] = suite->safe[i] && !isnan(suite->ratio[i]);
    }
}

void suite_clear(Suite *suite)
{
    g_free(suite->ratio);
    g_free(suite->safe);
    *suite = (Suite){0};
}
