#include "report/comparison.h"

#include <math.h>
#include <string.h>

#include "analysis/curve.h"
#include "analysis/suite.h"
#include "model/doubt.h"
#include "report/sampling.h"
#include "report/shared_points.h"
#include "report/wording.h"
#include "support/text.h"

static bool has_several_variants(const Description *study)
{
    const char *seen = NULL;
    for (char **name = study->kernels; *name; name++) {
        const char *variant = variant_of_kernel(*name);
        if (variant && seen && strcmp(variant, seen) != 0)
            return true;
        seen = variant ? variant : seen;
    }
    return false;
}

static Contest *add_contest(Comparison *comparison, const char *name, int a, int b)
{
    Contest contest = {.name = g_strdup(name),
                       .kernels = {a, b},
                       .weight = comparison->studies[SIDE_A]->weights[a]};
    Rival rivals[SIDES] = {{comparison->studies[SIDE_A], a}, {comparison->studies[SIDE_B], b}};
    contest.has_work = weigh_rivals(rivals, name, contest.work, &contest.doubts);
    g_array_append_val(comparison->contests, contest);
    return &g_array_index(comparison->contests, Contest, comparison->contests->len - 1);
}

typedef struct {
    Comparison *comparison;
    bool drops_variant; /* one was asked for, or each file has one at most */
    GPtrArray *families[SIDES];
    bool *is_paired; /* by kernel of B */
} Matching;

static char *matching_name(const Matching *matching, const char *name, const char *variant)
{
    return g_strjoin("@", name, matching->drops_variant ? NULL : variant, NULL);
}

static char *own_name(const Matching *matching, const LoopFamily *family, int kernel)
{
    const char *name = family->study->kernels[kernel];
    return family->variant && matching->drops_variant
               ? g_strndup(name, strlen(name) - strlen(family->variant) - 1)
               : g_strdup(name);
}

/* The kernels' own name if they share it, and else that of their function if that will do. */
static char *contest_name(const Matching *matching, const LoopFamily *ours, int a,
                          const LoopFamily *theirs, int b)
{
    g_autofree char *in_a = own_name(matching, ours, a);
    g_autofree char *in_b = own_name(matching, theirs, b);
    if (g_str_equal(in_a, in_b))
        return g_steal_pointer(&in_a);
    if (ours->kernels->len == 1 && theirs->kernels->len == 1 &&
        g_str_equal(ours->name, theirs->name))
        return matching_name(matching, ours->name, ours->variant);
    return g_strconcat(ours->study->kernels[a], " / ", theirs->study->kernels[b], NULL);
}

static void add_pair(Matching *matching, const LoopFamily *ours, int a, const LoopFamily *theirs,
                     int b)
{
    g_autofree char *name = contest_name(matching, ours, a, theirs, b);
    g_autofree char *shown = excerpt_text(name);
    Contest *contest = add_contest(matching->comparison, name, a, b);
    matching->is_paired[b] = true;
    if (source_loop_count(ours) != source_loop_count(theirs))
        remarks_add(&contest->doubts, ABOUT_KERNEL, DOUBT_NAMES[DOUBT_WORK],
                    "%s: its function has %s in A and %d in B, so they may share the work "
                    "differently; select the loops that belong together",
                    shown, count_word(source_loop_count(ours), "main loop").text,
                    source_loop_count(theirs));
}

/* `theirs` may be NULL. */
static void match_family(Matching *matching, const LoopFamily *ours, const LoopFamily *theirs)
{
    Comparison *comparison = matching->comparison;
    g_autofree int *partners = theirs ? pair_loops(ours, theirs) : NULL;
    for (guint i = 0; i < ours->kernels->len; i++) {
        int a = g_array_index(ours->kernels, int, i), b = theirs ? partners[i] : NOWHERE;
        if (b == NOWHERE) {
            g_ptr_array_add(comparison->unmatched[SIDE_A], ours->study->kernels[a]);
            if (!comparison->missing && ours->study->weights[a] > 0)
                comparison->missing = ours->study->kernels[a];
            continue;
        }
        add_pair(matching, ours, a, theirs, b);
    }
    if (!theirs || source_loop_count(ours) != source_loop_count(theirs))
        return;
    /* Copies of a loop that only B has must be no slower either. */
    g_autofree int *originals = pair_loops(theirs, ours);
    for (guint i = 0; i < theirs->kernels->len; i++) {
        int b = g_array_index(theirs->kernels, int, i);
        if (!matching->is_paired[b] && originals[i] != NOWHERE)
            add_pair(matching, ours, originals[i], theirs, b);
    }
}

