#include "report/pairing.h"

#include <math.h>
#include <string.h>

#include "analysis/curve.h"
#include "model/role.h"
#include "report/wording.h"
#include "support/text.h"

/* An @ may also be in a file's name, or before a symbol's version, as in libm:exp@@V2:1. */
const char *variant_of_kernel(const char *name)
{
    const char *at = strrchr(name, '@');
    return at && !strchr(at, ':') && (at == name || at[-1] != '@') ? at + 1 : NULL;
}

const char *function_of_kernel(const Description *study, int kernel)
{
    return study->kernel_functions && *study->kernel_functions[kernel]
               ? study->kernel_functions[kernel]
               : NULL;
}

static bool has_role(const Description *study, int kernel)
{
    return study->kernel_roles && *study->kernel_roles[kernel];
}

bool is_side_loop(const Description *study, int kernel)
{
    return has_role(study, kernel) &&
           !g_str_equal(study->kernel_roles[kernel], ROLE_NAMES[ROLE_MAIN]);
}

static int number_of(const Description *study, int kernel)
{
    return study->kernel_loops ? study->kernel_loops[kernel] : 0;
}

static size_t length_without_variant(const char *name)
{
    const char *variant = variant_of_kernel(name);
    return variant ? (size_t)(variant - 1 - name) : strlen(name);
}

/* The source's name for the function also covers its clones and its OpenMP regions. */
static char *family_name(const Description *study, int kernel, bool by_function)
{
    const char *name = study->kernels[kernel], *function = function_of_kernel(study, kernel);
    if (!by_function || !has_role(study, kernel))
        return g_strndup(name, length_without_variant(name));
    g_autofree char *stem = g_strndup(name, strcspn(name, ":"));
    return g_strjoin(":", stem, function, NULL);
}

static void family_free(void *pointer)
{
    LoopFamily *family = pointer;
    g_free(family->name);
    g_array_unref(family->kernels);
    g_free(family);
}

static int by_number(const void *one, const void *other, void *study)
{
    return number_of(study, *(const int *)one) - number_of(study, *(const int *)other);
}

static void keep_main_loops(LoopFamily *family)
{
    g_autoptr(GArray) mains = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < family->kernels->len; i++)
        if (!is_side_loop(family->study, g_array_index(family->kernels, int, i)))
            g_array_append_val(mains, g_array_index(family->kernels, int, i));
    if (mains->len == 0)
        return;
    g_array_sort_with_data(mains, by_number, (void *)family->study);
    family->side_loops = (int)(family->kernels->len - mains->len);
    g_array_unref(family->kernels);
    family->kernels = g_steal_pointer(&mains);
}

GPtrArray *loop_families(const Description *study, bool by_function)
{
    GPtrArray *families = g_ptr_array_new_with_free_func(family_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int k = 0; k < study->kernel_count; k++) {
        g_autofree char *name = family_name(study, k, by_function);
        const char *variant = variant_of_kernel(study->kernels[k]);
        g_autofree char *key = g_strjoin("@", name, variant, NULL);
        LoopFamily *family = g_hash_table_lookup(known, key);
        if (!family) {
            family = g_new(LoopFamily, 1);
            *family = (LoopFamily){study, g_steal_pointer(&name), variant,
                                   .kernels = g_array_new(false, false, sizeof(int))};
            g_ptr_array_add(families, family);
            g_hash_table_insert(known, g_steal_pointer(&key), family);
        }
        g_array_append_val(family->kernels, k);
    }
    for (guint i = 0; i < families->len; i++)
        keep_main_loops(families->pdata[i]);
    return families;
}

static Rival member(const LoopFamily *family, guint index)
{
    return (Rival){family->study, g_array_index(family->kernels, int, index)};
}

const char *function_of_family(const LoopFamily *family)
{
    int kernel = member(family, 0).kernel;
    return has_role(family->study, kernel) ? function_of_kernel(family->study, kernel) : NULL;
}

int source_loop_count(const LoopFamily *family)
{
    int last = number_of(family->study, member(family, family->kernels->len - 1).kernel);
    return last ? last : (int)family->kernels->len;
}

/* `counts` is one of the study's arrays by kernel. */
static double per_element(Rival rival, const double *counts)
{
    return counts ? counts[rival.kernel] / rival.study->elements[rival.kernel] : NAN;
}

/* The kinds of evidence that two loops are one in the source, strongest first. */
typedef enum { ALL_ALIKE, STORES_ALIKE, FLOPS_ALIKE, NAMED_ALIKE, NO_EVIDENCE } Likeness;

static Likeness likeness_of(Rival a, Rival b)
{
    double flops = per_element(a, a.study->flops);
    bool computes_alike = flops == per_element(b, b.study->flops);
    if (computes_alike &&
        per_element(a, a.study->bytes_stored) == per_element(b, b.study->bytes_stored))
        return per_element(a, a.study->bytes_loaded) == per_element(b, b.study->bytes_loaded)
                   ? ALL_ALIKE
                   : STORES_ALIKE;
    if (computes_alike && flops > 0)
        return FLOPS_ALIKE;
    const char *one = a.study->kernels[a.kernel], *other = b.study->kernels[b.kernel];
    size_t length = length_without_variant(one);
    return length == length_without_variant(other) && strncmp(one, other, length) == 0
               ? NAMED_ALIKE
               : NO_EVIDENCE;
}

static bool are_in_one_place(Rival a, Rival b)
{
    return number_of(a.study, a.kernel) == number_of(b.study, b.kernel);
}

/* With as many of the source's loops on both sides, their order decides, and likeness only tells
 * copies of one apart. Otherwise a loop was split, fused or replaced, and only likeness is left. */
