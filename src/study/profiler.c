#include "study/profiler.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernel/hot_paths.h"
#include "kernel/recorded_names.h"
#include "model/port_rules.h"
#include "replay/run.h"
#include "support/text.h"
#include "llvm/listing.h"

/* An instruction that misses more rarely than this owes its cycles to something else. */
static const double NOTABLE_RATE = 0.001;

/* What the sites at one address add up to. */
typedef struct {
    ProfileRow row;
    const uint8_t *code;
    uint8_t length;
    bool loads;
} Spot;

typedef struct {
    const Kernel *kernel;
    const Recording *recording;
    SiteProfile sites;
    GStrv function_names;
    double *runs;       /* by block */
    ProfileRow *blocks; /* likewise */
    GHashTable *spots;  /* by address */
} Ledger;

static void ledger_clear(Ledger *ledger)
{
    g_free(ledger->sites.events);
    g_free(ledger->sites.cycles);
    g_strfreev(ledger->function_names);
    g_free(ledger->runs);
    g_free(ledger->blocks);
    g_hash_table_unref(ledger->spots);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

static void row_clear(void *pointer)
{
    ProfileRow *row = pointer;
    g_free(row->name);
    g_free(row->function);
    g_free(row->text);
}

static void add_costs(ProfileRow *sum, const ProfileRow *part, double times)
{
    sum->instructions += times * part->instructions;
    sum->cycles += times * part->cycles;
    sum->mispredicts += times * part->mispredicts;
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        sum->misses[level] += times * part->misses[level];
}

static Spot *spot_at(Ledger *ledger, uint64_t address)
{
    Spot *spot = g_hash_table_lookup(ledger->spots, &address);
    if (!spot) {
        spot = g_new0(Spot, 1);
        spot->row.address = address;
        g_hash_table_insert(ledger->spots, &spot->row.address, spot);
    }
    return spot;
}

/* Returns the spots in the order in which they first appear. */
static GPtrArray *merge_sites(Ledger *ledger)
{
    const Recording *recording = ledger->recording;
    const Program *program = ledger->kernel->program;
    for (uint32_t s = 0; s < recording->step_count; s++)
        ledger->runs[recording->steps[s].block] += (double)recording->steps[s].runs;
    GPtrArray *spots = g_ptr_array_new();
    for (uint32_t b = 0; b < recording->block_count; b++) {
        const CodeBlock *block = &recording->blocks[b];
        for (uint32_t i = 0, offset = 0; i < block->count; offset += block->lengths[i++]) {
            const uint32_t site = program->first_sites[b] + i;
            const SiteEvents *events = &ledger->sites.events[site];
            ProfileRow own = {.instructions = ledger->runs[b],
                              .cycles = ledger->sites.cycles[site],
                              .mispredicts = (double)events->mispredicts};
            for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
                own.misses[level] = (double)events->misses[level];
            Spot *spot = spot_at(ledger, block->address + offset);
            if (!spot->code)
                g_ptr_array_add(spots, spot);
            spot->code = block->code + offset;
            spot->length = block->lengths[i];
            spot->loads |= ledger->kernel->instructions[program->instructions[site]].may_load;
            add_costs(&spot->row, &own, 1);
            add_costs(&ledger->blocks[b], &own, 1);
        }
    }
    return spots;
}

/* The row of this name, which is made if it is new. Takes the name. `ends` has 1 + each index. */
static ProfileRow *row_named(const Ledger *ledger, GArray *rows, GHashTable *ends, char *name,
                             uint64_t address)
{
    guint end = GPOINTER_TO_UINT(g_hash_table_lookup(ends, name));
    if (end) {
        g_free(name);
        return &g_array_index(rows, ProfileRow, end - 1);
    }
    const RecordedSymbol *symbol = recording_symbol_at(ledger->recording, address);
    ProfileRow row = {name, .address = address};
    if (symbol) {
        row.function = g_strdup(ledger->function_names[symbol - ledger->recording->symbols]);
        row.module = symbol->module;
    }
    end = g_array_append_val(rows, row)->len;
    g_hash_table_insert(ends, name, GUINT_TO_POINTER(end));
    return &g_array_index(rows, ProfileRow, end - 1);
}

static ProfileRow *row_of_place(const Ledger *ledger, GArray *rows, GHashTable *ends,
                                uint64_t address)
{
    return row_named(ledger, rows, ends,
                     recorded_place_name(ledger->recording, ledger->function_names, address),
                     address);
}

static void sum_functions(const Ledger *ledger, const GPtrArray *spots, GArray *rows)
{
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < spots->len; i++) {
        const ProfileRow *own = &((const Spot *)spots->pdata[i])->row;
        const RecordedSymbol *symbol = recording_symbol_at(ledger->recording, own->address);
        char *name = g_strdup(symbol ? ledger->function_names[symbol - ledger->recording->symbols]
                                     : "(no symbol)");
        add_costs(row_named(ledger, rows, ends, name, symbol ? symbol->address : own->address), own,
                  1);
    }
}