/* A key that two families share stands for neither. */
static GHashTable *index_families(const Matching *matching, int side, bool by_function)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < matching->families[side]->len; i++) {
        LoopFamily *family = matching->families[side]->pdata[i];
        const char *name = by_function ? function_of_family(family) : family->name;
        char *key = name ? matching_name(matching, name, family->variant) : NULL;
        if (key)
            g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : family);
    }
    return index;
}

/* The first release spelt kernels' names as the linker does. */
static const LoopFamily *partner_by_symbol(const Matching *matching, const LoopFamily *family)
{
    const Description *a = family->study, *b = matching->comparison->studies[SIDE_B];
    const char *symbol = description_symbol_name(a, g_array_index(family->kernels, int, 0));
    for (guint i = 0;
         !a->kernel_symbols != !b->kernel_symbols && i < matching->families[SIDE_B]->len; i++) {
        const LoopFamily *other = matching->families[SIDE_B]->pdata[i];
        if (g_str_equal(symbol, description_symbol_name(b, g_array_index(other->kernels, int, 0))))
            return other;
    }
    return NULL;
}

/* A function is found by its file and name, or in a file that A lacks by its name alone. */
static void match_families(Matching *matching)
{
    g_autoptr(GHashTable) ours = index_families(matching, SIDE_A, false);
    g_autoptr(GHashTable) theirs = index_families(matching, SIDE_B, false);
    g_autoptr(GHashTable) our_functions = index_families(matching, SIDE_A, true);
    g_autoptr(GHashTable) their_functions = index_families(matching, SIDE_B, true);
    const Description *const *studies = matching->comparison->studies;
    bool has_one_each = studies[SIDE_A]->kernel_count == 1 && studies[SIDE_B]->kernel_count == 1 &&
                        matching->families[SIDE_B]->len == 1;
    for (guint i = 0; i < matching->families[SIDE_A]->len; i++) {
        const LoopFamily *family = matching->families[SIDE_A]->pdata[i];
        g_autofree char *key = matching_name(matching, family->name, family->variant);
        const LoopFamily *partner =
            has_one_each ? matching->families[SIDE_B]->pdata[0] : g_hash_table_lookup(theirs, key);
        if (!partner && function_of_family(family)) {
            g_autofree char *function =
                matching_name(matching, function_of_family(family), family->variant);
            const LoopFamily *moved = g_hash_table_lookup(their_functions, function);
            g_autofree char *place =
                moved ? matching_name(matching, moved->name, moved->variant) : NULL;
            if (moved && g_hash_table_lookup(our_functions, function) &&
                !g_hash_table_contains(ours, place))
                partner = moved;
        }
        match_family(matching, family, partner ? partner : partner_by_symbol(matching, family));
    }
}

/* A file of the first release does not tell main loops, so it is matched by the kernels' names. */
static GPtrArray *families_taking_part(Comparison *comparison, int side)
{
    const char *wanted = comparison->variants[side];
    GPtrArray *families =
        loop_families(comparison->studies[side], comparison->studies[SIDE_A]->kernel_roles &&
                                                     comparison->studies[SIDE_B]->kernel_roles);
    for (guint i = families->len; i-- > 0;) {
        const LoopFamily *family = families->pdata[i];
        if (wanted && g_strcmp0(family->variant, wanted) != 0)
            g_ptr_array_remove_index(families, i);
        else
            comparison->side_loops += family->side_loops;
    }
    return families;
}

