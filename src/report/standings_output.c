/* The standings as text and as JSON. */
#include <math.h>
#include <string.h>

#include "analysis/curve.h"
#include "report/columns.h"
#include "report/crossing.h"
#include "report/json_stream.h"
#include "report/pairing.h"
#include "report/standings.h"
#include "report/wording.h"

enum { LABEL_COLUMNS = 2 };

static const Standing *row_at(const Standings *standings, guint index)
{
    return &g_array_index(standings->rows, Standing, index);
}

static const Entrant *entrant_of(const Standings *standings, const Standing *row)
{
    return &standings->entrants[row->entrant];
}

static double count_of(const double *by_kernel, const Standing *row)
{
    return by_kernel ? by_kernel[row->kernel] : NAN;
}

static double flops_per_cycle(const Entrant *entrant, const Standing *row)
{
    return count_of(entrant->study->flops, row) / entrant->cycles[row->kernel];
}

static const char *limit_of(const Entrant *entrant, const Standing *row)
{
    return entrant->limits ? entrant->limits[row->kernel] : "";
}

static const char *variant_word(const Standings *standings, int variant)
{
    return standings->variants->pdata[variant] ? standings->variants->pdata[variant] : "";
}

/* The rows from `first` up to `end` are those of one loop. */
static void add_matrix_rows(const Standings *standings, guint first, guint end, Columns *table)
{
    const char *loop = standings->loops->pdata[row_at(standings, first)->loop];
    for (int variant = 0; variant < (int)standings->variants->len; variant++) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(cells, g_strdup(loop));
        g_ptr_array_add(cells, g_strdup(variant_word(standings, variant)));
        bool has_row = false;
        for (int entrant = 0; entrant < standings->entrant_count; entrant++) {
            const Standing *row = NULL;
            for (guint i = first; !row && i < end; i++)
                if (row_at(standings, i)->entrant == entrant &&
                    row_at(standings, i)->variant == variant)
                    row = row_at(standings, i);
            has_row |= row != NULL;
            g_ptr_array_add(cells, g_strdup(row ? cycles_word(row->cycles).text : "no loop"));
            g_ptr_array_add(
                cells,
                g_strconcat(row && row->is_best ? "*" : "",
                            row && remarks_are_about(row->doubts, ABOUT_KERNEL) ? "?" : "", NULL));
        }
        bool has_variants = standings->variants->pdata[row_at(standings, first)->variant];
        if (has_row || (has_variants && standings->variants->pdata[variant])) {
            columns_add_row(table, (const char *const *)cells->pdata);
            loop = "";
        }
    }
}

static bool has_recording(const Standings *standings)
{
    for (guint i = 0; i < standings->rows->len; i++) {
        const Standing *row = row_at(standings, i);
        if (description_is_recording(standings->entrants[row->entrant].study, row->kernel))
            return true;
    }
    return false;
}

static void print_matrix(const Standings *standings, FILE *out)
{
    g_autoptr(GString) layout = g_string_new("ll");
    g_autofree const char **headings =
        g_new(const char *, LABEL_COLUMNS + 2 * (size_t)standings->entrant_count);
    headings[0] = "function";
    headings[1] = "variant";
    for (int e = 0; e < standings->entrant_count; e++) {
        headings[layout->len] = standings->entrants[e].study->cpu;
        headings[layout->len + 1] = "";
        g_string_append(layout, "rl");
    }
    g_autoptr(Columns) table = columns_new(layout->str, false);
    columns_add_row(table, headings);
    for (guint first = 0, end = 0; first < standings->rows->len; first = end) {
        while (end < standings->rows->len &&
               row_at(standings, end)->loop == row_at(standings, first)->loop)
            end++;
        add_matrix_rows(standings, first, end, table);
    }
    const char *model = standings->entrants[0].study->model;
    fprintf(out, "Cycles per element%s, with model = %s%s\n",
            has_recording(standings) ? " or recorded run" : "", model ? model : "llvm",
            standings->variants->len > 1 ? "; * marks the best on each CPU" : "");
    columns_print(table, screen_of(out));
}

static void print_details(const Standings *standings, int index, FILE *out)
{
    const Entrant *entrant = &standings->entrants[index];
    g_autoptr(Columns) table = columns_new("lrrrrrll", false);
    columns_add(table, "kernel", "elements", "cycles", "flops/cycle", "peak", "of peak",
                "limited by", "");
    for (guint i = 0; i < standings->rows->len; i++) {
        const Standing *row = row_at(standings, i);
        if (row->entrant != index)
            continue;
        double rate = flops_per_cycle(entrant, row), cycles = entrant->cycles[row->kernel];
        double peak = count_of(entrant->study->peak_flops, row);
        columns_add(table, entrant->study->kernels[row->kernel], value_word(row->work).text,
                    isnan(cycles) ? "failed" : cycles_word(cycles).text,
                    rate == 0 ? "" : cycles_word(rate).text, rate == 0 ? "" : value_word(peak).text,
                    rate == 0 ? "" : percent_word(rate / peak).text, limit_of(entrant, row),
                    remarks_are_about(row->doubts, ABOUT_KERNEL) ? remarks_mark(row->doubts) : "");
        g_autofree char *doubts = remarks_text(row->doubts, ABOUT_KERNEL, true);
        g_autofree char *line = g_strconcat("? ", doubts, NULL);
        if (*doubts)
            columns_annotate(table, line, G_MAXINT);
    }
    fprintf(out, "\nAn iteration on %s\n", entrant->study->cpu);
    columns_print(table, screen_of(out));
    g_autofree char *shared = remarks_text(entrant->doubts->shared, ABOUT_MODEL, true);
    if (*shared)
        print_wrapped(screen_of(out), G_MAXINT, "  ? %s", shared);
}