int *pair_loops(const LoopFamily *a, const LoopFamily *b)
{
    guint count = a->kernels->len;
    bool keeps_order = source_loop_count(a) == source_loop_count(b);
    int *partners = g_new(int, count);
    g_autofree bool *is_taken = g_new0(bool, b->kernels->len);
    for (guint i = 0; i < count; i++)
        partners[i] = NOWHERE;
    for (Likeness least = ALL_ALIKE; least <= (keeps_order ? NO_EVIDENCE : NAMED_ALIKE); least++)
        for (guint i = 0; i < count; i++)
            for (guint j = 0; partners[i] == NOWHERE && j < b->kernels->len; j++)
                if (!is_taken[j] &&
                    (!keeps_order || are_in_one_place(member(a, i), member(b, j))) &&
                    likeness_of(member(a, i), member(b, j)) <= least) {
                    is_taken[j] = true;
                    partners[i] = member(b, j).kernel;
                }
    /* Where only A has copies of a loop, each meets B's one. */
    for (guint i = 0; keeps_order && i < count; i++)
        for (guint j = 0; partners[i] == NOWHERE && j < b->kernels->len; j++)
            if (are_in_one_place(member(a, i), member(b, j)) || b->kernels->len == 1)
                partners[i] = member(b, j).kernel;
    return partners;
}

double work_of_kernel(const Description *study, int kernel)
{
    return study->work[kernel] > 0 ? study->work[kernel]
           : study->elements       ? study->elements[kernel]
                                   : NAN;
}

/* A label's number changes with whatever comes before it in the file. A recording's first line has
 * its hash, and the rest says how it is sampled. */
static char *code_of(Rival rival)
{
    const char *text = rival.study->kernel_texts[rival.kernel];
    if (description_is_recording(rival.study, rival.kernel))
        return g_strndup(text, strcspn(text, "\n"));
    GString *code = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        g_string_append_c(code, *at);
        if (g_str_has_prefix(at, ".L"))
            at += strspn(at + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    }
    return g_string_free(code, false);
}

static bool have_same_code(const Rival rivals[SIDES])
{
    g_autofree char *a = code_of(rivals[SIDE_A]);
    g_autofree char *b = code_of(rivals[SIDE_B]);
    return g_str_equal(a, b);
}

static bool is_given(Rival rival)
{
    return rival.study->work[rival.kernel] > 0;
}

static void doubt_unknown_work(const Rival rivals[SIDES], const char *name, Remarks **doubts)
{
    const Description *a = rivals[SIDE_A].study, *b = rivals[SIDE_B].study;
    g_autofree char *first = excerpt_text(a->kernels[rivals[SIDE_A].kernel]);
    g_autofree char *second = excerpt_text(b->kernels[rivals[SIDE_B].kernel]);
    g_autofree char *example = g_str_equal(first, second)
                                   ? g_strdup_printf("%s N in each study", first)
                                   : g_strdup_printf("%s N, %s M", first, second);
    remarks_add(doubts, ABOUT_KERNEL, DOUBT_NAMES[DOUBT_WORK],
                "%s: the code differs and the work of an iteration is unknown, so iterations are "
                "compared; set [kernels] work = %s%s",
                name, example,
                !a->elements != !b->elements ? ", or run the older study again with --force" : "");
}

/* When an inner loop is unrolled away, the one around it becomes the kernel. Its trips do several
 * times as much of everything. */
static void doubt_other_loop(const Rival rivals[SIDES], const char *name, Remarks **doubts)
{
    double flops[SIDES], loaded[SIDES], stored[SIDES];
    for (int side = 0; side < SIDES; side++) {
        flops[side] = per_element(rivals[side], rivals[side].study->flops);
        loaded[side] = per_element(rivals[side], rivals[side].study->bytes_loaded);
        stored[side] = per_element(rivals[side], rivals[side].study->bytes_stored);
    }
    int more = flops[SIDE_B] > flops[SIDE_A] ||
               (flops[SIDE_B] == flops[SIDE_A] && loaded[SIDE_B] > loaded[SIDE_A]);
    bool has_flops = flops[more] > 0;
    bool does_more = has_flops ? flops[!more] > 0 && flops[more] >= 2 * flops[!more] &&
                                     loaded[more] > loaded[!more]
                               : loaded[!more] > 0 && loaded[more] >= 3 * loaded[!more] &&
                                     (stored[more] == 0 || stored[more] != stored[!more]);
    const double *counts = has_flops ? flops : loaded;
    if (does_more)
        remarks_add(doubts, ABOUT_KERNEL, DOUBT_NAMES[DOUBT_WORK],
                    "%s: an element takes %s %s against %s, so these may be different loops of a "
                    "nest; if so, set [kernels] work for both",
                    name, value_word(counts[SIDE_B]).text, has_flops ? "flops" : "bytes of loads",
                    value_word(counts[SIDE_A]).text);
}

bool weigh_rivals(const Rival rivals[SIDES], const char *name, double work[SIDES], Remarks **doubts)
{
    g_autofree char *shown = excerpt_text(name);
    for (int side = 0; side < SIDES; side++)
        work[side] = work_of_kernel(rivals[side].study, rivals[side].kernel);
    if (work[SIDE_A] > 0 && work[SIDE_B] > 0) {
        if (!is_given(rivals[SIDE_A]) && !is_given(rivals[SIDE_B]))
            doubt_other_loop(rivals, shown, doubts);
        return true;
    }
    for (int side = 0; side < SIDES; side++)
        work[side] = is_given(rivals[side]) ? work[side] : 1;
    if (!have_same_code(rivals))
        doubt_unknown_work(rivals, shown, doubts);
    return false;
}