/* A block's costs are shared among the paths through it by how often each took it. */
static bool sum_loops(const Ledger *ledger, GArray *rows, GError **error)
{
    g_autoptr(GPtrArray) paths = find_hot_paths(ledger->recording, error);
    if (!paths)
        return false;
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        const HotPath *path = paths->pdata[i];
        ProfileRow *row =
            row_of_place(ledger, rows, ends, ledger->recording->blocks[path->blocks[0]].address);
        row->trips += (double)path->trips;
        for (uint32_t b = 0; b < path->block_count; b++)
            add_costs(row, &ledger->blocks[path->blocks[b]],
                      (double)path->trips / fmax(ledger->runs[path->blocks[b]], 1));
    }
    for (guint i = 0; i < rows->len; i++) {
        ProfileRow *row = &g_array_index(rows, ProfileRow, i);
        row->instructions = round(row->instructions);
    }
    return true;
}

static void list_culprits(const Ledger *ledger, const GPtrArray *spots, ProfileTable table,
                          GArray *rows)
{
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < spots->len; i++) {
        const Spot *spot = spots->pdata[i];
        const double mishaps = table == BY_BRANCH ? spot->row.mispredicts
                               : spot->loads      ? spot->row.misses[CACHE_L1D]
                                                  : 0;
        if (mishaps > NOTABLE_RATE * spot->row.instructions)
            add_costs(row_of_place(ledger, rows, ends, spot->row.address), &spot->row, 1);
    }
}

static int by_cycles(const void *one, const void *other)
{
    const ProfileRow *a = one, *b = other;
    const double more =
        b->cycles != a->cycles ? b->cycles - a->cycles : b->instructions - a->instructions;
    return more != 0 ? (more > 0) - (more < 0) : strcmp(a->name, b->name);
}

/* LLVM prints a branch with its distance, for which the address is put. */
static char *disassemble(Target *target, const Recording *recording, const Spot *spot)
{
    g_autoptr(Listing) listing = listing_new(target, recording->path);
    if (!listing_add_code(listing, spot->code, spot->length, spot->row.address, 0))
        return g_strdup("(undecodable bytes)");
    const int last = listing_count(listing) - 1;
    g_autofree char *printed = g_strdelimit(listing_print(listing, last), "\t\n", ' ');
    const Statement *statement = &listing_statements(listing)[last];
    const char *operand = strrchr(printed, ' ');
    if (!statement->has_target_address || !operand)
        return one_line_text(printed);
    return g_strdup_printf("%.*s 0x%" PRIx64, (int)(operand - printed), printed,
                           statement->target_address);
}

static bool run_for_profile(Profile *profile, const Ledger *ledger, GError **error)
{
    const Experiment *experiment = &profile->scenario->experiment;
    if (!check_port_rules(experiment->stock, &experiment->kernel, 1, experiment->settings,
                          experiment->setting_count, error))
        return false;
    const RunOptions options = {1, LEVEL_SUMMARY, .histogram_bins = 2, .top_down = true};
    g_autoptr(Evaluator) evaluator = evaluator_new();
    const Outcome *outcome = profile_point(evaluator, experiment, NULL, &options, &ledger->sites);
    profile->totals = outcome->statistics;
    profile->windows = sampled_windows(ledger->kernel->program);
    return !outcome->failure || fail_run(profile->scenario, outcome, error);
}

bool profile_recording(Profile *profile, Target *target, const Scenario *scenario, guint most,
                       GError **error)
{
    const Kernel *kernel = scenario->experiment.kernel;
    const Recording *recording = kernel->program->recording;
    const uint32_t sites = kernel->program->first_sites[recording->block_count];
    g_auto(Ledger) ledger = {kernel,
                             recording,
                             {g_new0(SiteEvents, sites), g_new0(double, sites)},
                             recorded_function_names(recording),
                             g_new0(double, recording->block_count),
                             g_new0(ProfileRow, recording->block_count),
                             g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    *profile = (Profile){.scenario = scenario};
    for (ProfileTable table = 0; table < PROFILE_TABLES; table++) {
        profile->tables[table] = g_array_new(false, false, sizeof(ProfileRow));
        g_array_set_clear_func(profile->tables[table], row_clear);
    }
    if (!run_for_profile(profile, &ledger, error))
        return false;
    g_autoptr(GPtrArray) spots = merge_sites(&ledger);
    sum_functions(&ledger, spots, profile->tables[BY_FUNCTION]);
    if (!sum_loops(&ledger, profile->tables[BY_LOOP], error))
        return false;
    list_culprits(&ledger, spots, BY_LOAD, profile->tables[BY_LOAD]);
    list_culprits(&ledger, spots, BY_BRANCH, profile->tables[BY_BRANCH]);
    for (ProfileTable table = 0; table < PROFILE_TABLES; table++) {
        GArray *rows = profile->tables[table];
        g_array_sort(rows, by_cycles);
        for (guint i = 0; table >= BY_LOAD && i < MIN(rows->len, most); i++) {
            ProfileRow *row = &g_array_index(rows, ProfileRow, i);
            row->text = disassemble(target, recording, spot_at(&ledger, row->address));
        }
    }
    return true;
}