/* Why the tie, or the margin over the runner-up, may not be real; or NULL. */
static const char *doubt_of_margin(const Standings *standings, int entrant, const Podium *podium)
{
    const int best = g_array_index(podium->best, int, 0);
    if (podium->best->len > 1 && waits_for_memory(standings, entrant, best))
        return "they tie because they move the same bytes from memory; a chip may still favour "
               "one, so time them";
    if (podium->runner_up == NOWHERE)
        return NULL;
    if (waits_for_memory(standings, entrant, best))
        return waits_for_memory(standings, entrant, podium->runner_up)
                   ? "both wait for memory, where the model sees little but the bytes that they "
                     "move, so the margin may not be real"
                   : NULL;
    return must_cross_lines(standings, entrant, best)
               ? "the winner has vectors that must cross cache lines, which the model does not "
                 "charge for, so it may gain less"
               : NULL;
}

static void print_podiums(const Standings *standings, FILE *out)
{
    const char *gap = "\n";
    for (int e = 0; e < standings->entrant_count; e++) {
        g_auto(Podium) podium = podium_of(standings, e);
        if (podium.best->len == 0)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint i = 0; i < podium.best->len; i++)
            g_string_append_printf(text, "%s%s", i ? " and " : "",
                                   variant_word(standings, g_array_index(podium.best, int, i)));
        if (podium.best->len > 1)
            g_string_append(text, " tie");
        if (podium.runner_up != NOWHERE)
            g_string_append_printf(text, "; %s takes %s more cycles",
                                   variant_word(standings, podium.runner_up),
                                   percent_word(podium.margin).text);
        if (standings->loops->len > 1)
            g_string_append_printf(text, " (geometric mean of %s)",
                                   count_word(podium.loop_count, "loop").text);
        fputs(gap, out);
        print_wrapped(screen_of(out), G_MAXINT, "Best on %s: %s%s",
                      standings->entrants[e].study->cpu, text->str,
                      podium.is_doubted ? "  ? with doubts" : "");
        const char *doubt = doubt_of_margin(standings, e, &podium);
        if (doubt)
            print_wrapped(screen_of(out), G_MAXINT, "  ? %s", doubt);
        gap = "";
    }
}

void print_standings(const Standings *standings, FILE *out)
{
    print_matrix(standings, out);
    for (int e = 0; e < standings->entrant_count; e++)
        print_details(standings, e, out);
    print_podiums(standings, out);
}

static json_t *optional_text(const char *text)
{
    return text && *text ? text_json(text) : json_null();
}

static json_t *row_json(const Standings *standings, const Standing *row)
{
    const Entrant *entrant = entrant_of(standings, row);
    const Description *study = entrant->study;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"cpu", text_json(study->cpu)},
        {"kernel", text_json(study->kernels[row->kernel])},
        {"function", optional_text(function_of_kernel(study, row->kernel))},
        {"variant", optional_text(standings->variants->pdata[row->variant])},
        {"cycles_per_iteration", number_json(entrant->cycles[row->kernel])},
        {"elements", number_json(row->work)},
        {"cycles_per_element", number_json(row->cycles)},
        {"limit", optional_text(limit_of(entrant, row))},
        {"loop", text_json(standings->loops->pdata[row->loop])},
        {"is_best", json_boolean(row->is_best)},
        {"flops", number_json(count_of(study->flops, row))},
        {"bytes_loaded", number_json(count_of(study->bytes_loaded, row))},
        {"bytes_stored", number_json(count_of(study->bytes_stored, row))},
        {"flops_per_cycle", number_json(flops_per_cycle(entrant, row))},
        {"peak_flops", number_json(count_of(study->peak_flops, row))},
        {"doubts", remarks_json(row->doubts)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

static json_t *cpu_json(const Standings *standings, int entrant)
{
    const Description *study = standings->entrants[entrant].study;
    g_auto(Podium) podium = podium_of(standings, entrant);
    json_t *best = json_array();
    for (guint i = 0; i < podium.best->len; i++)
        json_array_append_new(
            best, text_json(variant_word(standings, g_array_index(podium.best, int, i))));
    return json_pack("{so ss so}", "cpu", text_json(study->cpu), "model",
                     study->model ? study->model : "llvm", "best_variants", best);
}

void print_standings_json(const Standings *standings, FILE *out)
{
    JsonStream stream = {.out = out};
    stream_list(&stream, "cpus");
    for (int e = 0; e < standings->entrant_count; e++)
        stream_item(&stream, cpu_json(standings, e));
    stream_list(&stream, "rows");
    for (guint i = 0; i < standings->rows->len; i++)
        stream_item(&stream, row_json(standings, row_at(standings, i)));
    stream_end(&stream);
}
