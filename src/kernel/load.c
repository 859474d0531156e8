#include "kernel/load.h"

#include <string.h>

#include "kernel/hot_loops.h"
#include "kernel/lines.h"
#include "kernel/recorded.h"
#include "kernel/selection.h"
#include "kernel/work/workload.h"

typedef struct {
    Target *target;
    const LoadOptions *options;
    GPtrArray *kernels;
    GPtrArray *warnings;
    GHashTable *name_counts;
    GHashTable *symbol_counts;
    Selection *selection; /* or NULL */
    Selection *exclusion; /* or NULL */
    bool has_excerpt;
    bool has_variants; /* some file was compiled for each */
    bool has_excluded;
    GPtrArray *barren; /* why each file that gave no kernel gave none */
    Scratch scratch;
} Loader;

typedef struct {
    const char *path;
    const char *stem;
    const char *bytes;
    size_t length;
    const Variant *variant;
} Input;

static bool is_table(const char *path)
{
    return matches("(?i)\\.[ct]sv$", path);
}

typedef struct {
    const Loader *loader;
    const char *stem;
} FilterContext;

/* Markers are read wherever they are, since they decide how the whole file is cut. */
static bool wants_function(void *pointer, const Listing *listing, const char *function,
                           uint64_t address, const uint8_t *code, size_t size)
{
    const FilterContext *context = pointer;
    return selection_may_pick(context->loader->selection, listing, function, context->stem, address,
                              size) ||
           may_hold_marker(context->loader->target, code, size);
}

static GPtrArray *read_fragments(const Loader *loader, const Input *input, Source *source,
                                 GError **error)
{
    FunctionFilter filter = {wants_function, &(FilterContext){loader, input->stem}};
    ReadOptions how = {.syntax = loader->options->syntax,
                       .filter = loader->selection ? &filter : NULL};
    if (source->language != LANGUAGE_IR &&
        !refuse_foreign_file(input->path, input->bytes, input->length, error))
        return NULL;
    if (is_table(input->path)) {
        g_autofree char *text = text_from_bytes(input->bytes, input->length, input->path, error);
        return text ? read_hex_blocks(source, text, error) : NULL;
    }
    if (source->language != LANGUAGE_NONE) {
        g_autofree char *assembly = compile_source(source, input->bytes, input->length,
                                                   loader->options, input->variant, error);
        how.syntax = source->language == LANGUAGE_PREPROCESSED ? how.syntax : "att";
        if (!assembly || !read_assembly(source, assembly, &how, error))
            return NULL;
        source->text = g_steal_pointer(&assembly);
    } else if (!read_source(source, input->bytes, input->length, &how, error)) {
        return NULL;
    }
    return find_fragments(source, error);
}

/* `spelling` is the fragment's name, readable or as the linker spells it. */
static char *unique_name(GHashTable *counts, const Input *input, const char *spelling)
{
    g_autofree char *own = spelling ? terminal_text(spelling) : NULL;
    g_autofree char *base = g_strjoin(":", input->stem, own, NULL);
    g_autofree char *variant =
        input->variant ? g_strconcat("@", input->variant->name, NULL) : g_strdup("");
    char *name = g_strconcat(base, variant, NULL);
    int repeats = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1;
    g_hash_table_insert(counts, g_strdup(name), GINT_TO_POINTER(repeats));
    if (repeats == 1)
        return name;
    do {
        g_free(name);
        name = g_strdup_printf("%s:%d%s", base, repeats++, variant);
    } while (g_hash_table_contains(counts, name));
    g_hash_table_insert(counts, g_strdup(name), GINT_TO_POINTER(1));
    return name;
}

static void explain_barren(Loader *loader, const Source *source, const GPtrArray *fragments)
{
    g_autofree char *place = place_text(source->path, 0);
    g_autofree char *function =
        fragments->len ? excerpt_text(((Fragment *)fragments->pdata[0])->source_name) : NULL;
    g_ptr_array_add(loader->barren,
                    function ? g_strdup_printf("%s: has no loop; select a function, such as %s, or "
                                               "mark a region with LLVM-MCA-BEGIN and LLVM-MCA-END",
                                               place, function)
                             : g_strdup_printf("%s: no instructions found to simulate", place));
}

