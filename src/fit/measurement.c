#include "fit/measurement.h"

#include <math.h>
#include <string.h>

#include "exegesis/benchmark.h"
#include "kernel/hex.h"
#include "kernel/load.h"
#include "support/csv.h"
#include "support/files.h"
#include "llvm/classes.h"

enum { MAX_MEASUREMENT_BYTES = 1 << 30, MAX_LISTED_ROWS = 5 };

typedef struct {
    const MeasurementContext *context;
    const char *path;
    char *stem;
    GArray *measurements;
    int skipped;
} Reader;

static void measurement_clear(void *pointer)
{
    Measurement *measurement = pointer;
    kernel_free(measurement->kernel);
    g_free(measurement->hex);
}

GArray *measurements_new(void)
{
    GArray *measurements = g_array_new(FALSE, FALSE, sizeof(Measurement));
    g_array_set_clear_func(measurements, measurement_clear);
    return measurements;
}

static void skip(Reader *reader, int line, const char *reason)
{
    if (reader->skipped++ < MAX_LISTED_ROWS)
        g_ptr_array_add(reader->context->warnings,
                        g_strdup_printf("%s:%d: %s; skipped", reader->path, line, reason));
}

static Kernel *kernel_of_hex(const Reader *reader, const char *hex, int line, GByteArray *code,
                             GError **error)
{
    if (!parse_hex_cell(hex, code)) {
        fail(error, ERROR_USAGE,
             "the code is not pairs of hex digits; a spreadsheet may have taken it for a number");
        return NULL;
    }
    return lower_machine_code(reader->context->target, reader->path, line, code, error);
}

static Kernel *kernel_of_name(const MeasurementContext *context, const char *name, GError **error)
{
    for (int i = 0; i < context->kernel_count; i++)
        if (strcmp(context->kernels[i]->name, name) == 0 ||
            g_strcmp0(context->kernels[i]->symbol_name, name) == 0)
            return kernel_copy(context->kernels[i]);
    fail(error, ERROR_USAGE, "the row has no code, and names no kernel of [kernels] files");
    return NULL;
}

static void add(Reader *reader, Measurement measurement, char *name)
{
    g_free(measurement.kernel->name);
    measurement.kernel->name = name;
    g_array_append_val(reader->measurements, measurement);
}

typedef struct {
    const CsvRow *header;
    int name;
    int hex;
    int cycles;
    int spread;
    int data_decides;
    double iterations;
} Columns;

static bool find_columns(const Csv *csv, Columns *columns, GError **error)
{
    static const struct {
        const char *name;
        double iterations;
    } units[] = {{"cycles_per_iteration", 1}, {"cycles_per_100_iterations", 100}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        const CsvRow *header = csv_find_header(csv, units[i].name);
        if (!header)
            continue;
        *columns = (Columns){header,
                             csv_column(header, "kernel"),
                             csv_column(header, "hex"),
                             csv_column(header, units[i].name),
                             csv_column(header, "spread_percent"),
                             csv_column(header, "data_decides"),
                             units[i].iterations};
        if (columns->name >= 0 || columns->hex >= 0)
            return true;
    }
    return fail(error, ERROR_USAGE,
                "%s: no header names the code and the cycles; add the line "
                "'hex,cycles_per_iteration' or 'hex,cycles_per_100_iterations'",
                csv->name);
}

static char *hex_text(const GByteArray *code)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < code->len; i++)
        g_string_append_printf(text, "%02x", code->data[i]);
    return g_string_free(text, FALSE);
}

static bool is_missing(const char *cell)
{
    g_autofree char *word = g_ascii_strdown(cell, -1);
    return g_strv_contains((const char *[]){"", "nan", "na", "n/a", "#n/a", "-", NULL}, word);
}

