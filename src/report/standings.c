#include "report/standings.h"

#include <math.h>

#include "analysis/curve.h"
#include "model/doubt.h"
#include "report/pairing.h"
#include "report/shared_points.h"
#include "support/text.h"

/* A loop that misses the caches is measured in a few windows, which cannot tell less than this. */
static const double LEAST_SAMPLED_MARGIN = 0.02;

bool entrant_read(Entrant *entrant, Results *results, GError **error)
{
    const Description *study = results_description(results);
    *entrant = (Entrant){study, .doubts = doubts_read(results, error),
                         .limits = g_strdupv(study->baseline_limits)};
    if (entrant->doubts)
        entrant->cycles = results_read_all(results, "baseline_cycles_per_iteration", NULL, error);
    return entrant->cycles != NULL;
}

void entrant_clear(void *pointer)
{
    Entrant *entrant = pointer;
    doubts_free(entrant->doubts);
    g_free(entrant->cycles);
    g_strfreev(entrant->limits);
}

/* A function as one compiler's run made it. */
typedef struct {
    int entrant;
    const LoopFamily *family;
} Build;

static gboolean is_same_variant(const void *one, const void *other)
{
    return g_strcmp0(one, other) == 0;
}

static int variant_index(Standings *standings, const char *variant)
{
    guint index = standings->variants->len;
    if (!g_ptr_array_find_with_equal_func(standings->variants, variant, is_same_variant, &index))
        g_ptr_array_add(standings->variants, (void *)variant);
    return (int)index;
}

static void add_row(Standings *standings, const Build *build, int kernel, int loop,
                    const Rival *reference)
{
    const Entrant *entrant = &standings->entrants[build->entrant];
    double work = work_of_kernel(entrant->study, kernel);
    if (isnan(work) && description_is_recording(entrant->study, kernel))
        work = 1;
    Standing row = {build->entrant,
                    variant_index(standings, build->family->variant),
                    loop,
                    kernel,
                    work,
                    entrant->cycles[kernel] / work,
                    .doubts = doubts_of_kernel(entrant->doubts, kernel, false)};
    const char *name = entrant->study->kernels[kernel];
    g_autofree char *shown = excerpt_text(name);
    if (isnan(work))
        remarks_add(&row.doubts, ABOUT_KERNEL, DOUBT_NAMES[DOUBT_WORK],
                    "%s: the code does not tell how many elements an iteration does; give that as "
                    "[kernels] work, or to rank as --set 'work=%s N'",
                    shown, shown);
    else if (reference && !isnan(work_of_kernel(reference->study, reference->kernel)))
        weigh_rivals((Rival[]){*reference, {entrant->study, kernel}}, name, (double[SIDES]){0},
                     &row.doubts);
    g_array_append_val(standings->rows, row);
}

static int add_loop(Standings *standings, const char *name, int number)
{
    g_ptr_array_add(standings->loops,
                    number ? g_strdup_printf("%s, loop %d", name, number) : g_strdup(name));
    return (int)standings->loops->len - 1;
}

static bool are_twins(const Description *study, int one, int other)
{
    return study->kernel_loops && study->kernel_loops[one] > 0 &&
           study->kernel_loops[one] == study->kernel_loops[other] &&
           study->elements[one] == study->elements[other] &&
           !(fabs(study->flops[one] - study->flops[other]) > 0) &&
           !(fabs(study->bytes_stored[one] - study->bytes_stored[other]) > 0);
}

/* A loop is repeated where an outer one is unrolled, or a test is moved out of it. The slowest copy
 * stands for all. */
static void merge_twins(const Entrant *entrant, GArray *kernels)
{
    for (guint i = kernels->len; i-- > 1;) {
        int *earlier = &g_array_index(kernels, int, i - 1), later = g_array_index(kernels, int, i);
        if (!are_twins(entrant->study, *earlier, later))
            continue;
        *earlier = entrant->cycles[later] > entrant->cycles[*earlier] ? later : *earlier;
        g_array_remove_index(kernels, i);
    }
}

/* The build with the most loops names them, and the others are paired with it. */
static void add_function(Standings *standings, const GArray *builds)
{
    const LoopFamily *fullest = g_array_index(builds, Build, 0).family;
    for (guint b = 0; b < builds->len; b++)
        if (g_array_index(builds, Build, b).family->kernels->len > fullest->kernels->len)
            fullest = g_array_index(builds, Build, b).family;
    int first = (int)standings->loops->len, count = (int)fullest->kernels->len;
    for (int i = 0; i < count; i++)
        add_loop(standings, fullest->name, count > 1 ? i + 1 : 0);
    for (guint b = 0; b < builds->len; b++) {
        const Build *build = &g_array_index(builds, Build, b);
        g_autofree int *partners = pair_loops(build->family, fullest);
        for (guint i = 0; i < build->family->kernels->len; i++) {
            int place = 0;
            while (place < count && g_array_index(fullest->kernels, int, place) != partners[i])
                place++;
            int loop = place < count ? first + place
                                     : add_loop(standings, fullest->name,
                                                (int)standings->loops->len - first + 1);
            add_row(standings, build, g_array_index(build->family->kernels, int, i), loop,
                    place < count ? &(Rival){fullest->study, partners[i]} : NULL);
        }
    }
}

static int in_table_order(const void *left, const void *right)
{
    const Standing *a = left, *b = right;
    return a->loop != b->loop         ? a->loop - b->loop
           : a->entrant != b->entrant ? a->entrant - b->entrant
                                      : a->variant - b->variant;
}

