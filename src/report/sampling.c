#include "report/sampling.h"

double *read_baseline_errors(Results *results, GError **error)
{
    const Description *study = results_description(results);
    return study->has_misses ? results_read_all(results, "baseline_sampling_error", NULL, error)
                             : g_new0(double, study->kernel_count);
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
