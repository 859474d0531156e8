#include "kernel/work/roles.h"

#include <math.h>

enum { MOST_LOOPS_BETWEEN = 100 };

/* Copies of a loop move through memory at the same pace for each element. */
static double width_of(const LoopCopy *loop, const LoopCopy *other)
{
    return loop->step > 0 && other->step > 0 ? loop->step : loop->kernel->workload.elements;
}

/* A scalar fallback can be unrolled further than the vector loop is wide. */
static bool outranks(const LoopCopy *one, const LoopCopy *other)
{
    if (one->has_vectors != other->has_vectors)
        return one->has_vectors;
    double own = width_of(one, other), others = width_of(other, one);
    if (own != others)
        return own > others;
    return (one->step > 0) != (other->step > 0) ? one->step > 0
                                                : one->is_rounded && !other->is_rounded;
}

static bool mostly_shares_lines(const Kernel *kernel, const Kernel *main)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < main->count; i++)
        g_hash_table_add(lines, GINT_TO_POINTER(main->instructions[i].line));
    int shared = 0;
    for (int i = 0; i < kernel->count; i++)
        shared += g_hash_table_contains(lines, GINT_TO_POINTER(kernel->instructions[i].line));
    return 2 * shared >= kernel->count;
}

typedef struct {
    int first;
    int last;
} Lines;

static Lines lines_of(const LoopCopy *loop)
{
    Lines lines = {G_MAXINT, 0};
    for (int i = 0; i < loop->kernel->count; i++) {
        lines.first = MIN(lines.first, loop->kernel->instructions[i].line);
        lines.last = MAX(lines.last, loop->kernel->instructions[i].line);
    }
    return lines;
}

static bool share_lines(const LoopCopy *one, const LoopCopy *other)
{
    return mostly_shares_lines(one->kernel, other->kernel) ||
           mostly_shares_lines(other->kernel, one->kernel);
}

/* In how many of three ways a loop does the same as another that is `scale` times as wide. */
static int count_likenesses(const LoopCopy *loop, const LoopCopy *main, double scale)
{
    const Workload *work = &loop->kernel->workload, *main_work = &main->kernel->workload;
    if (!(scale > 0 && isfinite(scale)))
        return 0;
    bool stores_alike =
        loop->branches || main->branches || loop->bytes_stored * scale == main->bytes_stored;
    bool computes_alike =
        isnan(work->flops + main_work->flops) || work->flops * scale == main_work->flops;
    bool moves_alike = isnan(work->elements + main_work->elements) || loop->step == 0 ||
                       loop->step * main_work->elements == main->step * work->elements ||
                       loop->bytes_loaded * scale == main->bytes_loaded;
    return stores_alike + computes_alike + moves_alike;
}

/* By what they store to, or else by what they load. */
static bool use_other_arrays(const LoopCopy *one, const LoopCopy *other)
{
    int stores = one->bytes_stored > 0;
    return one->knows_approach && other->knows_approach && one->roots[stores] &&
           other->roots[stores] && !(one->roots[stores] & other->roots[stores]);
}

/* The source's lines nearly decide, though gcc's vector loops lack that of the `for`. Without
 * lines, the loops must do the same for each element. */
static bool is_copy_of(const LoopCopy *loop, const LoopCopy *main, bool has_lines)
{
    if (has_lines &&
        (lines_of(loop).last < lines_of(main).first || lines_of(main).last < lines_of(loop).first))
        return false;
    bool are_lines_mute = !has_lines || lines_of(loop).first == lines_of(loop).last;
    if (are_lines_mute && use_other_arrays(loop, main))
        return false;
    double by_elements = main->kernel->workload.elements / loop->kernel->workload.elements;
    int likenesses = MAX(count_likenesses(loop, main, main->step / loop->step),
                         count_likenesses(loop, main, by_elements));
    return likenesses == 3 || (likenesses == 2 && has_lines && share_lines(loop, main));
}

/* A gather in one copy may be a plain stream in another, and then their steps say nothing. */
static bool keeps_pace(const LoopCopy *loop, const LoopCopy *main)
{
    return loop->step > 0 && loop->bytes_stored * main->step == main->bytes_stored * loop->step &&
           (loop->bytes_stored > 0 ||
            loop->bytes_loaded * main->step == main->bytes_loaded * loop->step);
}

/* Several bytes that are done at once in an integer register look like one word, and a vector that
 * is only copied has no type. The copy with the smallest elements tells their size. */
static void correct_elements(const LoopCopy *loops, const LoopCopy *const *mains, int count)
{
    g_autofree double *paces = g_new(double, count);
    for (int i = 0; i < count; i++)
        paces[i] = NAN;
    for (int i = 0; i < count; i++)
        if (keeps_pace(&loops[i], mains[i]))
            paces[mains[i] - loops] =
                fmin(paces[mains[i] - loops], loops[i].step / loops[i].kernel->workload.elements);
    for (int i = 0; i < count; i++) {
        double *known = &loops[i].kernel->workload.elements;
        double of_main = mains[i]->kernel->workload.elements;
        double elements = loops[i].has_vectors && !isnan(of_main)
                              ? of_main * loops[i].step / mains[i]->step
                              : loops[i].step / paces[mains[i] - loops];
        if (keeps_pace(&loops[i], mains[i]) && elements >= 1 && elements == floor(elements))
            *known = elements;
    }
}

