#include "analysis/pareto.h"

#include <math.h>

#include "analysis/curve.h"

void pareto_offer(GArray *front, Candidate candidate)
{
    if (!isfinite(candidate.cost) || !isfinite(candidate.cycles))
        return;
    const Candidate *members = (const Candidate *)front->data;
    guint start = 0;
    for (guint end = front->len; start < end;) {
        guint middle = start + (end - start) / 2;
        if (members[middle].cost <= candidate.cost)
            start = middle + 1;
        else
            end = middle;
    }
    if (start > 0 && within_loss(members[start - 1].cycles, candidate.cycles, 0))
        return;
    if (start > 0 && members[start - 1].cost == candidate.cost)
        start--;
    guint end = start;
    while (end < front->len && within_loss(candidate.cycles, members[end].cycles, 0))
        end++;
    if (end > start)
        g_array_remove_range(front, start, end - start);
    g_array_insert_val(front, start, candidate);
}
