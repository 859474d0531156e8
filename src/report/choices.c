/* The cheapest safe machine, and the front of cost against performance. */
#include <math.h>

#include "analysis/pareto.h"
#include "report/stages.h"

static Choice choice_at(const Suite *suite, size_t point, double cost)
{
    return (Choice){(int64_t)point, cost, suite->ratio[point] - 1, suite->worst_ratio[point] - 1,
                    suite->worst_kernel[point]};
}

static void offer_safe(Answers *answers, Choice choice)
{
    const Choice *best = &answers->cheapest;
    answers->safe_count++;
    if (!isnan(choice.cost) && (best->point == NOWHERE || choice.cost < best->cost ||
                                (choice.cost == best->cost && choice.loss < best->loss)))
        answers->cheapest = choice;
}

void find_choices(Answers *answers, const Suite *suite, const double *costs)
{
    answers->cheapest.point = NOWHERE;
    g_autoptr(GArray) front = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < suite->point_count; i++) {
        pareto_offer(front, (Candidate){i, costs[i], suite->ratio[i]});
        if (within_loss(suite->worst_ratio[i], 1, answers->study->max_loss))
            offer_safe(answers, choice_at(suite, i, costs[i]));
    }
    for (guint i = 0; i < front->len; i++) {
        const Candidate *member = &g_array_index(front, Candidate, i);
        Choice choice = choice_at(suite, member->point, member->cost);
        g_array_append_val(answers->front, choice);
    }
}