/* Without going round an outer loop. */
static bool leads_to(const Graph *graph, const Dominance *dominance, int from, int to)
{
    g_autofree bool *is_reached = g_new0(bool, graph->count);
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(int));
    g_array_append_val(waiting, from);
    for (guint i = 0; i < waiting->len && !is_reached[to]; i++) {
        int here = g_array_index(waiting, int, i);
        for (int edge = graph->out.start[here]; edge < graph->out.start[here + 1]; edge++) {
            int next = graph->out.nodes[edge];
            if (is_reached[next] || dominates(&dominance[next], &dominance[here]))
                continue;
            is_reached[next] = true;
            g_array_append_val(waiting, next);
        }
    }
    return is_reached[to];
}

static bool is_nested(const Graph *graph, const Dominance *dominance, int header)
{
    for (int outer = 0; outer < graph->count; outer++) {
        if (outer == header || !dominates(&dominance[outer], &dominance[header]))
            continue;
        for (int edge = graph->in.start[outer]; edge < graph->in.start[outer + 1]; edge++)
            if (dominates(&dominance[outer], &dominance[graph->in.nodes[edge]]) &&
                leads_to(graph, dominance, header, graph->in.nodes[edge]))
                return true;
    }
    return false;
}

/* gcc unrolls an outer loop, and joins the copies of the inner one. That does several trips for
 * each step through memory, and a plain copy follows for the outer loop's last trip. */
static void find_jammed_loops(const Graph *graph, const Dominance *dominance, const LoopCopy *loops,
                              const LoopCopy *const *mains, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = MAX(i - MOST_LOOPS_BETWEEN, 0); j < MIN(i + MOST_LOOPS_BETWEEN, count); j++) {
            Workload *joined = &loops[i].kernel->workload, *plain = &loops[j].kernel->workload;
            double each = joined->flops / joined->elements;
            double copies = each * plain->elements / plain->flops;
            if (joined->role != ROLE_MAIN || plain->role != ROLE_MAIN || !isfinite(copies) ||
                copies < 2 || copies != floor(copies) ||
                loops[i].step * plain->elements != loops[j].step * joined->elements ||
                !share_lines(&loops[i], &loops[j]) ||
                !leads_to(graph, dominance, loops[i].node, loops[j].node) ||
                !is_nested(graph, dominance, loops[i].node))
                continue;
            plain->role = ROLE_REMAINDER;
            for (int k = 0; k < count; k++) {
                Workload *work = &loops[k].kernel->workload;
                if (mains[k] == &loops[i] && work->flops / work->elements == each)
                    work->elements *= copies;
            }
        }
}

/* Where an inner loop may have no trips, clang adds a copy of the outer one that only stores the
 * empty results. */
static void find_emptied_loops(const Graph *graph, const Dominance *dominance,
                               const LoopCopy *loops, int count)
{
    for (int i = 0; i < count; i++) {
        Workload *work = &loops[i].kernel->workload;
        if (work->flops != 0 || work->bytes_loaded != 0)
            continue;
        for (int j = MAX(i - MOST_LOOPS_BETWEEN, 0); j < MIN(i + MOST_LOOPS_BETWEEN, count); j++)
            if (loops[j].bytes_loaded > 0 && lines_of(&loops[i]).first < lines_of(&loops[j]).last &&
                lines_of(&loops[i]).last > lines_of(&loops[j]).last &&
                !leads_to(graph, dominance, loops[i].node, loops[j].node) &&
                !leads_to(graph, dominance, loops[j].node, loops[i].node))
                work->role = ROLE_FALLBACK;
    }
}

void assign_roles(const Graph *graph, const LoopCopy *loops, int count)
{
    if (count < 2)
        return;
    g_autofree Dominance *dominance = find_dominance(graph);
    g_autofree const LoopCopy **mains = g_new(const LoopCopy *, count);
    for (int i = 0; i < count; i++) {
        const LoopCopy *loop = &loops[i], *main = NULL;
        for (int j = MAX(i - MOST_LOOPS_BETWEEN, 0); j < MIN(i + MOST_LOOPS_BETWEEN, count); j++)
            if (outranks(&loops[j], main ? main : loop) &&
                is_copy_of(loop, &loops[j], graph->source->source_lines != NULL))
                main = &loops[j];
        mains[i] = main ? main : loop;
        if (!main)
            continue;
        bool runs_too = leads_to(graph, dominance, main->node, loop->node) ||
                        leads_to(graph, dominance, loop->node, main->node);
        loop->kernel->workload.role = runs_too ? ROLE_REMAINDER : ROLE_FALLBACK;
    }
    correct_elements(loops, mains, count);
    if (!graph->source->source_lines)
        return;
    find_jammed_loops(graph, dominance, loops, mains, count);
    find_emptied_loops(graph, dominance, loops, count);
}
