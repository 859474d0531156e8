#include "kernel/hot_loops.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernel/addresses.h"
#include "kernel/hot_paths.h"
#include "kernel/recorded.h"
#include "kernel/recorded_code.h"
#include "kernel/recorded_names.h"
#include "kernel/work/workload.h"

/* A flat profile has no end of paths, and each would be simulated at every point. */
enum { MOST_HOT_LOOPS = 1000, LEAST_TRIPS = 2, NAMED_SKIPS = 3 };
static const double LEAST_SHARE = 1e-4;

typedef struct {
    const HotLoopRequest *request;
    const char *stem;
    Recording *recording;
    Notes *notes;
    GStrv function_names;
    GHashTable *path_counts; /* by the name of a loop */
    double executed;
    int skipped;
} Harvest;

static void harvest_clear(Harvest *harvest)
{
    g_clear_pointer(&harvest->recording, recording_free);
    notes_free(harvest->notes);
    g_strfreev(harvest->function_names);
    g_hash_table_unref(harvest->path_counts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Harvest, harvest_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fragment, fragment_free)

GHashTable *hot_loop_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* The hottest path of a loop has the loop's name, and the others are numbered from 2. */
static Fragment *name_path(Harvest *harvest, uint64_t address)
{
    const Recording *recording = harvest->recording;
    char *loop = recorded_place_name(recording, harvest->function_names, address);
    char *as_linked = recorded_place_name(recording, NULL, address);
    const int number = GPOINTER_TO_INT(g_hash_table_lookup(harvest->path_counts, loop)) + 1;
    g_hash_table_insert(harvest->path_counts, g_strdup(loop), GINT_TO_POINTER(number));
    g_autofree char *suffix = number > 1 ? g_strdup_printf(":%d", number) : NULL;

    Fragment *fragment = fragment_new(g_strconcat(loop, suffix, NULL),
                                      g_strdup_printf("hot loop 0x%" PRIx64, address));
    fragment->is_recorded = true;
    if (!g_str_equal(loop, as_linked))
        fragment->symbol_name = g_strconcat(as_linked, suffix, NULL);
    g_ptr_array_add(fragment->labels, g_strjoin(":", harvest->stem, loop, NULL));
    g_ptr_array_add(fragment->labels, loop);
    g_ptr_array_add(fragment->labels, as_linked);
    const RecordedSymbol *symbol = recording_symbol_at(recording, address);
    if (symbol) {
        fragment->function = fragment->owner = symbol->name;
        fragment->source_name = g_strdup(harvest->function_names[symbol - recording->symbols]);
    }
    return fragment;
}

/* Returns false if some of it does not decode. The label makes the layout heed the addresses, and
 * of a code with a prefix that comes out as a statement, the last statement counts. */
static bool add_block(const Source *source, const CodeBlock *block, Fragment *fragment)
{
    listing_add_function(source->listing, "", 0, 0);
    bool decodes = true;
    for (uint32_t i = 0, offset = 0; i < block->count; offset += block->lengths[i++]) {
        const uint8_t *bytes =
            bytes_to_time(source->target, block->code + offset, block->lengths[i]);
        if (listing_add_code(source->listing, bytes, block->lengths[i], block->address + offset, 0))
            fragment_add(fragment, listing_count(source->listing) - 1);
        else
            decodes = false;
    }
    return decodes;
}

/* The vector state at the top is that which the trip before has left. A call that the path follows
 * does not stand for its callee. */
static void set_path_instruments(const Source *source, Fragment *fragment)
{
    Step *steps = (Step *)fragment->steps->data;
    const guint count = fragment->steps->len;
    Instruments state = {0};
    for (guint i = 0; i < 2 * count; i++) {
        Step *step = &steps[i % count];
        listing_update_instruments(source->listing, step->index, &state, NULL);
        step->instruments = state;
        const Statement *own = statement_at(source, step->index);
        if (own->is_call &&
            statement_at(source, steps[(i + 1) % count].index)->address != own->address + own->size)
            step->instruments.values[INSTRUMENT_LATENCY] = g_intern_static_string("1");
    }
}

/* The code alone does not show that an indirect jump leads back. */
static void close_loop(Kernel *kernel)
{
    g_autofree char *layout = kernel->layout;
    kernel->layout = g_strconcat("loop", strchr(layout, ' '), NULL);
    kernel->is_loop = true;
}

/* The kernel is empty if it is skipped. */
static Kernel *lower_path(Harvest *harvest, const Source *source, const HotPath *path,
                          Fragment *fragment, GError **error)
{
    bool decodes = true;
    for (uint32_t b = 0; b < path->block_count; b++)
        decodes &= add_block(source, &harvest->recording->blocks[path->blocks[b]], fragment);
    set_path_instruments(source, fragment);
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    g_autoptr(Kernel) kernel = listing_lower(source->listing, (const Step *)fragment->steps->data,
                                             (int)fragment->steps->len, unsupported, error);
    if (!kernel)
        return NULL;
    if (harvest->request->options->only_lists || (decodes && !unsupported->len))
        return g_steal_pointer(&kernel);
    if (++harvest->skipped > NAMED_SKIPS)
        return g_new0(Kernel, 1);
    g_autofree char *text =
        decodes ? listing_print(source->listing, g_array_index(unsupported, int, 0)) : NULL;
    if (text)
        text[strcspn(text, " \t\n")] = '\0';
    note(source->notes, 0, "%s skipped: the model of %s lacks %s", fragment->name,
         target_machine(source->target)->cpu, text ? text : "the extension of some instructions");
    return g_new0(Kernel, 1);
}

static bool picks(Selection *selection, const Source *source, Fragment *fragment,
                  const KernelNames *names)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, fragment);
    selection_enter_file(selection, "", 0);
    selection_find_places(selection, source, alone, names->stem);
    return selection_picks(selection, source, fragment, names);
}

