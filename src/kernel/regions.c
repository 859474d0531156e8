#include "kernel/regions.h"

#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

static GPtrArray *cut_regions(const Source *source, MarkerRules rules, GError **error)
{
    bool has_markers = false;
    g_autoptr(GPtrArray) fragments = find_regions(source, rules, &has_markers, error);
    if (fragments && !has_markers)
        g_ptr_array_add(fragments, whole_source(source));
    return fragments && set_instruments(source, fragments, true, error)
               ? g_steal_pointer(&fragments)
               : NULL;
}

static bool has_errors(const Source *source)
{
    for (int i = 0; i < listing_count(source->listing); i++)
        if (statement_at(source, i)->kind == STATEMENT_ERROR)
            return true;
    return false;
}

/* NULL where llvm-mca refuses the text. */
static GPtrArray *read_like_llvm_mca(Source *source, const char *text, size_t length,
                                     const RegionOptions *options)
{
    ParseOptions how = {.masm_integers = true};
    source->listing = listing_parse(source->target, source->path, text, length, &how, NULL);
    if (!source->listing || (has_errors(source) && !options->skips_parse_failures))
        return NULL;
    for (int i = 0; i < listing_count(source->listing); i++) {
        const Statement *refused = statement_at(source, i);
        if (refused->kind == STATEMENT_ERROR)
            note(source->notes, refused->line, "%s; skipped", refused->text);
    }
    if (looks_like_intel(source->target, text))
        note(source->notes, 0,
             "this looks like Intel syntax but is read as AT&T, where a register without %% is an "
             "address; start it with .intel_syntax noprefix");
    return cut_regions(source, MARKERS_STRICT, NULL);
}

static void note_dropped_encodings(const Source *source, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (!strstr(text, ".inst"))
        return;
    for (int number = 1; next_line(&text, line); number++)
        if (matches("^\\s*([\\w.$]+:\\s*)*\\.inst\\b", line->str))
            note(source->notes, number,
                 "an instruction given as .inst is left out, as in llvm-mca; a sweep decodes it");
}

/* Where a sweep would cut the file in another way. */
static void note_other_readings(const Source *source, const GPtrArray *fragments)
{
    g_autoptr(Notes) ignored = notes_new(source->path);
    Source quiet = *source;
    quiet.notes = ignored;
    bool has_markers = false;
    g_autoptr(GPtrArray) regions = find_regions(&quiet, MARKERS_ALL, &has_markers, NULL);
    if (!fragments->len || ((Fragment *)fragments->pdata[0])->marked)
        return;
    if (has_markers)
        note(source->notes, 0,
             "its markers are ignored, as in llvm-mca, which reads only LLVM-MCA-BEGIN after one "
             "comment sign; a sweep reads them");
    else if (is_whole_program(source))
        note(
            source->notes, 0,
            "whole functions are simulated as one loop body, as in llvm-mca; mark a region, or let "
            "a sweep find the loops (see `mca-sweep kernels`)");
}

static void region_free(void *region)
{
    kernel_free(((Region *)region)->kernel);
    kernel_free(((Region *)region)->listed);
    g_free(region);
}

/* In llvm-mca's instruction info the vector states keep their places when instructions are skipped,
 * and a skipped one's place has none. NULL if nothing was skipped. */
static Kernel *lower_as_listed(const Source *source, const GArray *all, const GArray *kept)
{
    if (all->len == kept->len)
        return NULL;
    g_autofree Step *steps = g_memdup2(kept->data, kept->len * sizeof(Step));
    for (guint place = 0, next = 0; place < kept->len; place++) {
        const Step *former = &g_array_index(all, Step, place);
        bool was_kept = former->index == steps[next].index;
        steps[place].instruments = was_kept ? former->instruments : (Instruments){0};
        next += was_kept;
    }
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    g_autoptr(Kernel) listed =
        listing_lower(source->listing, steps, (int)kept->len, unsupported, NULL);
    return unsupported->len ? NULL : g_steal_pointer(&listed);
}

static GPtrArray *lower_regions(const Source *source, GPtrArray *fragments,
                                const RegionOptions *options, GError **error)
{
    OnUnsupported policy =
        options->skips_unscheduled ? UNSUPPORTED_SKIPS_INSTRUCTION : UNSUPPORTED_FAILS;
    g_autoptr(GPtrArray) all_steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < fragments->len; i++)
        g_ptr_array_add(all_steps, g_array_copy(((Fragment *)fragments->pdata[i])->steps));
    g_autoptr(GPtrArray) kernels = lower_fragments(source, fragments, policy, error);
    if (!kernels)
        return NULL;
    g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func(region_free);
    for (guint i = 0; i < kernels->len; i++) {
        const Fragment *fragment = fragments->pdata[i];
        if (!((Kernel *)kernels->pdata[i])->count)
            continue;
        Region *region = g_new(Region, 1);
        *region = (Region){.kernel = g_steal_pointer(&kernels->pdata[i]),
                           .listed = lower_as_listed(source, all_steps->pdata[i], fragment->steps),
                           .marked = fragment->marked};
        region->kernel->name = g_strdup(fragment->name ? fragment->name : "");
        inspect_kernel(source, fragment, region->kernel, options->may_alias);
        g_ptr_array_add(regions, region);
    }
    if (regions->len)
        return g_steal_pointer(&regions);
    g_autofree char *place = place_text(source->path, 0);
    fail(error, ERROR_USAGE, "%s: no assembly instructions found", place);
    return NULL;
}

GPtrArray *load_regions(Target *target, const char *path, const RegionOptions *options,
                        GPtrArray *warnings, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    size_t length = 0;
    g_autofree char *bytes = read_file_bytes(is_stdin ? "/dev/stdin" : path,
                                             (size_t)MAX_KERNEL_FILE_MIB << 20, &length, error);
    if (!bytes || !refuse_foreign_file(path, bytes, length, error))
        return NULL;
    g_auto(Source) source = {.target = target, .path = is_stdin ? "<stdin>" : path};
    g_autoptr(Notes) exact_notes = notes_new(source.path);
    g_autoptr(Notes) tolerant_notes = notes_new(source.path);
    g_autoptr(GPtrArray) fragments = NULL;

    source.notes = exact_notes;
    if (!is_binary(bytes, length))
        fragments = read_like_llvm_mca(&source, bytes, length, options);
    if (!fragments) {
        source_clear(&source);
        source.notes = tolerant_notes;
        if (read_source(&source, bytes, length, &(ReadOptions){.like_llvm_mca = true}, error))
            fragments = cut_regions(&source, MARKERS_TOLERANT, error);
    }
    if (!fragments)
        return NULL;
    note_dropped_encodings(&source, bytes);
    if (language_of(path, bytes) == LANGUAGE_PREPROCESSED)
        note(source.notes, 0,
             "its directives of C count as comments, as in llvm-mca, so every arm of an #if is "
             "simulated; a sweep preprocesses it");
    note_other_readings(&source, fragments);
    GPtrArray *regions = lower_regions(&source, fragments, options, error);
    warn_about_target(target, warnings);
    notes_append_to(source.notes, warnings);
    return regions;
}