static void match_kernels(Comparison *comparison)
{
    const Description *a = comparison->studies[SIDE_A], *b = comparison->studies[SIDE_B];
    g_autoptr(GPtrArray) ours = families_taking_part(comparison, SIDE_A);
    g_autoptr(GPtrArray) theirs = families_taking_part(comparison, SIDE_B);
    g_autofree bool *is_paired = g_new0(bool, b->kernel_count);
    bool drops_variant =
        comparison->variants[SIDE_A] || !(has_several_variants(a) || has_several_variants(b));
    match_families(&(Matching){comparison, drops_variant, {ours, theirs}, is_paired});
    for (guint i = 0; i < theirs->len; i++) {
        const GArray *kernels = ((const LoopFamily *)theirs->pdata[i])->kernels;
        for (guint k = 0; k < kernels->len; k++)
            if (!is_paired[g_array_index(kernels, int, k)])
                g_ptr_array_add(comparison->unmatched[SIDE_B],
                                b->kernels[g_array_index(kernels, int, k)]);
    }
}

bool contest_is_doubted(const Comparison *comparison, const Contest *contest)
{
    return contest->doubts || is_doubted(comparison->doubts[SIDE_A], contest->kernels[SIDE_A]) ||
           is_doubted(comparison->doubts[SIDE_B], contest->kernels[SIDE_B]);
}

static bool counts_in_mean(const Contest *contest)
{
    return contest->weight > 0 && !isnan(contest->change);
}

static double mean_change(const Comparison *comparison, bool only_sound)
{
    g_auto(Suite) mean = suite_new(1);
    for (guint i = 0; i < comparison->contests->len; i++) {
        const Contest *contest = &g_array_index(comparison->contests, Contest, i);
        if (counts_in_mean(contest) && !(only_sound && contest_is_doubted(comparison, contest)))
            suite_add(&mean, 0, &contest->cycles[SIDE_B], contest->cycles[SIDE_A], contest->weight);
    }
    suite_finish(&mean);
    return mean.ratio[0] - 1;
}

static bool compare_baselines(Comparison *comparison, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        g_autofree double *cycles = results_read_all(comparison->results[side],
                                                     "baseline_cycles_per_iteration", NULL, error);
        g_autofree double *errors =
            cycles ? read_baseline_errors(comparison->results[side], error) : NULL;
        if (!errors)
            return false;
        for (guint i = 0; i < comparison->contests->len; i++) {
            Contest *contest = &g_array_index(comparison->contests, Contest, i);
            contest->cycles[side] = cycles[contest->kernels[side]] / contest->work[side];
            contest->error = hypot(contest->error, errors[contest->kernels[side]]);
        }
    }
    for (guint i = 0; i < comparison->contests->len; i++) {
        Contest *contest = &g_array_index(comparison->contests, Contest, i);
        contest->change = change_between(contest->cycles[SIDE_A], contest->cycles[SIDE_B]);
        g_autofree char *name = excerpt_text(contest->name);
        g_autofree char *subject = g_strconcat(name, ": the change", NULL);
        if (contest->change != 0 && is_within_error(contest->change, 0, contest->error))
            tell_sampling_doubt(&contest->doubts, subject, contest->error, "");
    }
    comparison->mean_change = mean_change(comparison, false);
    return true;
}