static bool read_row(Reader *reader, const Csv *csv, const Columns *columns, const CsvRow *row,
                     GError **error)
{
    const char *cell = csv_cell(row, columns->cycles);
    if (strcmp(cell, csv_cell(columns->header, columns->cycles)) == 0)
        return true; /* files were joined, each with its header */
    if (csv->separator == ';' && columns->iterations > 1 &&
        g_regex_match_simple("^[1-9]\\d{0,2}\\.\\d{3}$", cell, 0, 0))
        return fail(error, ERROR_USAGE,
                    "%s:%d: the point in '%s' may mark decimals or thousands; write the number "
                    "with no thousands separator",
                    csv->name, row->line, cell);
    double cycles = 0;
    if (!csv_check_width(csv, columns->header, row, error) ||
        (!is_missing(cell) && !csv_number(csv, row, columns->cycles, &cycles, error)))
        return false;
    if (cycles <= 0) {
        skip(reader, row->line, "the row has no cycles above 0");
        return true;
    }
    if (!is_missing(csv_cell(row, columns->data_decides))) {
        skip(reader, row->line, "made-up data decided an address or a branch (see data_decides)");
        return true;
    }
    double spread = 0;
    if (!is_missing(csv_cell(row, columns->spread)) &&
        !csv_number(csv, row, columns->spread, &spread, error))
        return false;
    const char *hex = csv_cell(row, columns->hex);
    const char *name = csv_cell(row, columns->name);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GByteArray) code = g_byte_array_new();
    Kernel *kernel = *hex ? kernel_of_hex(reader, hex, row->line, code, &cause)
                          : kernel_of_name(reader->context, name, &cause);
    if (kernel)
        add(reader,
            (Measurement){kernel, hex_text(code), .cycles = cycles / columns->iterations,
                          .spread = fabs(spread) / 100},
            *name ? g_strdup(name)
                  : g_strdup_printf("%s:%td", reader->stem, row - columns->header));
    else
        skip(reader, row->line, cause->message);
    return true;
}

static bool read_table(Reader *reader, const char *text, GError **error)
{
    g_autoptr(Csv) csv = csv_parse(text, reader->path, error);
    Columns columns = {0};
    if (!csv || !find_columns(csv, &columns, error))
        return false;
    for (const CsvRow *row = columns.header + 1; row < csv->rows + csv->count; row++)
        if (!read_row(reader, csv, &columns, row, error))
            return false;
    return true;
}

/* `cpu` is the only one whose points count, or NULL for any. */
static Kernel *kernel_of_benchmark(const Reader *reader, SnippetReader *snippets,
                                   const Benchmark *benchmark, const char *cpu, GError **error)
{
    const char *refusal = NULL;
    if (benchmark->failure)
        refusal = "it records an error";
    else if (cpu && benchmark->cpu != cpu)
        refusal = "it was measured on another CPU";
    else if (benchmark->mode == MODE_UOPS || benchmark->dimensions != 1 ||
             benchmark->values[0] <= 0)
        refusal = "it gives no latency or inverse throughput above 0";
    if (refusal) {
        fail(error, ERROR_USAGE, "%s", refusal);
        return NULL;
    }
    g_autoptr(Listing) listing = listing_new(reader->context->target, reader->path);
    for (char **spelling = benchmark->instructions; *spelling; spelling++)
        if (!snippet_add_to_listing(snippets, *spelling, listing, benchmark->line, error))
            return NULL;
    return lower_whole_listing(listing, error);
}

/* A file of one other CPU is taken on trust: it may be a core that LLVM has no model of yet. */
static const char *wanted_cpu(const Reader *reader, const BenchmarkFile *file)
{
    const char *cpu = g_intern_string(target_machine(reader->context->target)->cpu);
    const Benchmark *first = file->benchmarks->len ? file->benchmarks->pdata[0] : NULL;
    for (guint i = 0; i < file->benchmarks->len; i++)
        if (((const Benchmark *)file->benchmarks->pdata[i])->cpu != first->cpu)
            return cpu;
    if (first && first->cpu != cpu) {
        g_autofree char *measured = excerpt_text(first->cpu);
        g_ptr_array_add(reader->context->warnings,
                        g_strdup_printf("%s: measured on %s, but the model to fit is that of %s",
                                        reader->path, measured, cpu));
    }
    return NULL;
}

