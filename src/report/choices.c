/* The cheapest safe machine, and the front of cost against performance. */
#include <math.h>

#include "analysis/pareto.h"
#include "report/sampling.h"
#include "report/stages.h"
#include "report/wording.h"
#include "support/text.h"

static Choice choice_at(const Suite *suite, size_t point, double cost)
{
    return (Choice){(int64_t)point, cost, suite->ratio[point] - 1, suite->worst_ratio[point] - 1,
                    suite->worst_kernel[point]};
}

static bool is_safe(const Answers *answers, const Suite *suite, size_t point)
{
    const double *judged = answers->judges_mean ? suite->ratio : suite->worst_ratio;
    return within_loss(judged[point], 1, answers->study->max_loss);
}

static Choice find_cheapest(const Answers *answers, const Suite *suite, const double *costs)
{
    Choice best = {.point = NOWHERE};
    for (size_t i = 0; i < suite->point_count; i++) {
        Choice choice = choice_at(suite, i, costs[i]);
        if (is_safe(answers, suite, i) && !isnan(choice.cost) &&
            (best.point == NOWHERE || choice.cost < best.cost ||
             (choice.cost == best.cost && choice.loss < best.loss)))
            best = choice;
    }
    return best;
}

void find_choices(Answers *answers, const Suite *suite, const double *costs)
{
    answers->cheapest = find_cheapest(answers, suite, costs);
    g_autoptr(GArray) front = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < suite->point_count; i++) {
        pareto_offer(front, (Candidate){i, costs[i], suite->ratio[i]});
        answers->safe_count += is_safe(answers, suite, i);
    }
    for (guint i = 0; i < front->len; i++) {
        const Candidate *member = &g_array_index(front, Candidate, i);
        Choice choice = choice_at(suite, member->point, member->cost);
        g_array_append_val(answers->front, choice);
    }
}

/* Finds the kernels that have no steady state on the cheapest machine. */
static bool find_unsteady(const Answers *answers, bool *unsteady, GError **error)
{
    if (answers->cheapest.point == NOWHERE || answers->status_counts[STATUS_APPROXIMATE] == 0)
        return true;
    for (int k = 0; k < answers->suite; k++) {
        double status;
        if (!results_read(answers->results, "status", k, answers->cheapest.point, 1, &status,
                          error))
            return false;
        unsteady[k] = status == STATUS_APPROXIMATE;
    }
    return true;
}

static bool is_suspect(const Answers *answers, const bool *unsteady, int kernel)
{
    return decides(answers, kernel) && (unsteady[kernel] || is_doubted(answers->doubts, kernel));
}

typedef struct {
    bool has_kernels;
    Choice cheapest;
    bool agrees; /* the cheapest machine of all kernels is as good a choice for these */
} Alternative;

static bool choose_without_suspects(const Answers *answers, const bool *unsteady,
                                    const double *costs, Alternative *alternative, GError **error)
{
    int64_t count = answers->study->point_count, chosen = answers->cheapest.point;
    g_autofree double *row = g_new(double, count);
    g_auto(Suite) sound = suite_new(count);
    for (int k = 0; k < answers->suite; k++) {
        if (!decides(answers, k) || is_suspect(answers, unsteady, k))
            continue;
        if (!results_read(answers->results, "cycles_per_iteration", k, 0, count, row, error))
            return false;
        suite_add(&sound, k, row, answers->summaries[k].baseline, answers->study->weights[k]);
    }
    suite_finish(&sound);
    Choice other = find_cheapest(answers, &sound, costs);
    bool agrees = chosen == NOWHERE
                      ? other.point == NOWHERE
                      : is_safe(answers, &sound, chosen) && other.cost == answers->cheapest.cost;
    *alternative = (Alternative){sound.weight > 0, other, agrees && sound.weight > 0};
    return true;
}

