#include "fit/fit.h"

#include <math.h>
#include <string.h>

#include "fit/trim.h"

typedef enum { PART_FITTED = 1, PART_HELD_OUT = 2, PART_BOTH = 3 } Part;

static Measurement *measurement_at(const Fit *fit, guint index)
{
    return &g_array_index(fit->measurements, Measurement, index);
}

static GPtrArray *measurements_in(const Fit *fit, Part part)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < fit->measurements->len; i++)
        if (part & (measurement_at(fit, i)->held_out ? PART_HELD_OUT : PART_FITTED))
            g_ptr_array_add(chosen, measurement_at(fit, i));
    return chosen;
}

static const Kernel **kernels_of(const GPtrArray *measurements)
{
    const Kernel **kernels = g_new(const Kernel *, measurements->len);
    for (guint i = 0; i < measurements->len; i++)
        kernels[i] = ((const Measurement *)measurements->pdata[i])->kernel;
    return kernels;
}

static void keep_predictions(Fit *fit, const Predictor *predictor, const GPtrArray *measurements)
{
    for (guint i = 0; i < measurements->len; i++)
        ((Measurement *)measurements->pdata[i])->after = predictor_cycles(predictor, (int)i);
    fit->simulations += predictor_simulations(predictor);
}

static void predict(Fit *fit, Part part)
{
    g_autoptr(GPtrArray) measurements = measurements_in(fit, part);
    g_autofree const Kernel **kernels = kernels_of(measurements);
    g_autoptr(Predictor) predictor =
        predictor_new(fit->study, kernels, (int)measurements->len, fit->knobs, fit->threads);
    keep_predictions(fit, predictor, measurements);
}

static bool simulate_baseline(Fit *fit, GPtrArray *warnings, GError **error)
{
    predict(fit, PART_BOTH);
    guint total = fit->measurements->len;
    g_autofree char *example = NULL;
    for (guint i = total; i-- > 0;) {
        Measurement *measurement = measurement_at(fit, i);
        measurement->before = measurement->after;
        if (isnan(measurement->before)) {
            g_free(example);
            example = excerpt_text(measurement->kernel->name);
            g_array_remove_index_fast(fit->measurements, i);
        }
    }
    if (example)
        g_ptr_array_add(warnings,
                        g_strdup_printf("left out %u of %u kernels, such as %s: they are stuck or "
                                        "invalid on the baseline",
                                        total - fit->measurements->len, total, example));
    return fit->measurements->len > 0 ||
           fail(error, ERROR_JOB, "%s: no kernel runs on the baseline", fit->study->config->path);
}

static bool read_split(const Config *config, double *share, int64_t *seed, GError **error)
{
    const Entry *entry = config_entry(config, "fit", "holdout");
    if (entry) {
        bool percent = g_str_has_suffix(entry->value, "%");
        g_autofree char *number = g_strndup(entry->value, strlen(entry->value) - percent);
        if (!parse_number(number, share) || *share < 0 || *share > (percent ? 50 : 0.5))
            return fail_at(error, entry, "holdout must be from 0%% to 50%%");
        *share /= percent ? 100 : 1;
    }
    entry = config_entry(config, "fit", "seed");
    return !entry || parse_integer(entry->value, seed) ||
           fail_at(error, entry, "seed must be a whole number");
}

static bool read_files(Fit *fit, const MeasurementContext *context, GError **error)
{
    const Config *config = fit->study->config;
    fit->paths = config_files_of(config, config_entry(config, "fit", "measurements"), error);
    for (char **path = fit->paths; path && *path; path++)
        if (!read_measurements(*path, context, fit->measurements, error))
            return false;
    return fit->paths != NULL;
}

Fit *fit_new(const Study *study, const MeasurementContext *context, int threads, GError **error)
{
    g_autoptr(Fit) fit = g_new(Fit, 1);
    *fit = (Fit){study, .measurements = measurements_new(),
                 .knobs = g_array_new(FALSE, FALSE, sizeof(Knob)), .threads = threads};
    double share = 0.2;
    int64_t seed = 1;
    if (!read_split(study->config, &share, &seed, error) || !read_files(fit, context, error) ||
        !simulate_baseline(fit, context->warnings, error))
        return NULL;
    hold_out(fit->measurements, share, seed);
    g_autoptr(GPtrArray) fitted = measurements_in(fit, PART_FITTED);
    g_autofree const Kernel **kernels = kernels_of(fitted);
    GArray *knobs = choose_knobs(study, kernels, (int)fitted->len, context->warnings, error);
    if (!knobs)
        return NULL;
    g_array_unref(fit->knobs);
    fit->knobs = knobs;
    return g_steal_pointer(&fit);
}

void fit_free(Fit *fit)
{
    g_strfreev(fit->paths);
    g_array_unref(fit->measurements);
    g_array_unref(fit->knobs);
    g_free(fit);
}

void fit_run(Fit *fit, FitListener listener, void *context)
{
    g_autoptr(GPtrArray) fitted = measurements_in(fit, PART_FITTED);
    g_autofree const Kernel **kernels = kernels_of(fitted);
    int count = (int)fitted->len;
    g_autoptr(Predictor) predictor =
        predictor_new(fit->study, kernels, count, fit->knobs, fit->threads);
    Training training = {predictor, fit->knobs, (const Measurement *const *)fitted->pdata, count,
                         0};
    search_knobs(&training, listener, context);
    trim_families(&training);
    fit->simulations += predictor_simulations(predictor);
    predictor_free(predictor);
    predictor = predictor_new(fit->study, kernels, count, fit->knobs, fit->threads);
    training.predictor = predictor;
    review_knobs(&training);
    keep_predictions(fit, predictor, fitted);
    predict(fit, PART_HELD_OUT);
}