bool waits_for_memory(const Standings *standings, int entrant, int variant)
{
    GStrv limits = standings->entrants[entrant].limits;
    for (guint i = 0; limits && i < standings->rows->len; i++) {
        const Standing *row = &g_array_index(standings->rows, Standing, i);
        if (row->entrant == entrant && row->variant == variant &&
            !g_str_has_prefix(limits[row->kernel], "memory"))
            return false;
    }
    return limits != NULL;
}

static double margin_over(double least, double cycles, bool is_sampled)
{
    double margin = change_between(least, cycles);
    return is_sampled && margin < LEAST_SAMPLED_MARGIN ? 0 : margin;
}

/* With one variant there is no contest. */
static void mark_best(const Entrant *entrants, GArray *table)
{
    Standing *rows = (Standing *)table->data;
    for (guint first = 0, end = 0; first < table->len; first = end) {
        double least = NAN;
        for (; end < table->len && rows[end].loop == rows[first].loop &&
               rows[end].entrant == rows[first].entrant;
             end++)
            least = fmin(least, rows[end].cycles);
        GStrv limits = entrants[rows[first].entrant].limits;
        for (guint i = first; end - first > 1 && i < end; i++) {
            bool is_sampled = limits && g_str_has_prefix(limits[rows[i].kernel], "memory");
            rows[i].is_best = margin_over(least, rows[i].cycles, is_sampled) == 0;
        }
    }
}

Standings *standings_new(const Entrant *entrants, int count)
{
    Standings *standings = g_new(Standings, 1);
    *standings =
        (Standings){entrants, count, g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free),
                    g_array_new(false, false, sizeof(Standing))};
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int e = 0; e < count; e++) {
        GPtrArray *families = loop_families(entrants[e].study, true);
        g_ptr_array_add(owners, families);
        for (guint i = 0; i < families->len; i++) {
            const LoopFamily *family = families->pdata[i];
            merge_twins(&entrants[e], family->kernels);
            GArray *builds = g_hash_table_lookup(by_name, family->name);
            if (!builds) {
                builds = g_array_new(false, false, sizeof(Build));
                g_ptr_array_add(functions, builds);
                g_hash_table_insert(by_name, family->name, builds);
            }
            g_array_append_vals(builds, &(Build){e, family}, 1);
            variant_index(standings, family->variant);
        }
    }
    for (guint i = 0; i < functions->len; i++)
        add_function(standings, functions->pdata[i]);
    g_array_sort(standings->rows, in_table_order);
    mark_best(entrants, standings->rows);
    return standings;
}

void standings_free(Standings *standings)
{
    for (guint i = 0; i < standings->rows->len; i++)
        remarks_free(g_array_index(standings->rows, Standing, i).doubts);
    g_array_unref(standings->rows);
    g_ptr_array_unref(standings->loops);
    g_ptr_array_unref(standings->variants);
    g_free(standings);
}

static bool competes(const Standings *standings, const Standing *row, int entrant)
{
    return row->entrant == entrant && standings->variants->pdata[row->variant] &&
           standings->entrants[entrant].study->weights[row->kernel] > 0;
}

/* By variant; NaN for one that does not compete. */
static double *mean_cycles(const Standings *standings, int entrant, Podium *podium)
{
    const Standing *rows = (const Standing *)standings->rows->data;
    guint variants = standings->variants->len;
    g_autofree bool *takes_part = g_new0(bool, variants);
    g_autofree int *figures = g_new0(int, standings->loops->len);
    int field = 0;
    for (guint i = 0; i < standings->rows->len; i++) {
        if (!competes(standings, &rows[i], entrant) || isnan(rows[i].cycles))
            continue;
        field += !takes_part[rows[i].variant];
        takes_part[rows[i].variant] = true;
        figures[rows[i].loop] += i == 0 || in_table_order(&rows[i - 1], &rows[i]) != 0;
    }
    double *means = g_new0(double, variants);
    g_autofree double *weights = g_new0(double, variants);
    for (guint i = 0; field > 1 && i < standings->rows->len; i++) {
        if (!competes(standings, &rows[i], entrant) || figures[rows[i].loop] != field)
            continue;
        double weight = standings->entrants[entrant].study->weights[rows[i].kernel];
        means[rows[i].variant] += weight * log(rows[i].cycles);
        weights[rows[i].variant] += weight;
        podium->is_doubted |= remarks_are_about(rows[i].doubts, ABOUT_KERNEL);
    }
    for (guint loop = 0; field > 1 && loop < standings->loops->len; loop++)
        podium->loop_count += figures[loop] == field;
    for (guint v = 0; v < variants; v++)
        means[v] = weights[v] > 0 ? exp(means[v] / weights[v]) : NAN;
    return means;
}

Podium podium_of(const Standings *standings, int entrant)
{
    Podium podium = {.best = g_array_new(false, false, sizeof(int)), .runner_up = NOWHERE};
    g_autofree double *means = mean_cycles(standings, entrant, &podium);
    double least = NAN;
    for (guint v = 0; v < standings->variants->len; v++)
        least = fmin(least, means[v]);
    for (int v = 0; v < (int)standings->variants->len; v++) {
        double margin = margin_over(least, means[v], waits_for_memory(standings, entrant, v));
        if (margin == 0) {
            g_array_append_val(podium.best, v);
        } else if (margin > 0 && (podium.runner_up == NOWHERE || margin < podium.margin)) {
            podium.runner_up = v;
            podium.margin = margin;
        }
    }
    return podium;
}

void podium_clear(Podium *podium)
{
    g_clear_pointer(&podium->best, g_array_unref);
}