static char *alternative_text(const Answers *answers, const Choice *choice)
{
    const Description *study = answers->study;
    if (choice->point == NOWHERE)
        return g_strdup("no point is within the loss");
    g_autofree char *machine =
        point_text(study->parameters, answers->factors, study->axis_count, choice->point);
    return g_strdup_printf("the cheapest%s costs %s: %s",
                           g_str_equal(study->method, "grid") ? "" : " point tried",
                           value_word(choice->cost).text, machine);
}

/* Where every kernel must pass, those that rule out the alternative are the ones that matter. */
static bool tell_suspects(Answers *answers, const bool *unsteady, const Alternative *alternative,
                          GError **error)
{
    int64_t point = answers->judges_mean ? NOWHERE : alternative->cheapest.point;
    Suspects suspects = {0};
    for (int k = 0; k < answers->suite; k++) {
        double cycles = NAN;
        if (!is_suspect(answers, unsteady, k))
            continue;
        if (point != NOWHERE &&
            !results_read(answers->results, "cycles_per_iteration", k, point, 1, &cycles, error))
            return false;
        if (!within_loss(cycles, answers->summaries[k].baseline, answers->study->max_loss) &&
            add_suspect(&suspects, answers->study->kernels[k]))
            tell_kernel_doubts(&answers->cheapest_doubts, answers->doubts, k, unsteady[k]);
    }
    g_autofree char *answer = alternative_text(answers, &alternative->cheapest);
    tell_alternative(&answers->cheapest_doubts, suspects, alternative->has_kernels ? answer : NULL);
    return true;
}

static void tell_margin(Answers *answers, int kernel, double error)
{
    g_autofree char *name = excerpt_text(answers->study->kernels[kernel]);
    g_autofree char *subject = g_strconcat(name, ": its margin to the limit", NULL);
    tell_sampling_doubt(&answers->cheapest_doubts, subject, error,
                        description_is_recording(answers->study, kernel)
                            ? "; 'explain --versus cheapest --windows all' gives its exact loss"
                            : "");
}

/* Names the first kernel whose loss on the cheapest machine may really be beyond the limit. */
static bool tell_sampling(Answers *answers, GError **error)
{
    const Description *study = answers->study;
    const int64_t point = answers->cheapest.point;
    if (point == NOWHERE || !study->has_misses)
        return true;
    double variance = 0, weight = 0;
    for (int k = 0; k < answers->suite; k++) {
        if (!decides(answers, k))
            continue;
        const SampledCycles baseline = {answers->summaries[k].baseline,
                                        answers->summaries[k].error};
        SampledCycles run;
        if (!results_read(answers->results, "cycles_per_iteration", k, point, 1, &run.cycles,
                          error) ||
            !results_read(answers->results, "sampling_error", k, point, 1, &run.error, error))
            return false;
        const double own = error_of_loss(study, k, baseline, run);
        if (!answers->judges_mean &&
            is_within_error(run.cycles / baseline.cycles - 1, study->max_loss, own)) {
            tell_margin(answers, k, own);
            return true;
        }
        variance += pow(study->weights[k] * own, 2);
        weight += study->weights[k];
    }
    const double of_mean = sqrt(variance) / weight;
    if (answers->judges_mean && is_within_error(answers->cheapest.loss, study->max_loss, of_mean))
        tell_sampling_doubt(&answers->cheapest_doubts, "its margin to the limit", of_mean, "");
    return true;
}

bool doubt_cheapest(Answers *answers, const double *costs, GError **error)
{
    tell_shared_doubts(&answers->cheapest_doubts, answers->doubts);
    g_autofree bool *unsteady = g_new0(bool, answers->suite);
    if (!find_unsteady(answers, unsteady, error) || !tell_sampling(answers, error))
        return false;
    bool has_suspects = false;
    for (int k = 0; k < answers->suite; k++)
        has_suspects |= is_suspect(answers, unsteady, k);
    Alternative alternative;
    return !has_suspects ||
           (choose_without_suspects(answers, unsteady, costs, &alternative, error) &&
            (alternative.agrees || tell_suspects(answers, unsteady, &alternative, error)));
}
