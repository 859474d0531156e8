/* Reads the doubts of a results file. A file of the first release stored none, and its warnings
 * name lines and not kernels, so its kernels are inspected anew and its warnings supply the rest.
 */
#include <string.h>

#include "analysis/curve.h"
#include "kernel/inspect.h"
#include "kernel/load.h"
#include "model/standing_doubts.h"
#include "report/doubts.h"

static GArray *stored_settings(const Description *study, const Machine *machine)
{
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    for (int i = 0; i < study->setting_count; i++) {
        Setting setting = {.value = study->baseline_values[i]};
        if (parameter_find(machine, study->baseline_names[i], &setting.parameter, NULL))
            g_array_append_val(settings, setting);
    }
    return settings;
}

/* What this LLVM can no longer lower keeps its warnings, but is not marked. */
static void inspect_again(Doubts *doubts)
{
    const Description *study = doubts->study;
    TargetOptions options = {
        .cpu = study->cpu, .triple = study->triple, .features = study->features};
    g_autoptr(Target) target = target_open(&options, NULL);
    if (!target)
        return;
    g_autoptr(GArray) settings = stored_settings(study, target_machine(target));
    for (int k = 0; k < study->kernel_count; k++) {
        g_autoptr(Kernel) kernel = restore_kernel(target, study->kernels[k], study->kernel_texts[k],
                                                  description_kernel_layout(study, k), NULL);
        if (!kernel)
            continue;
        inspect_restored_kernel(target, kernel);
        g_autoptr(GArray) found = standing_doubts(
            target_machine(target), kernel, (const Setting *)settings->data, (int)settings->len);
        for (guint i = 0; i < found->len; i++) {
            const Doubt *doubt = &g_array_index(found, Doubt, i);
            doubts_record(doubts, doubt->kind == DOUBT_BORROWED_MODEL ? NOWHERE : k,
                          DOUBT_NAMES[doubt->kind], doubt->text);
        }
    }
}

/* A name begins with the end of its file's path, with or without the extension. */
static bool is_from_file(const char *kernel, const char *path)
{
    g_autofree char *stem = g_strdup_printf("/%.*s", (int)strcspn(kernel, ":@"), kernel);
    g_autofree char *file = g_strconcat("/", path + 2 * (size_t)g_str_has_prefix(path, "./"), NULL);
    for (int bare = 0; bare < 2; bare++) {
        if (g_str_has_suffix(file, stem) || g_str_has_suffix(stem, file))
            return true;
        char *dot = strrchr(file, '.');
        if (dot)
            *dot = '\0';
    }
    return false;
}

/* The variants of a loop shared one warning. */
static void recover_path(Doubts *doubts, const char *path, const char *fragment)
{
    size_t length = strlen(fragment);
    for (int k = 0; k < doubts->study->kernel_count; k++) {
        const char *name = doubts->study->kernels[k], *own = strchr(name, ':');
        if (own && strncmp(own + 1, fragment, length) == 0 && strchr("@", own[1 + length]) &&
            is_from_file(name, path))
            doubts_record(doubts, k, DOUBT_NAMES[DOUBT_PATH], GUESSED_PATH);
    }
}

/* A line number does not identify a kernel, so the warning is used only if its file has one kernel.
 */
static void recover_vector_state(Doubts *doubts, const char *path)
{
    int count = 0, kernel = 0;
    for (int k = 0; k < doubts->study->kernel_count && count < 2; k++)
        if (is_from_file(doubts->study->kernels[k], path) && count++ == 0)
            kernel = k;
    if (count == 1)
        doubts_record(doubts, kernel, DOUBT_NAMES[DOUBT_VECTOR_STATE], GUESSED_VECTOR_STATE);
}

static void doubts_recover(Doubts *doubts)
{
    inspect_again(doubts);
    g_autoptr(GRegex) pattern = g_regex_new(
        "^(.*?)(?::\\d+)?: (?:(.+) has branches; its fall-through path|the vector state "
        "is unknown here|LMUL is given without SEW)",
        G_REGEX_RAW, 0, NULL);
    for (char **warning = doubts->study->warnings; *warning; warning++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, *warning, 0, &match))
            continue;
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (parts[2])
            recover_path(doubts, parts[1], parts[2]);
        else
            recover_vector_state(doubts, parts[1]);
    }
}

static void read_stored(Doubts *doubts)
{
    const Description *study = doubts->study;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int k = 0; k < study->kernel_count; k++)
        g_hash_table_insert(by_name, study->kernels[k], &study->kernels[k]);
    for (int i = 0; study->doubt_kernels[i]; i++) {
        char **kernel = g_hash_table_lookup(by_name, study->doubt_kernels[i]);
        doubts_record(doubts, kernel ? (int)(kernel - study->kernels) : NOWHERE,
                      study->doubt_kinds[i], study->doubt_texts[i]);
    }
}

Doubts *doubts_of_study(const Description *study, const double *baseline_statuses)
{
    Doubts *doubts = g_new(Doubts, 1);
    *doubts = (Doubts){study, NULL, g_new0(Remarks *, study->kernel_count)};
    if (study->doubt_kernels)
        read_stored(doubts);
    else
        doubts_recover(doubts);
    for (int k = 0; k < study->kernel_count; k++)
        if (baseline_statuses[k] == STATUS_APPROXIMATE)
            doubts_record(doubts, k, DOUBT_NAMES[DOUBT_UNSTEADY], NO_STEADY_STATE);
    return doubts;
}

Doubts *doubts_read(Results *results, GError **error)
{
    g_autofree double *statuses = results_read_all(results, "baseline_status", NULL, error);
    return statuses ? doubts_of_study(results_description(results), statuses) : NULL;
}
