#include "report/sampling.h"

double *read_baseline_errors(Results *results, GError **error)
{
    const Description *study = results_description(results);
    return study->has_misses ? results_read_all(results, "baseline_sampling_error", NULL, error)
                             : g_new0(double, study->kernel_count);
}

/* Both runs of a recording have the same windows, so most of their errors cancel. What is left is
 * the luck of how many of the slowed stretches were drawn, and its variance grows with the loss.
 * The results file has no cycles by window, so this rule is fitted to sampled and whole runs. */
static const double UNPAIRED_LOSS = 0.25; /* from which on nothing cancels */
static const double LEAST_LOSS = 0.01;    /* a smaller one has the error of this */

double error_of_loss(const Description *study, int kernel, SampledCycles baseline,
                     SampledCycles point)
{
    if (baseline.cycles == point.cycles)
        return 0;
    if (isnan(baseline.error + point.error))
        return NAN;
    const double error = fmax(baseline.error, point.error);
    const double loss = fmax(fabs(point.cycles / baseline.cycles - 1), LEAST_LOSS);
    return description_is_recording(study, kernel) ? error * fmin(sqrt(loss / UNPAIRED_LOSS), 1)
                                                   : error;
}

static Word size_of_error(double error)
{
    Word word;
    g_snprintf(word.text, sizeof word.text, "%.*f%%", error < 0.001 ? 2 : 1,
               100 * fmax(error, 0.0001));
    return word;
}

Word error_word(double error)
{
    Word word = {""};
    if (error != 0)
        g_snprintf(word.text, sizeof word.text, "+-%.40s",
                   isnan(error) ? "?" : size_of_error(error).text);
    return word;
}

void tell_sampling_doubt(Remarks **remarks, const char *subject, double error, const char *sequel)
{
    if (isnan(error))
        remarks_add(remarks, ABOUT_SAMPLING, SAMPLING_DOUBT,
                    "one window gives no sampling error; raise [kernels] windows");
    else
        remarks_add(remarks, ABOUT_SAMPLING, SAMPLING_DOUBT,
                    "%s is within the sampling error of %s%s", subject, size_of_error(error).text,
                    sequel);
}