static bool is_wanted(const Harvest *harvest, const Source *source, Fragment *fragment,
                      const Kernel *kernel)
{
    const HotLoopRequest *request = harvest->request;
    const KernelNames names = {harvest->stem, kernel->name, kernel->symbol_name};
    const bool is_selected =
        !request->selection || picks(request->selection, source, fragment, &names);
    const bool is_excluded =
        request->exclusion && picks(request->exclusion, source, fragment, &names);
    *request->has_excluded |= is_selected && is_excluded;
    return is_selected && !is_excluded;
}

/* Adds to `covered` unless the model lacks some of the path, even if it is not selected. */
static bool add_path(Harvest *harvest, const HotPath *path, int64_t *covered, GError **error)
{
    const HotLoopRequest *request = harvest->request;
    const Recording *recording = harvest->recording;
    g_auto(Source) source = {request->target, recording->path, harvest->notes,
                             .listing = listing_new(request->target, recording->path),
                             .form = FORM_DISASSEMBLY};
    const uint64_t address = recording->blocks[path->blocks[0]].address;
    g_autoptr(Fragment) fragment = name_path(harvest, address);
    g_autoptr(Kernel) kernel = lower_path(harvest, &source, path, fragment, error);
    if (!kernel || !kernel->count)
        return kernel != NULL;
    *covered += path_instructions(path);
    kernel->name = g_strjoin(":", harvest->stem, fragment->name, NULL);
    if (fragment->symbol_name)
        kernel->symbol_name = g_strjoin(":", harvest->stem, fragment->symbol_name, NULL);
    if (!is_wanted(harvest, &source, fragment, kernel))
        return true;

    kernel->function = g_strdup(fragment->source_name);
    kernel->origin = g_strdup(fragment->origin);
    close_loop(kernel);
    analyze_addresses(kernel);
    count_work_alone(request->target, kernel);
    if (!request->options->only_lists)
        inspect_kernel(&source, fragment, kernel, request->options->may_alias);
    const HotLoop loop = {address, (int)path->length, path->trips,
                          .share = (double)path_instructions(path) / harvest->executed};
    g_hash_table_insert(request->options->hot_loops, g_strdup(kernel->name),
                        g_memdup2(&loop, sizeof loop));
    g_ptr_array_add(request->kernels, g_steal_pointer(&kernel));
    return true;
}

static void weigh_kernels(const HotLoopRequest *request, guint first)
{
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    double total = 0;
    for (guint k = first; k < request->kernels->len; k++) {
        const Kernel *kernel = request->kernels->pdata[k];
        HotLoop *loop = g_hash_table_lookup(request->options->hot_loops, kernel->name);
        g_ptr_array_add(loops, loop);
        total += loop->share;
    }
    for (guint i = 0; i < loops->len; i++)
        ((HotLoop *)loops->pdata[i])->weight = ((HotLoop *)loops->pdata[i])->share / total;
}

static void tell_of_shortfall(const Harvest *harvest, int64_t covered)
{
    const HotLoopRequest *request = harvest->request;
    g_autofree char *file = terminal_text(harvest->recording->path);
    if (!covered) {
        g_ptr_array_add(request->barren,
                        g_strdup_printf("%s: has no hot loop%s; a study "
                                        "without hot_loops runs the recording itself",
                                        file, harvest->skipped ? " that this CPU can run" : ""));
        return;
    }
    note(harvest->notes, 0,
         "its hot loops cover only %.1f%% of its instructions, and not %g%%; the rest ran outside "
         "loops, or on rare or skipped paths",
         floor(1000 * (double)covered / harvest->executed) / 10, 100 * request->options->hot_share);
}

bool load_hot_loops(const HotLoopRequest *request, const char *path, const char *stem,
                    GError **error)
{
    g_auto(Harvest)
        harvest = {request, stem, recording_open(path, error), notes_new(path),
                   .path_counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    const Recording *recording = harvest.recording;
    if (!recording || !check_recorded_arch(recording, target_machine(request->target), error))
        return false;
    g_autoptr(GPtrArray) paths = find_hot_paths(recording, error);
    if (!paths)
        return false;
    harvest.function_names = recorded_function_names(recording);
    harvest.executed = (double)executed_instructions(recording);

    const double wanted = request->options->hot_share * harvest.executed;
    const guint first = request->kernels->len;
    int64_t covered = 0;
    for (guint i = 0, tried = 0;
         i < paths->len && tried < MOST_HOT_LOOPS && (double)covered < wanted; i++) {
        const HotPath *hot = paths->pdata[i];
        if (hot->trips < LEAST_TRIPS ||
            (double)path_instructions(hot) < LEAST_SHARE * harvest.executed)
            continue;
        tried++;
        if (!add_path(&harvest, hot, &covered, error))
            return false;
    }
    weigh_kernels(request, first);
    if (harvest.skipped > NAMED_SKIPS)
        note(harvest.notes, 0, "%d more of its paths are skipped likewise",
             harvest.skipped - NAMED_SKIPS);
    if ((double)covered < wanted)
        tell_of_shortfall(&harvest, covered);
    for (uint32_t n = 0; n < recording->note_count; n++)
        note(harvest.notes, 0, "%s", recording->notes[n]);
    notes_append_to(harvest.notes, request->warnings);
    return true;
}

const char *cpu_to_read_recording(const char *path, GError **error)
{
    g_autoptr(Recording) recording = recording_open(path, error);
    if (!recording)
        return NULL;
    return g_str_equal(recording->arch, "x86_64")    ? "znver4"
           : g_str_equal(recording->arch, "aarch64") ? "neoverse-v2"
                                                     : "sifive-p670";
}
