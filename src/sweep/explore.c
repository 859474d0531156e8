#include "sweep/explore.h"

#include <math.h>

#include "sweep/pool.h"
#include "sweep/search.h"

/* Rounds of simulations grow to this many microseconds; the answers are saved between rounds. */
enum { ROUND_TIME = 50000 };

/* A search resumes by taking its saved answers in the order in which it asks for them, so it must
 * take the same path again. In the first release a kernel of weight 0 still steered that path.
 * Where there is such a kernel and it does not steer, the saved answers begin with this mark. */
static const double WEIGHTLESS_LEFT_OUT = -1;

typedef struct {
    Output *output;
    const Sweep *sweep;
    const RunSettings *settings;
    EvaluatorPool *pool;
    GArray *answers; /* cycles per iteration, in the order asked; 0 if not yet known */
    int marks;       /* that come before the first answer */
    int64_t done;
    int64_t total;
    int64_t save_due;
} Exploration;

/* Runs simulations `first` to `end` of a batch, counted kernel by kernel. Being stopped is left for
 * do_housekeeping to notice, which saves the answers. */
static bool run_round(Exploration *exploration, const double *points, int count, int64_t first,
                      int64_t end, double *answers, GError **error)
{
    const Sweep *sweep = exploration->sweep;
    g_autofree Query *queries = g_new(Query, end - first);
    for (int64_t i = first; i < end; i++)
        queries[i - first] = (Query){
            (int)(i / count), points ? points + i % count * sweep->study->column_count : NULL,
            .cycles = answers[i % count * sweep->kernel_count + i / count]};
    RunSettings settings = *exploration->settings;
    settings.progress = NULL;
    bool answered = pool_answer(exploration->pool, queries, end - first, &settings, error);
    for (int64_t i = first; i < end; i++)
        answers[i % count * sweep->kernel_count + i / count] = queries[i - first].cycles;
    if (!answered && *settings.stop)
        g_clear_error(error);
    return answered || *settings.stop;
}

static bool do_housekeeping(Exploration *exploration, int64_t now, GError **error)
{
    const RunSettings *settings = exploration->settings;
    if (settings->progress)
        settings->progress(settings->context, exploration->done, exploration->total);
    bool stopped = *settings->stop;
    if (now < exploration->save_due && !stopped)
        return true;
    bool saved = output_save_search(exploration->output, exploration->answers, error);
    exploration->save_due = g_get_monotonic_time() + settings->save_interval;
    return saved && (!stopped || fail(error, ERROR_STOPPED, "the search was stopped"));
}

/* With NULL for the points, runs the baseline. */
static bool evaluate(void *context, const double *points, int count, double *cycles, GError **error)
{
    Exploration *exploration = context;
    int64_t total = (int64_t)count * exploration->sweep->kernel_count;
    int64_t before = exploration->marks + exploration->done;
    GArray *all = exploration->answers;
    g_array_set_size(all, MAX(all->len, before + total));
    double *answers = &g_array_index(all, double, before);
    int threads = exploration->settings->threads;
    for (int64_t first = 0, round = threads; first < total;) {
        int64_t end = MIN(first + round, total), start = g_get_monotonic_time();
        bool known =
            answers[(end - 1) % count * exploration->sweep->kernel_count + (end - 1) / count] != 0;
        if (!run_round(exploration, points, count, first, end, answers, error))
            return false;
        int64_t now = g_get_monotonic_time();
        if (!known && now - start < ROUND_TIME)
            round *= 2;
        exploration->done += end - first;
        first = end;
        if (!do_housekeeping(exploration, now, error))
            return false;
    }
    memcpy(cycles, answers, total * sizeof *cycles);
    return true;
}

static bool has_weightless_kernel(const Sweep *sweep)
{
    for (int k = 0; k < sweep->kernel_count; k++)
        if (sweep->weights[k] == 0)
            return true;
    return false;
}

/* Returns whether there are kernels of weight 0 to leave out, and marks the answers if so. */
static bool leaves_out_weightless(const Sweep *sweep, const Output *output, GArray *answers,
                                  GPtrArray *warnings)
{
    if (!has_weightless_kernel(sweep))
        return false;
    if (answers->len == 0 && !output_found_parts(output))
        g_array_append_vals(answers, &WEIGHTLESS_LEFT_OUT, 1);
    if (answers->len > 0 && g_array_index(answers, double, 0) == WEIGHTLESS_LEFT_OUT)
        return true;
    g_ptr_array_add(warnings,
                    g_strdup("an earlier release began this search, so kernels of weight 0 steer "
                             "it; a new run may find a cheaper machine"));
    return false;
}

bool explore(const Sweep *sweep, Output *output, const RunSettings *settings, GPtrArray *warnings,
             GError **error)
{
    g_autoptr(EvaluatorPool) pool =
        pool_of_study(sweep->study, sweep->kernels, sweep->kernel_count, STEADY_CYCLES, NULL, NULL);
    pool_prepare_recordings(pool, sweep->description->histogram_bins, sweep->description->top_down);
    g_autoptr(GArray) answers = output_saved_search(output);
    bool leaves_out = leaves_out_weightless(sweep, output, answers, warnings);
    int64_t first_save = g_get_monotonic_time() + settings->save_interval;
    Exploration exploration = {.output = output,
                               .answers = answers,
                               .marks = leaves_out,
                               .total = (search_budget(sweep->study) + 1) * sweep->kernel_count,
                               .save_due = first_save,
                               .sweep = sweep,
                               .settings = settings,
                               .pool = pool};
    g_autofree double *baseline = g_new(double, sweep->kernel_count);
    Evaluation evaluation = {sweep->kernel_count, baseline, sweep->weights, evaluate, &exploration};
    if (!evaluate(&exploration, NULL, 1, baseline, error))
        return false;
    for (int k = 0; leaves_out && k < sweep->kernel_count; k++)
        baseline[k] = sweep->weights[k] == 0 ? NAN : baseline[k];
    if (!search_design(sweep->design, sweep->study, &evaluation, warnings, error))
        return false;
    bool worth_saving = leaves_out || g_get_monotonic_time() >= first_save;
    return !worth_saving || output_save_search(output, answers, error);
}
