#include "kernel/load.h"

#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

typedef struct {
    Target *target;
    const LoadOptions *options;
    GPtrArray *kernels;
    GPtrArray *warnings;
    GHashTable *name_counts;
    GHashTable *used_patterns;
    GPtrArray *selectable; /* names to suggest for a pattern that matches nothing */
    GPtrArray *barren;     /* why each file that gave no kernel gave none */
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

static bool has_selection(const LoadOptions *options)
{
    return options->select && options->select[0];
}

static GPtrArray *read_pieces(const Loader *loader, const Input *input, Source *source,
                              GError **error)
{
    ReadOptions how = {.syntax = loader->options->syntax};
    if (is_table(input->path)) {
        g_autofree char *text = text_from_bytes(input->bytes, input->length, input->path, error);
        return text ? read_hex_blocks(source, text, error) : NULL;
    }
    if (needs_compiler(input->path, input->bytes)) {
        g_autofree char *assembly = compile_source(source, loader->options, input->variant, error);
        how.syntax = g_str_has_suffix(input->path, ".S") ? how.syntax : "att";
        if (!assembly || !read_assembly(source, assembly, &how, error))
            return NULL;
    } else if (!read_source(source, input->bytes, input->length, &how, error)) {
        return NULL;
    }
    return find_pieces(source, error);
}

static char *unique_name(Loader *loader, const Input *input, const Piece *piece)
{
    g_autofree char *own = piece->name ? terminal_text(piece->name) : NULL;
    g_autofree char *base = g_strjoin(":", input->stem, own, NULL);
    g_autofree char *variant =
        input->variant ? g_strconcat("@", input->variant->name, NULL) : g_strdup("");
    char *name = g_strconcat(base, variant, NULL);
    int repeats = GPOINTER_TO_INT(g_hash_table_lookup(loader->name_counts, name)) + 1;
    g_hash_table_insert(loader->name_counts, g_strdup(name), GINT_TO_POINTER(repeats));
    if (repeats == 1)
        return name;
    do {
        g_free(name);
        name = g_strdup_printf("%s:%d%s", base, repeats++, variant);
    } while (g_hash_table_contains(loader->name_counts, name));
    g_hash_table_insert(loader->name_counts, g_strdup(name), GINT_TO_POINTER(1));
    return name;
}

static bool is_selected(Loader *loader, const Input *input, const Piece *piece, const char *name)
{
    if (!has_selection(loader->options))
        return !piece->needs_selection;
    g_ptr_array_add(loader->selectable, g_strdup(piece->function ? piece->function : name));
    bool selected = false;
    for (const char *const *pattern = loader->options->select; *pattern; pattern++) {
        if (piece_matches(piece, input->stem, name, *pattern)) {
            g_hash_table_add(loader->used_patterns, (void *)*pattern);
            selected = true;
        }
    }
    return selected;
}

static void explain_barren(Loader *loader, const Source *source, const GPtrArray *pieces)
{
    g_autofree char *place = place_text(source->path, 0);
    g_autofree char *function =
        pieces->len ? excerpt_text(((Piece *)pieces->pdata[0])->function) : NULL;
    g_ptr_array_add(loader->barren,
                    function ? g_strdup_printf("%s: has no loop; select a function, such as %s, or "
                                               "mark a region with LLVM-MCA-BEGIN and LLVM-MCA-END",
                                               place, function)
                             : g_strdup_printf("%s: no instructions found to simulate", place));
}

static bool add_kernels(Loader *loader, const Input *input, Source *source, GError **error)
{
    g_autoptr(GPtrArray) pieces = read_pieces(loader, input, source, error);
    if (!pieces)
        return false;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = pieces->pdata[i];
        g_autofree char *name = unique_name(loader, input, piece);
        if (is_selected(loader, input, piece, name)) {
            g_ptr_array_add(chosen, piece);
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    if (!pieces->len || (!chosen->len && !has_selection(loader->options)))
        explain_barren(loader, source, pieces);

    /* What the user marked or picked must run. Of what was merely found, the rest can. */
    bool is_picked =
        has_selection(loader->options) || (chosen->len && ((Piece *)chosen->pdata[0])->marked);
    OnUnsupported policy =
        is_picked && !is_table(input->path) ? UNSUPPORTED_FAILS : UNSUPPORTED_SKIPS_PIECE;
    g_autoptr(GPtrArray) kernels = lower_pieces(source, chosen, policy, error);
    for (guint i = 0; kernels && i < kernels->len; i++) {
        Kernel *kernel = kernels->pdata[i];
        if (kernel->count == 0)
            continue;
        kernel->name = g_steal_pointer(&names->pdata[i]);
        inspect_kernel(source, chosen->pdata[i], kernel, loader->options->may_alias);
        g_ptr_array_add(loader->kernels, g_steal_pointer(&kernels->pdata[i]));
    }
    return kernels != NULL;
}

static bool load_input(Loader *loader, Input input, GError **error)
{
    const LoadOptions *options = loader->options;
    bool has_variants = options->variant_count > 0 && needs_compiler(input.path, input.bytes);
    g_autoptr(Notes) notes = notes_new(input.path);
    bool loaded = true;
    for (int i = 0; loaded && i < (has_variants ? options->variant_count : 1); i++) {
        g_auto(Source) source = {.target = loader->target, .path = input.path, .notes = notes};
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
        .used_patterns = g_hash_table_new(g_str_hash, g_str_equal),
        .selectable = g_ptr_array_new_with_free_func(g_free),
        .barren = g_ptr_array_new_with_free_func(g_free),
    };
}

static void loader_clear(Loader *loader)
{
    g_ptr_array_unref(loader->kernels);
    g_hash_table_unref(loader->name_counts);
    g_hash_table_unref(loader->used_patterns);
    g_ptr_array_unref(loader->selectable);
    g_ptr_array_unref(loader->barren);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static bool check_syntax(const char *syntax, GError **error)
{
    return !syntax || matches("(?i)^(att|intel)$", syntax) ||
           fail(error, ERROR_USAGE, "unknown syntax '%s'; use att or intel", syntax);
}

static bool check_selection(const Loader *loader, GError **error)
{
    for (const char *const *pattern = loader->options->select; pattern && *pattern; pattern++) {
        if (g_hash_table_contains(loader->used_patterns, *pattern))
            continue;
        g_autofree char *shown = excerpt_text(*pattern);
        g_autofree char *advice =
            spelling_advice(*pattern, (const char *const *)loader->selectable->pdata,
                            loader->selectable->len, "`mca-sweep kernels` lists what there is");
        return fail(error, ERROR_USAGE, "%s: '%s' matches no function, label or kernel; %s",
                    loader->options->select_origin ? loader->options->select_origin : "select",
                    shown, advice);
    }
    return true;
}

static GPtrArray *finish(Loader *loader, GError **error)
{
    if (!loader->kernels->len && loader->barren->len) {
        fail(error, ERROR_USAGE, "%s", (char *)loader->barren->pdata[0]);
        return NULL;
    }
    if (!check_selection(loader, error))
        return NULL;
    if (!loader->kernels->len) {
        fail(error, ERROR_USAGE, "no kernel is left to simulate on %s",
             target_machine(loader->target)->cpu);
        return NULL;
    }
    for (guint i = 0; i < loader->barren->len; i++)
        g_ptr_array_add(loader->warnings, g_steal_pointer(&loader->barren->pdata[i]));
    return g_ptr_array_ref(loader->kernels);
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
    if (!check_syntax(options->syntax, error))
        return NULL;
    g_auto(Loader) loader = loader_new(target, options, warnings);
    g_autoptr(GPtrArray) unique = without_repeats(paths);
    g_auto(GStrv) stems = distinct_stems((const char *const *)unique->pdata);
    for (guint i = 0; stems[i]; i++) {
        Input input = {.path = unique->pdata[i], .stem = stems[i]};
        g_autofree char *bytes =
            read_file_bytes(input.path, (size_t)MAX_KERNEL_FILE_MIB << 20, &input.length, error);
        input.bytes = bytes;
        if (!bytes || !load_input(&loader, input, error))
            return NULL;
    }
    return finish(&loader, error);
}

GPtrArray *load_kernels_from_text(Target *target, const char *path, const char *text, size_t length,
                                  const LoadOptions *options, GPtrArray *warnings, GError **error)
{
    if (!check_syntax(options->syntax, error))
        return NULL;
    g_auto(Loader) loader = loader_new(target, options, warnings);
    g_auto(GStrv) stems = distinct_stems((const char *const[]){path, NULL});
    g_autoptr(GString) ended = g_string_new_len(text, (gssize)length);
    Input input = {path, stems[0], ended->str, length, NULL};
    return load_input(&loader, input, error) ? finish(&loader, error) : NULL;
}

char *triple_of_files(const char *const *paths)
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
