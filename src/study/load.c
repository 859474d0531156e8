#include "study/load.h"

#include <math.h>
#include <string.h>

#include "config/values.h"
#include "kernel/hot_loops.h"
#include "study/peak.h"

void loaded_study_free(LoadedStudy *loaded)
{
    description_free(loaded->sweep.description);
    design_free(loaded->sweep.design);
    study_free(loaded->sweep.study);
    g_free(loaded->sweep.weights);
    g_free(loaded->sweep.work);
    g_free(loaded->sweep.peak_flops);
    g_clear_pointer(&loaded->kernels, g_ptr_array_unref);
    g_clear_pointer(&loaded->target, target_close);
    g_ptr_array_unref(loaded->warnings);
    g_free(loaded);
}

/* If the CPU opens without the triple and the features, the fault is in one of those. */
static const Entry *entry_to_blame(const Config *config, const char *cpu)
{
    g_autoptr(Target) plain = target_open(&(TargetOptions){.cpu = cpu}, NULL);
    const Entry *triple = config_entry(config, "machine", "triple");
    const Entry *other = triple ? triple : config_entry(config, "machine", "features");
    return plain && other ? other : config_entry(config, "machine", "cpu");
}

static Target *open_target(const Config *config, const char *cpu, const char *const *files,
                           GError **error)
{
    g_autofree char *triple = config_string(config, "machine", "triple");
    g_auto(GStrv) feature_list = entry_items(config_entry(config, "machine", "features"));
    g_autofree char *features = g_strjoinv(",", feature_list);
    Target *target = target_for_files(
        (TargetOptions){.cpu = cpu, .triple = triple, .features = features}, files, error);
    if (!target)
        blame(error, entry_to_blame(config, cpu));
    return target;
}

static void variant_clear(void *pointer)
{
    g_free((char *)((Variant *)pointer)->cflags);
}

static GArray *list_variants(const Config *config)
{
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(Variant));
    g_array_set_clear_func(variants, variant_clear);
    for (guint i = 0; i < config->entries->len; i++) {
        const Entry *entry = config->entries->pdata[i];
        if (variant_of_key(entry->key)) {
            Variant variant = {variant_of_key(entry->key), entry_string(entry)};
            g_array_append_val(variants, variant);
        }
    }
    return variants;
}

static bool read_syntax(const Config *config, const char **syntax, GError **error)
{
    static const char *const names[][2] = {{"att", "att"}, {"at&t", "att"}, {"intel", "intel"}};
    g_autofree char *word = config_string(config, "kernels", "syntax");
    for (size_t i = 0; word && i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(word, names[i][0]) == 0)
            *syntax = names[i][1];
    return !word || *syntax ||
           fail_at(error, config_entry(config, "kernels", "syntax"),
                   "unknown syntax; give att or intel");
}

static bool is_switched(const Entry *entry, const Machine *machine, bool on)
{
    g_autofree char *text = entry ? entry_string(entry) : NULL;
    Parameter parameter;
    double value;
    return text && parameter_find(machine, entry->key, &parameter, NULL) &&
           !parameter_inert_reason(&parameter, machine) &&
           parameter_parse(&parameter, text, &value, NULL) && value == on;
}

/* Loading the kernels needs this before there is a study, which will repeat the layers' warnings.
 */
static bool read_may_alias(const Config *config, const Machine *machine, bool *may_alias,
                           GError **error)
{
    g_autoptr(GPtrArray) unheard = g_ptr_array_new_with_free_func(g_free);
    g_auto(Layers) layers = {0};
    if (!layers_of_config(&layers, config, NULL, machine, unheard, error))
        return false;
    *may_alias = is_switched(config_entry(config, "machine", "noalias"), machine, false) ||
                 is_switched(layers_entry(&layers, "memory_dependences"), machine, true);
    return true;
}

static bool read_hot_share(const Config *config, double *share, GError **error)
{
    const Entry *entry = config_entry(config, "kernels", "hot_loops");
    g_autofree char *text = entry ? entry_string(entry) : NULL;
    return !entry || parse_share(text, share, error) || blame(error, entry);
}

static void warn_of_idle_keys(const Config *config, GHashTable *hot_loops, GPtrArray *warnings)
{
    const Entry *hot = config_entry(config, "kernels", "hot_loops");
    const Entry *windows = config_entry(config, "kernels", "windows");
    if (hot && !g_hash_table_size(hot_loops))
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%s: hot_loops does nothing, as no kernel comes from a recording",
                            hot->origin));
    else if (hot && windows)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "%s: windows does nothing, as hot_loops takes loops in place of the recordings",
                windows->origin));
}

static bool load_files(LoadedStudy *loaded, const Config *config, const char *const *files,
                       GHashTable *hot_loops, GError **error)
{
    const Entry *selection = config_entry(config, "kernels", "select");
    g_auto(GStrv) select = entry_items(selection);
    const Entry *exclusion = config_entry(config, "kernels", "exclude");
    g_auto(GStrv) exclude = entry_items(exclusion);
    g_autofree char *compiler = config_string(config, "kernels", "compiler");
    g_autofree char *cflags = config_string(config, "kernels", "cflags");
    g_autofree char *directory = g_path_get_dirname(config->path);
    g_autoptr(GArray) variants = list_variants(config);
    LoadOptions options = {.select = *select ? (const char *const *)select : NULL,
                           .select_origin = selection ? selection->origin : NULL,
                           .exclude = (const char *const *)exclude,
                           .exclude_origin = exclusion ? exclusion->origin : NULL,
                           .compiler = compiler,
                           .cflags = cflags,
                           .directory = directory,
                           .texts = config->kernel_texts,
                           .takes_recordings = true,
                           .hot_loops = hot_loops,
                           .variants = (const Variant *)variants->data,
                           .variant_count = (int)variants->len};
    if (!read_syntax(config, &options.syntax, error) ||
        !read_hot_share(config, &options.hot_share, error) ||
        !read_windows(config, &options.windows, error) ||
        !read_may_alias(config, target_machine(loaded->target), &options.may_alias, error))
        return false;
    loaded->kernels = *files
                          ? load_kernels(loaded->target, files, &options, loaded->warnings, error)
                          : g_ptr_array_new();
    if (!loaded->kernels)
        return false;
    warn_of_idle_keys(config, hot_loops, loaded->warnings);
    loaded->sweep.kernels = (const Kernel **)loaded->kernels->pdata;
    loaded->sweep.kernel_count = (int)loaded->kernels->len;
    return true;
}