static void find_warnings(Comparison *comparison)
{
    const Description *a = comparison->studies[SIDE_A], *b = comparison->studies[SIDE_B];
    GPtrArray *warnings = comparison->warnings;
    for (int side = 0; side < SIDES; side++) {
        const GPtrArray *names = comparison->unmatched[side];
        if (names->len > 0)
            g_ptr_array_add(warnings, g_strdup_printf("%s only in %c; the first is %s",
                                                      count_word(names->len, "kernel").text,
                                                      'A' + side, (const char *)names->pdata[0]));
    }
    for (guint i = 0; i < comparison->contests->len; i++) {
        const Contest *contest = &g_array_index(comparison->contests, Contest, i);
        if (isnan(a->work[contest->kernels[SIDE_A]]) != isnan(b->work[contest->kernels[SIDE_B]])) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("only one side gives the work of %s; the "
                                            "other counts %s as one unit",
                                            contest->name,
                                            contest->has_work ? "an element" : "an iteration"));
            break;
        }
    }
    for (int side = 0; side < SIDES; side++) {
        g_autofree char *text = remarks_text(comparison->doubts[side]->shared, ABOUT_MODEL, true);
        if (*text && (side == SIDE_A || strcmp(a->cpu, b->cpu) != 0))
            g_ptr_array_add(warnings, g_steal_pointer(&text));
    }
    if (a->iterations != b->iterations)
        g_ptr_array_add(warnings, g_strdup("the studies differ in [kernels] iterations, so "
                                           "warm-up weighs differently in them"));
    if (strcmp(a->llvm_version, b->llvm_version) != 0)
        g_ptr_array_add(warnings, g_strdup_printf("A has the models of LLVM %s, B those of LLVM %s",
                                                  a->llvm_version, b->llvm_version));
}

Comparison *comparison_new(char *const paths[SIDES], char *const *variants, GError **error)
{
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.contests = g_array_new(FALSE, FALSE, sizeof(Contest)),
                               .unmatched = {g_ptr_array_new(), g_ptr_array_new()},
                               .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (int side = 0; side < SIDES; side++) {
        comparison->results[side] = results_open(paths[side], error);
        if (!comparison->results[side])
            return NULL;
        comparison->studies[side] = results_description(comparison->results[side]);
        comparison->doubts[side] = doubts_read(comparison->results[side], error);
        if (!comparison->doubts[side])
            return NULL;
        comparison->variants[side] = variants ? variants[side] : NULL;
    }
    match_kernels(comparison);
    if (comparison->contests->len == 0) {
        fail(error, ERROR_USAGE, "%s and %s have no kernel in common%s; 'show --all' lists them",
             paths[SIDE_A], paths[SIDE_B], variants ? " with those variants" : "");
        return NULL;
    }
    if (!compare_baselines(comparison, error) || !compare_shared_points(comparison, error))
        return NULL;
    find_warnings(comparison);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    for (guint i = 0; i < comparison->contests->len; i++) {
        g_free(g_array_index(comparison->contests, Contest, i).name);
        remarks_free(g_array_index(comparison->contests, Contest, i).doubts);
    }
    for (int a = 0; comparison->factors && a < comparison->studies[SIDE_A]->axis_count; a++)
        factor_clear(&comparison->factors[a]);
    for (int side = 0; side < SIDES; side++) {
        g_ptr_array_unref(comparison->unmatched[side]);
        doubts_free(comparison->doubts[side]);
        g_clear_pointer(&comparison->results[side], results_close);
    }
    g_free(comparison->factors);
    g_array_unref(comparison->contests);
    g_ptr_array_unref(comparison->warnings);
    g_free(comparison);
}

void tell_contest_doubts(Remarks **remarks, const Comparison *comparison, const Contest *contest)
{
    remarks_add_all(remarks, contest->doubts);
    for (int side = 0; side < SIDES; side++)
        tell_kernel_doubts(remarks, comparison->doubts[side], contest->kernels[side], false);
}

Remarks *doubts_of_contest(const Comparison *comparison, const Contest *contest)
{
    Remarks *remarks = NULL;
    for (int side = 0; side < SIDES; side++)
        tell_shared_doubts(&remarks, comparison->doubts[side]);
    if (contest) {
        tell_contest_doubts(&remarks, comparison, contest);
        return remarks;
    }
    Suspects suspects = {0};
    for (guint i = 0; i < comparison->contests->len; i++) {
        const Contest *member = &g_array_index(comparison->contests, Contest, i);
        if (counts_in_mean(member) && contest_is_doubted(comparison, member) &&
            add_suspect(&suspects, member->name))
            tell_contest_doubts(&remarks, comparison, member);
    }
    double change = mean_change(comparison, true);
    g_autofree char *answer = g_strdup_printf("the mean changes by %s", change_word(change).text);
    tell_alternative(&remarks, suspects, isnan(change) ? NULL : answer);
    return remarks;
}
