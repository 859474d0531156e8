/* Which functions and loops of a recording gain or lose between two runs. */
#include <math.h>
#include <string.h>

#include "model/variable.h"
#include "views/contrast_parts.h"
#include "views/limit.h"
#include "views/profile.h"

/* A smaller change, as a share of A's cycles, would be printed as none. */
static const double LEAST_CHANGE = 0.00005;

typedef struct {
    const char *name;
    double cycles[2];
} Change;

static int by_size(const void *one, const void *other)
{
    const Change *a = one, *b = other;
    const double more = fabs(b->cycles[1] - b->cycles[0]) - fabs(a->cycles[1] - a->cycles[0]);
    return more != 0 ? (more > 0) - (more < 0) : strcmp(a->name, b->name);
}

static double share_of_run(const Profile profiles[2], const Change *change)
{
    return (change->cycles[1] - change->cycles[0]) / (double)profiles[0].totals.cycles;
}

static GArray *largest_changes(const Profile profiles[2], ProfileTable table, guint most)
{
    GArray *changes = g_array_new(false, false, sizeof(Change));
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (int run = 0; run < 2; run++)
        for (guint i = 0; i < profiles[run].tables[table]->len; i++) {
            const ProfileRow *row = &g_array_index(profiles[run].tables[table], ProfileRow, i);
            guint end = GPOINTER_TO_UINT(g_hash_table_lookup(ends, row->name));
            if (!end) {
                end = g_array_append_vals(changes, &(Change){.name = row->name}, 1)->len;
                g_hash_table_insert(ends, row->name, GUINT_TO_POINTER(end));
            }
            g_array_index(changes, Change, end - 1).cycles[run] += row->cycles;
        }
    g_array_sort(changes, by_size);
    guint kept = 0;
    while (kept < MIN(changes->len, most) &&
           fabs(share_of_run(profiles, &g_array_index(changes, Change, kept))) >= LEAST_CHANGE)
        kept++;
    return g_array_set_size(changes, kept);
}

static void print_totals(const Profile profiles[2], GString *out)
{
    const Statistics *a = &profiles[0].totals, *b = &profiles[1].totals;
    const double cycles[] = {(double)a->cycles, (double)b->cycles};
    print_contrast_heading(out);
    print_figures("Total cycles", 0, cycles[0], cycles[1], out);
    if (a->cycles != b->cycles)
        putf(out, "  (%+.1f%%)", 100 * (cycles[1] / cycles[0] - 1));
    if (profiles[0].windows || profiles[1].windows)
        print_figures("Sampling error, in percent", 1, 100 * a->cycles_error / cycles[0],
                      100 * b->cycles_error / cycles[1], put(out, "\n"));
    print_figures("Instructions", 0, (double)a->instructions, (double)b->instructions,
                  put(out, "\n"));
    print_figures("IPC", 2, (double)a->instructions / cycles[0],
                  (double)b->instructions / cycles[1], put(out, "\n"));

    put(out, "\n\nPercent of the dispatch slots\n");
    for (SlotUse use = 0; use < SLOT_USES; use++)
        print_item(slot_names[use], 1, slot_percent(a, a->top_down[use]),
                   slot_percent(b, b->top_down[use]), out);

    put(out, "\nFor each thousand instructions, not counting prefetched lines\n");
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++) {
        g_autofree char *label = g_strconcat(cache_names[level], " misses", NULL);
        double rates[2];
        for (int run = 0; run < 2; run++)
            rates[run] =
                profile_has_cache(&profiles[run], level)
                    ? per_thousand(&profiles[run], profiles[run].totals.cache_misses[level])
                    : NAN;
        if (!isnan(rates[0]) || !isnan(rates[1]))
            print_item(label, 2, rates[0], rates[1], out);
    }
    print_item("mispredicts", 2, per_thousand(&profiles[0], a->mispredicts),
               per_thousand(&profiles[1], b->mispredicts), out);
}

static void print_changes(const Profile profiles[2], ProfileTable table, guint most, GString *out)
{
    const char *noun = table == BY_FUNCTION ? "function" : "loop";
    g_autoptr(GArray) changes = largest_changes(profiles, table, most);
    putf(out, "\nLargest changes in cycles, by %s\n", noun);
    if (changes->len)
        putf(out, "  %12s %12s %12s %10s  %s\n", "A", "B", "B - A", "of all A", noun);
    else
        put(out, "  none\n");
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        putf(out, "  %12.0f %12.0f %+12.0f %+9.2f%%  %s\n", change->cycles[0], change->cycles[1],
             change->cycles[1] - change->cycles[0], 100 * share_of_run(profiles, change),
             change->name);
    }
}

void profile_contrast_print(const Profile profiles[2], guint most, GString *out)
{
    print_totals(profiles, out);
    print_changes(profiles, BY_FUNCTION, most, out);
    print_changes(profiles, BY_LOOP, most, out);
    if (profiles[0].windows || profiles[1].windows)
        put(out, "\nThe cycles are estimates; --windows all makes them exact.\n");
}

json_t *profile_contrast_json(const Profile profiles[2], guint most)
{
    json_t *object = json_object();
    for (ProfileTable table = BY_FUNCTION; table <= BY_LOOP; table++) {
        g_autoptr(GArray) changes = largest_changes(profiles, table, most);
        json_t *array = json_array();
        for (guint i = 0; i < changes->len; i++) {
            const Change *change = &g_array_index(changes, Change, i);
            json_array_append_new(array, json_pack("{sososo}", "Name", json_text(change->name), "A",
                                                   json_figure(change->cycles[0]), "B",
                                                   json_figure(change->cycles[1])));
        }
        json_object_set_new(object, PROFILE_TABLE_KEYS[table], array);
    }
    return object;
}