static bool read_factors(Sweep *sweep, const Config *config, GError **error)
{
    sweep->weights = g_new(double, sweep->kernel_count);
    sweep->work = g_new(double, sweep->kernel_count);
    for (int k = 0; k < sweep->kernel_count; k++) {
        sweep->weights[k] = 1;
        sweep->work[k] = NAN;
    }
    return read_kernel_factors(config, "weights", sweep->kernels, sweep->kernel_count,
                               sweep->weights, error) &&
           read_kernel_factors(config, "work", sweep->kernels, sweep->kernel_count, sweep->work,
                               error);
}

static bool load_study(LoadedStudy *loaded, const Config *config, const char *const *files,
                       GError **error)
{
    g_autoptr(GHashTable) hot_loops = hot_loop_table_new();
    if (!load_files(loaded, config, files, hot_loops, error) ||
        !read_factors(&loaded->sweep, config, error))
        return false;
    Sweep *sweep = &loaded->sweep;
    for (int k = 0; k < sweep->kernel_count; k++) {
        const HotLoop *loop = g_hash_table_lookup(hot_loops, sweep->kernels[k]->name);
        sweep->weights[k] *= loop ? loop->weight : 1;
    }
    sweep->features = target_features(loaded->target);
    sweep->study = study_new(config, target_machine(loaded->target), sweep->features,
                             sweep->kernels, sweep->kernel_count, loaded->warnings, error);
    if (sweep->study)
        sweep->peak_flops = find_peak_flops(loaded->target, sweep);
    return sweep->study != NULL;
}

bool choose_designs(const GPtrArray *studies, const DesignOptions *options, GError **error)
{
    for (guint i = 0; i < studies->len; i++) {
        LoadedStudy *loaded = studies->pdata[i];
        loaded->sweep.design = design_new(loaded->sweep.study, options, loaded->warnings, error);
        if (!loaded->sweep.design)
            return false;
    }
    return true;
}

static bool check_required(const Config *config, GError **error)
{
    if (!config->has_file)
        return (config_entry(config, "machine", "cpu") &&
                config_entry(config, "kernels", "files")) ||
               fail(error, ERROR_USAGE, "a study needs a cpu, and files or assembly");
    if (!config_entry(config, "machine", "cpu"))
        return fail(error, ERROR_USAGE,
                    "%s:1: no CPU is named; add cpu = NAME under [machine] ('mca-sweep cpus' lists "
                    "them)",
                    config->path);
    if (!config_entry(config, "kernels", "files") && !config_entry(config, "fit", "measurements"))
        return fail(error, ERROR_USAGE,
                    "%s:1: no kernels are named; add files = FILE under [kernels]", config->path);
    return true;
}

/* LLVM minds the letter case. Listing its CPUs takes time, so this is a second resort. */
static const char *proper_name(const char *cpu)
{
    g_autoptr(GArray) known = list_cpus();
    for (guint i = 0; i < known->len; i++)
        if (g_ascii_strcasecmp(cpu, g_array_index(known, CpuInfo, i).name) == 0)
            return g_array_index(known, CpuInfo, i).name;
    return g_ascii_strcasecmp(cpu, "native") == 0 ? "native" : cpu;
}

static bool add_study(GPtrArray *studies, const Config *config, const char *cpu,
                      const char *const *files, GError **error)
{
    LoadedStudy *loaded = g_new0(LoadedStudy, 1);
    loaded->warnings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(studies, loaded);
    loaded->target = open_target(config, cpu, files, NULL);
    if (!loaded->target)
        loaded->target = open_target(config, proper_name(cpu), files, error);
    if (!loaded->target)
        return false;
    const char *name = target_machine(loaded->target)->cpu;
    for (guint i = 0; i + 1 < studies->len; i++)
        if (strcmp(name, target_machine(((LoadedStudy *)studies->pdata[i])->target)->cpu) == 0)
            return fail_at(error, config_entry(config, "machine", "cpu"),
                           "%s is named twice; keep one", name);
    return true;
}

GPtrArray *load_studies(const Config *config, const DesignOptions *options, GError **error)
{
    if (!check_required(config, error))
        return NULL;
    g_auto(GStrv) files = config_files_of(config, config_entry(config, "kernels", "files"), error);
    if (!files)
        return NULL;
    g_auto(GStrv) cpus = entry_items(config_entry(config, "machine", "cpu"));
    g_autoptr(GPtrArray) studies =
        g_ptr_array_new_with_free_func((GDestroyNotify)loaded_study_free);
    for (char **cpu = cpus; *cpu; cpu++)
        if (!add_study(studies, config, *cpu, (const char *const *)files, error))
            return NULL;
    for (guint i = 0; i < studies->len; i++)
        if (!load_study(studies->pdata[i], config, (const char *const *)files, error))
            return NULL;
    return !options || choose_designs(studies, options, error) ? g_steal_pointer(&studies) : NULL;
}