/* Appends each fragment that is wanted, and to `names` its name and its symbol name. */
static void choose_fragments(Loader *loader, const Input *input, const Source *source,
                             const GPtrArray *fragments, GPtrArray *chosen, GPtrArray *names)
{
    if (loader->selection)
        selection_find_places(loader->selection, source, fragments, input->stem);
    if (loader->exclusion)
        selection_find_places(loader->exclusion, source, fragments, input->stem);
    bool has_any = false;
    for (guint i = 0; i < fragments->len; i++) {
        Fragment *fragment = fragments->pdata[i];
        g_autofree char *name =
            unique_name(loader->name_counts, input, fragment->takes_stem ? NULL : fragment->name);
        g_autofree char *symbol_name =
            unique_name(loader->symbol_counts, input,
                        fragment->symbol_name ? fragment->symbol_name : fragment->name);
        if (g_str_equal(name, symbol_name))
            g_clear_pointer(&symbol_name, g_free);
        KernelNames all = {input->stem, name, symbol_name};
        bool is_wanted = loader->selection
                             ? selection_picks(loader->selection, source, fragment, &all)
                             : !fragment->needs_selection;
        bool is_excluded =
            loader->exclusion && selection_picks(loader->exclusion, source, fragment, &all);
        has_any |= is_wanted;
        loader->has_excluded |= is_wanted && is_excluded;
        if (is_wanted && !is_excluded) {
            g_ptr_array_add(chosen, fragment);
            g_ptr_array_add(names, g_steal_pointer(&name));
            g_ptr_array_add(names, g_steal_pointer(&symbol_name));
        }
    }
    loader->has_excerpt |= listing_is_excerpt(source->listing);
    if (loader->selection ? !fragments->len && !listing_is_excerpt(source->listing) : !has_any)
        explain_barren(loader, source, fragments);
}

static bool add_kernels(Loader *loader, const Input *input, Source *source, GError **error)
{
    g_autoptr(GPtrArray) fragments = read_fragments(loader, input, source, error);
    if (!fragments)
        return false;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    choose_fragments(loader, input, source, fragments, chosen, names);

    /* A kernel that the user marked or selected must be runnable. One that was only found may be
     * skipped. */
    bool is_picked = loader->selection || (chosen->len && ((Fragment *)chosen->pdata[0])->marked);
    OnUnsupported policy =
        is_picked && !is_table(input->path) ? UNSUPPORTED_FAILS : UNSUPPORTED_SKIPS_FRAGMENT;
    g_autoptr(GPtrArray) kernels = lower_fragments(source, chosen, policy, error);
    if (kernels)
        count_work(source, fragments, chosen, kernels);
    for (guint i = 0; kernels && i < kernels->len; i++) {
        Kernel *kernel = kernels->pdata[i];
        if (kernel->count == 0)
            continue;
        kernel->name = g_steal_pointer(&names->pdata[2 * (size_t)i]);
        kernel->symbol_name = g_steal_pointer(&names->pdata[2 * (size_t)i + 1]);
        kernel->function = g_strdup(((Fragment *)chosen->pdata[i])->source_name);
        inspect_kernel(source, chosen->pdata[i], kernel, loader->options->may_alias);
        g_ptr_array_add(loader->kernels, g_steal_pointer(&kernels->pdata[i]));
    }
    return kernels != NULL;
}

static bool load_input(Loader *loader, Input input, GError **error)
{
    const LoadOptions *options = loader->options;
    Language language = language_of(input.path, input.bytes);
    bool has_variants = options->variant_count > 0 && language != LANGUAGE_NONE;
    g_autoptr(Notes) notes = notes_new(input.path);
    if (loader->selection)
        selection_enter_file(loader->selection, input.bytes, input.length);
    if (loader->exclusion)
        selection_enter_file(loader->exclusion, input.bytes, input.length);
    loader->has_variants |= has_variants;
    bool loaded = true;
    for (int i = 0; loaded && i < (has_variants ? options->variant_count : 1); i++) {
        g_auto(Source) source = {.target = loader->target,
                                 .path = input.path,
                                 .notes = notes,
                                 .bytes = input.bytes,
                                 .length = input.length,
                                 .is_selected_from = loader->selection || loader->exclusion,
                                 .language = language,
                                 .scratch = &loader->scratch};
        input.variant = has_variants ? &options->variants[i] : NULL;
        loaded = add_kernels(loader, &input, &source, error);
    }
    notes_append_to(notes, loader->warnings);
    return loaded;
}

