#include "views/profile.h"

#include "model/variable.h"
#include "views/limit.h"

enum { VALUE_COLUMN = 28 };

/* The windows see so little of a smaller part that its IPC would be noise. */
static const double LEAST_SAMPLED_SHARE = 0.01;

const char *const PROFILE_TABLE_KEYS[PROFILE_TABLES] = {"Functions", "Loops", "Loads", "Branches"};

void profile_clear(Profile *profile)
{
    for (ProfileTable table = 0; table < PROFILE_TABLES; table++)
        g_clear_pointer(&profile->tables[table], g_array_unref);
}

bool profile_has_cache(const Profile *profile, CacheLevel level)
{
    const int64_t size = profile->scenario->machine->mechanisms.caches[level].size;
    return size && size != UNLIMITED && profile->totals.cache_accesses[level];
}

double per_thousand(const Profile *profile, int64_t count)
{
    return 1000 * (double)count / (double)profile->totals.instructions;
}

static double share_of_cycles(const Profile *profile, double cycles)
{
    return cycles / (double)profile->totals.cycles;
}

static void print_totals(const Profile *profile, GString *out)
{
    const Statistics *totals = &profile->totals;
    putf(out, "Instructions:      %" PRId64 "\nTotal Cycles:      %" PRId64, totals->instructions,
         totals->cycles);
    if (profile->windows)
        putf(out, " +- %.1f%%, estimated from %" PRId64 " windows",
             100 * share_of_cycles(profile, totals->cycles_error), profile->windows);
    putf(out, "\nIPC:               %.2f\n", (double)totals->instructions / (double)totals->cycles);
    print_slots(totals, out);

    put(out, "\nFor each thousand instructions, not counting prefetched lines:\n");
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++) {
        if (!profile_has_cache(profile, level))
            continue;
        putf(out, "  %s misses", cache_names[level]);
        pad_to(out, VALUE_COLUMN);
        putf(out, "%6.2f\n", per_thousand(profile, totals->cache_misses[level]));
    }
    pad_to(put(out, "  mispredicts"), VALUE_COLUMN);
    putf(out, "%6.2f\n", per_thousand(profile, totals->mispredicts));
}

static bool shows_misses(const Profile *profile, ProfileTable table, CacheLevel level)
{
    return profile_has_cache(profile, level) && table != BY_BRANCH &&
           (table == BY_FUNCTION || level != CACHE_L1I);
}

static void print_heading(const Profile *profile, ProfileTable table, GString *out)
{
    static const char *const counts[] = {"instructions", "trips", "executions", "executions"};
    static const char *const names[] = {"function", "loop", "load", "branch"};
    putf(out, "  cycles %12s", counts[table]);
    if (table <= BY_LOOP)
        put(out, "   IPC");
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        if (shows_misses(profile, table, level))
            putf(out, " %*s miss", level <= CACHE_L1D ? 4 : 3, cache_names[level]);
    if (table != BY_LOAD)
        put(out, "  mispredicts");
    putf(out, "  %s\n", names[table]);
}

static void print_row(const Profile *profile, ProfileTable table, const ProfileRow *row,
                      GString *out)
{
    putf(out, "  %5.1f%% %12.0f", 100 * share_of_cycles(profile, row->cycles),
         table == BY_LOOP ? row->trips : row->instructions);
    if (table <= BY_LOOP && row->cycles >= 1 &&
        (!profile->windows || share_of_cycles(profile, row->cycles) >= LEAST_SAMPLED_SHARE))
        putf(out, " %5.2f", row->instructions / row->cycles);
    else if (table <= BY_LOOP)
        put(out, "     -");
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        if (shows_misses(profile, table, level))
            putf(out, " %*.0f", level <= CACHE_L1D ? 9 : 8, row->misses[level]);
    if (table != BY_LOAD)
        putf(out, " %12.0f", row->mispredicts);
    putf(out, "  %s", row->name);
    if (table == BY_FUNCTION && row->module && !g_str_has_prefix(row->name, row->module))
        putf(out, " (%s)", row->module);
    if (row->text)
        putf(out, " (0x%" PRIx64 "): %s", row->address, row->text);
    put(out, "\n");
}

