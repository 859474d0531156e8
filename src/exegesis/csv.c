#include <string.h>

#include "exegesis/output.h"

#define UNDECODED "[error decoding asm snippet]"

/* llvm-exegesis quotes only for a comma; the other two cases would break the table. */
static void append_cell(GString *out, const char *text)
{
    if (!strpbrk(text, ",\n\r") && text[0] != '"') {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, '"');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        g_string_append_len(out, text, quote + 1 - text);
        g_string_append_c(out, '"');
    }
    g_string_append(out, text);
    g_string_append_c(out, '"');
}

/* Where the only bad bytes are the last, llvm-exegesis's cell is kept: its mark follows the closing
 * quote. It gives up at bad bytes, so a cell with more after them is our own. */
static void append_snippet(GString *out, SnippetReader *reader, const GByteArray *code)
{
    g_autoptr(GString) text = g_string_new("");
    size_t first_gap = 0;
    int gaps = 0;
    bool in_gap = false;
    for (size_t offset = 0, used; offset < code->len; offset += used) {
        size_t before = text->len;
        g_string_append(text, offset > 0 ? "; " : "");
        if (snippet_print_bytes(reader, code->data + offset, code->len - offset, text, &used)) {
            in_gap = false;
        } else if (in_gap) {
            g_string_truncate(text, before);
        } else {
            g_string_append(text, UNDECODED);
            in_gap = true;
            first_gap = gaps++ == 0 ? before : first_gap;
        }
    }
    bool ends_in_only_gap = in_gap && gaps == 1;
    if (ends_in_only_gap)
        g_string_truncate(text, first_gap);
    append_cell(out, text->str);
    if (ends_in_only_gap)
        g_string_append(out, "; " UNDECODED);
}

static void append_row(GString *out, const Processor *processor, const Sample *sample)
{
    const Benchmark *benchmark = sample->benchmark;
    SchedulingClass description;
    target_class(processor->target, sample->instructions->class_id, &description);
    g_string_append_printf(out, "%d,", sample->cluster);
    append_snippet(out, processor->reader, benchmark->code);
    g_string_append_c(out, ',');
    append_cell(out, benchmark->config);
    g_string_append_c(out, ',');
    append_cell(out, description.name);
    for (int i = 0; i < benchmark->dimensions; i++)
        g_string_append_printf(out, ",%.2f", benchmark->values[i]);
    g_string_append_c(out, '\n');
}

static void append_series(GString *out, const Series *series)
{
    /* Like llvm-exegesis, name the first point's keys, even if it failed and has none. */
    const Benchmark *first = series_sample(series, 0)->benchmark;
    g_string_append(out, "cluster_id,opcode_name,config,sched_class");
    for (int i = 0; i < first->dimensions; i++) {
        g_string_append_c(out, ',');
        append_cell(out, first->keys[i]);
    }
    g_string_append_c(out, '\n');
    for (guint c = 0; c < series->clusters->len; c++) {
        const Cluster *cluster = series->clusters->pdata[c];
        for (guint i = 0; i < cluster->samples->len; i++)
            append_row(out, series->processor, cluster->samples->pdata[i]);
        g_string_append(out, "\n\n");
    }
}

void append_clusters_csv(GString *out, const Survey *survey)
{
    for (guint i = 0; i < survey->series->len; i++) {
        const Series *series = survey->series->pdata[i];
        if (survey->series->len > 1)
            g_string_append_printf(out, "# %s\n", series->title);
        append_series(out, series);
    }
}