static void read_benchmarks(Reader *reader, const char *text)
{
    g_autoptr(BenchmarkFile) file = benchmark_file_parse(reader->path, text);
    benchmark_file_warn(file, reader->context->warnings);
    g_autoptr(SnippetReader) snippets = snippet_reader_new(reader->context->target);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *cpu = wanted_cpu(reader, file);
    for (guint i = 0; i < file->benchmarks->len; i++) {
        const Benchmark *benchmark = file->benchmarks->pdata[i];
        g_autoptr(GError) cause = NULL;
        Kernel *kernel = kernel_of_benchmark(reader, snippets, benchmark, cpu, &cause);
        if (!kernel) {
            skip(reader, benchmark->line, cause->message);
            continue;
        }
        char *name = g_strdup_printf("%s:%s", kernel->instructions[0].opcode,
                                     BENCHMARK_MODE_NAMES[benchmark->mode]);
        add(reader,
            (Measurement){kernel, g_strdup(""), .cycles = benchmark->values[0] * kernel->count,
                          .pinned = g_hash_table_add(seen, g_strdup(name))},
            name);
    }
}

bool read_measurements(const char *path, const MeasurementContext *context, GArray *measurements,
                       GError **error)
{
    g_autofree char *text = read_text_file(path, MAX_MEASUREMENT_BYTES, error);
    if (!text)
        return false;
    g_autofree char *stem = path_stem(path);
    Reader reader = {context, path, stem, measurements, 0};
    guint before = measurements->len;
    if (strstr(text, "llvm_triple:"))
        read_benchmarks(&reader, text);
    else if (!read_table(&reader, text, error))
        return false;
    guint added = measurements->len - before;
    if (reader.skipped > 0)
        g_ptr_array_add(context->warnings,
                        g_strdup_printf("%s: skipped %d of %u measurements", path, reader.skipped,
                                        reader.skipped + added));
    return added > 0 || fail(error, ERROR_USAGE, "%s: no usable measurements", path);
}

typedef struct {
    char *key;
    Measurement measurement;
} KeyedMeasurement;

static char *shuffle_key(const Kernel *kernel, int64_t seed)
{
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%" G_GINT64_FORMAT, seed);
    for (int i = 0; i < kernel->count; i++)
        g_string_append(text, kernel->instructions[i].text);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, -1);
}

static int compare_keys(const void *left, const void *right)
{
    const KeyedMeasurement *a = left;
    const KeyedMeasurement *b = right;
    int order = strcmp(a->key, b->key);
    double difference = a->measurement.cycles - b->measurement.cycles;
    if (difference == 0)
        difference = a->measurement.spread - b->measurement.spread;
    return order ? order : (difference > 0) - (difference < 0);
}

void hold_out(GArray *measurements, double share, int64_t seed)
{
    guint count = measurements->len;
    g_autofree KeyedMeasurement *keyed = g_new(KeyedMeasurement, count);
    for (guint i = 0; i < count; i++) {
        keyed[i].measurement = g_array_index(measurements, Measurement, i);
        keyed[i].key = shuffle_key(keyed[i].measurement.kernel, seed);
    }
    qsort(keyed, count, sizeof *keyed, compare_keys);
    guint wanted = count < MIN_TO_HOLD_OUT ? 0 : (guint)ceil(share * count);
    for (guint first = 0, end = 0, held = 0, group = 0; first < count; first = end, group++) {
        bool pinned = false;
        for (; end < count && strcmp(keyed[end].key, keyed[first].key) == 0; end++)
            pinned |= keyed[end].measurement.pinned;
        bool holds = !pinned && held < wanted && held + (end - first) <= count / 2;
        for (guint i = first; i < end; i++) {
            keyed[i].measurement.held_out = holds;
            keyed[i].measurement.group = (int)group;
            g_array_index(measurements, Measurement, i) = keyed[i].measurement;
            held += holds;
        }
    }
    for (guint i = 0; i < count; i++)
        g_free(keyed[i].key);
}