static Loader loader_new(Target *target, const LoadOptions *options, GPtrArray *warnings)
{
    warn_about_target(target, warnings);
    return (Loader){
        .target = target,
        .options = options,
        .kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free),
        .warnings = warnings,
        .name_counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .symbol_counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .selection = selection_new(options->select, false),
        .exclusion = selection_new(options->exclude, true),
        .barren = g_ptr_array_new_with_free_func(g_free),
    };
}

static void loader_clear(Loader *loader)
{
    g_ptr_array_unref(loader->kernels);
    g_hash_table_unref(loader->name_counts);
    g_hash_table_unref(loader->symbol_counts);
    g_clear_pointer(&loader->exclusion, selection_free);
    g_clear_pointer(&loader->selection, selection_free);
    g_ptr_array_unref(loader->barren);
    scratch_clear(&loader->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static bool check_syntax(const char *syntax, GError **error)
{
    return !syntax || matches("(?i)^(att|intel)$", syntax) ||
           fail(error, ERROR_USAGE, "unknown syntax '%s'; use att or intel", syntax);
}

static bool add_recording(Loader *loader, const Input *input, GError **error)
{
    const HotLoopRequest hot = {loader->target,    loader->options,      loader->selection,
                                loader->exclusion, loader->kernels,      loader->warnings,
                                loader->barren,    &loader->has_excluded};
    if (loader->options->hot_share > 0)
        return load_hot_loops(&hot, input->path, input->stem, error);
    if (!loader->options->takes_recordings)
        return fail(error, ERROR_USAGE,
                    "%s is a recording, which this command does not take; 'mca-sweep init' makes a "
                    "study of it, and 'mca-sweep kernels' lists its hot loops",
                    input->path);
    g_autofree char *name = unique_name(loader->name_counts, input, NULL);
    bool is_wanted =
        !loader->selection || selection_picks_file(loader->selection, name, input->stem);
    bool is_excluded =
        loader->exclusion && selection_picks_file(loader->exclusion, name, input->stem);
    loader->has_excluded |= is_wanted && is_excluded;
    if (!is_wanted || is_excluded)
        return true;
    Kernel *kernel = load_recorded_kernel(loader->target, input->path, loader->options->windows,
                                          loader->warnings, error);
    if (!kernel)
        return false;
    kernel->name = g_steal_pointer(&name);
    g_ptr_array_add(loader->kernels, kernel);
    return true;
}

/* Reads the files that have no bytes yet. */
static bool load_inputs(Loader *loader, const Input *inputs, guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        Input input = inputs[i];
        if (!input.bytes && holds_recording(input.path)) {
            if (!add_recording(loader, &input, error))
                return false;
            continue;
        }
        size_t limit = (size_t)MAX_KERNEL_FILE_MIB << 20;
        g_autofree char *bytes =
            input.bytes ? NULL : read_file_bytes(input.path, limit, &input.length, error);
        input.bytes = input.bytes ? input.bytes : bytes;
        if (!input.bytes || !load_input(loader, input, error))
            return false;
    }
    return true;
}

static GPtrArray *finish(Loader *loader, GError **error)
{
    if (!loader->kernels->len && loader->barren->len && !loader->has_excluded) {
        fail(error, ERROR_USAGE, "%s", (char *)loader->barren->pdata[0]);
        return NULL;
    }
    const char *origin = loader->options->select_origin ? loader->options->select_origin : "select";
    if (loader->selection && !selection_check(loader->selection, origin, loader->warnings, error))
        return NULL;
    /* What is excluded from a large object file may not have been read at all. */
    origin = loader->options->exclude_origin ? loader->options->exclude_origin : "exclude";
    if (loader->exclusion && !loader->has_excerpt &&
        !selection_check(loader->exclusion, origin, loader->warnings, error))
        return NULL;
    if (loader->options->variant_count > 0 && !loader->has_variants)
        g_ptr_array_add(loader->warnings,
                        g_strdup("the variants change nothing, since no file is a source to "
                                 "compile; give the source in place of its assembly or object"));
    if (!loader->kernels->len && loader->has_excluded) {
        fail(error, ERROR_USAGE, "%s: every kernel is excluded; exclude fewer", origin);
        return NULL;
    }
    if (!loader->kernels->len) {
        fail(error, ERROR_USAGE, "no kernel is left to simulate on %s",
             target_machine(loader->target)->cpu);
        return NULL;
    }
    for (guint i = 0; i < loader->barren->len; i++)
        g_ptr_array_add(loader->warnings, g_steal_pointer(&loader->barren->pdata[i]));
    return g_ptr_array_ref(loader->kernels);
}

static GPtrArray *load_all(Target *target, const Input *inputs, guint count,
                           const LoadOptions *options, GPtrArray *warnings, GError **error)
{
    if (!check_syntax(options->syntax, error))
        return NULL;
    g_auto(Loader) loader = loader_new(target, options, warnings);
    guint warning_count = warnings->len;
    g_autoptr(GError) problem = NULL;
    load_inputs(&loader, inputs, count, &problem);
    while ((loader.selection && selection_settle_lists(loader.selection)) ||
           (loader.exclusion && selection_settle_lists(loader.exclusion))) {
        g_clear_error(&problem);
        g_ptr_array_set_size(warnings, (gint)warning_count);
        g_ptr_array_set_size(loader.kernels, 0);
        g_ptr_array_set_size(loader.barren, 0);
        g_hash_table_remove_all(loader.name_counts);
        g_hash_table_remove_all(loader.symbol_counts);
        load_inputs(&loader, inputs, count, &problem);
    }
    if (!problem)
        return finish(&loader, error);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

static GPtrArray *without_repeats(const char *const *paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *unique = g_ptr_array_new();
    for (; *paths; paths++)
        if (g_hash_table_add(seen, g_canonicalize_filename(*paths, NULL)))
            g_ptr_array_add(unique, (void *)*paths);
    g_ptr_array_add(unique, NULL);
    return unique;
}

GPtrArray *load_kernels(Target *target, const char *const *paths, const LoadOptions *options,
                        GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) unique = without_repeats(paths);
    g_auto(GStrv) stems = distinct_stems((const char *const *)unique->pdata);
    guint count = g_strv_length(stems);
    g_autofree Input *inputs = g_new(Input, count);
    for (guint i = 0; i < count; i++) {
        const char *path = unique->pdata[i];
        const char *text = options->texts ? g_hash_table_lookup(options->texts, path) : NULL;
        inputs[i] = (Input){
            .path = path, .stem = stems[i], .bytes = text, .length = text ? strlen(text) : 0};
    }
    return load_all(target, inputs, count, options, warnings, error);
}

GPtrArray *load_kernels_from_text(Target *target, const char *path, const char *text, size_t length,
                                  const LoadOptions *options, GPtrArray *warnings, GError **error)
{
    g_auto(GStrv) stems = distinct_stems((const char *const[]){path, NULL});
    g_autoptr(GString) ended = g_string_new_len(text, (gssize)length);
    Input input = {path, stems[0], ended->str, length, NULL};
    return load_all(target, &input, 1, options, warnings, error);
}

static char *triple_of_files(const char *const *paths)
{
    char *triple = NULL;
    for (; *paths && !triple; paths++) {
        /* Opening a pipe here would take its text from the reader that comes later. */
        g_autoptr(GMappedFile) file = g_file_test(*paths, G_FILE_TEST_IS_REGULAR)
                                          ? g_mapped_file_new(*paths, false, NULL)
                                          : NULL;
        const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
        if (bytes && is_binary(bytes, g_mapped_file_get_length(file)))
            triple = object_triple(bytes, g_mapped_file_get_length(file));
    }
    return triple;
}

Target *target_for_files(TargetOptions options, const char *const *paths, GError **error)
{
    g_autofree char *own = options.triple ? NULL : triple_of_files(paths);
    options.triple = own ? own : options.triple;
    return target_open(&options, error);
}