static void print_table(const Profile *profile, ProfileTable table, guint most, GString *out)
{
    static const char *const titles[] = {"Cycles by function",
                                         "Cycles by loop, without the loops inside",
                                         "Worst loads that miss", "Worst mispredicted branches"};
    const GArray *rows = profile->tables[table];
    putf(out, "\n%s:\n", titles[table]);
    if (!rows->len) {
        put(out, "  none\n");
        return;
    }
    print_heading(profile, table, out);
    double rest = 0;
    for (guint i = 0; i < rows->len; i++) {
        if (i < most)
            print_row(profile, table, &g_array_index(rows, ProfileRow, i), out);
        else
            rest += g_array_index(rows, ProfileRow, i).cycles;
    }
    if (rows->len > most)
        putf(out, "  %5.1f%% in %u more\n", 100 * share_of_cycles(profile, rest), rows->len - most);
}

void profile_print(const Profile *profile, guint most, GString *out)
{
    print_totals(profile, out);
    for (ProfileTable table = 0; table < PROFILE_TABLES; table++)
        print_table(profile, table, most, out);
    if (profile->windows)
        put(out, "\nShares of the cycles and IPCs are estimates, and rough below 1%; --windows all "
                 "makes them exact.\n");
}

static json_t *misses_json(const Profile *profile, const double misses[CACHE_LEVELS])
{
    json_t *levels = json_object();
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        if (profile_has_cache(profile, level))
            json_object_set_new(levels, cache_names[level], json_figure(misses[level]));
    return levels;
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

/* An address is a text, as many readers of JSON lose the low bits of a large number. */
static json_t *row_json(const Profile *profile, ProfileTable table, const ProfileRow *row)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, row->address);
    json_t *object = json_pack(
        "{sosososssososososo}", "Name", json_text(row->name), "Function",
        text_or_null(row->function), "Module", text_or_null(row->module), "Address", address,
        table <= BY_LOOP ? "Instructions" : "Executions", json_figure(row->instructions), "Cycles",
        json_figure(row->cycles), "Share", json_figure(share_of_cycles(profile, row->cycles)),
        "Misses", misses_json(profile, row->misses), "Mispredicts", json_figure(row->mispredicts));
    if (table == BY_LOOP)
        json_object_set_new(object, "Trips", json_figure(row->trips));
    if (row->text)
        json_object_set_new(object, "Text", json_text(row->text));
    return object;
}

json_t *profile_json(const Profile *profile, guint most)
{
    const Statistics *totals = &profile->totals;
    double misses[CACHE_LEVELS];
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        misses[level] = (double)totals->cache_misses[level];
    json_t *object = json_pack(
        "{sIsIsosIsososIsI}", "Instructions", (json_int_t)totals->instructions, "TotalCycles",
        (json_int_t)totals->cycles, "SamplingError",
        json_figure(share_of_cycles(profile, totals->cycles_error)), "Windows",
        (json_int_t)profile->windows, "Slots", slots_json(totals, slot_names, totals->top_down),
        "Misses", misses_json(profile, misses), "BranchCount", (json_int_t)totals->branches,
        "Mispredicts", (json_int_t)totals->mispredicts);
    for (ProfileTable table = 0; table < PROFILE_TABLES; table++) {
        const GArray *rows = profile->tables[table];
        json_t *array = json_array();
        for (guint i = 0; i < MIN(rows->len, most); i++)
            json_array_append_new(array,
                                  row_json(profile, table, &g_array_index(rows, ProfileRow, i)));
        json_object_set_new(object, PROFILE_TABLE_KEYS[table], array);
    }
    return object;
}
