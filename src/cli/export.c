/* mca-sweep export: a results file as CSV. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "config/expression.h"
#include "store/table.h"

enum { REMEMBERED_BITS = 12 };

/* Printing a ratio exactly is slow, and a sweep repeats its ratios. */
typedef struct {
    double value;
    size_t length;
    char text[NUMBER_TEXT_SIZE];
} Printed;

typedef struct {
    Table *table;
    GArray *columns;       /* to print */
    Expression *where;     /* or NULL */
    GArray *where_columns; /* those that it reads */
    Cells *cells;          /* by column */
    double *operands;      /* likewise */
    GString *kernel;       /* its cell */
    GString *text;
    Printed *printed;
} Export;

static void export_clear(Export *export)
{
    table_free(export->table);
    g_array_unref(export->columns);
    g_clear_pointer(&export->where, expression_free);
    g_array_unref(export->where_columns);
    g_free(export->cells);
    g_free(export->operands);
    g_string_free(export->kernel, true);
    g_string_free(export->text, true);
    g_free(export->printed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static int count_columns(const Table *table)
{
    return (int)g_strv_length((GStrv)table_names(table));
}

static Export export_of(Results *results)
{
    Table *table = table_new(results);
    return (Export){.table = table,
                    .columns = g_array_new(false, false, sizeof(int)),
                    .where_columns = g_array_new(false, false, sizeof(int)),
                    .cells = g_new0(Cells, count_columns(table)),
                    .operands = g_new0(double, count_columns(table)),
                    .kernel = g_string_new(NULL),
                    .text = g_string_new(NULL),
                    .printed = g_new0(Printed, 1 << REMEMBERED_BITS)};
}

static bool choose_columns(Export *export, GStrv lists, GError **error)
{
    if (!lists) {
        for (int i = 0; i < count_columns(export->table) - 1; i++) /* all but the cost */
            g_array_append_val(export->columns, i);
        return true;
    }
    g_autofree char *list = g_strjoinv(",", lists);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (GStrv name = names; *name; name++)
        if (*g_strstrip(*name) && !table_select(export->table, *name, export->columns, error))
            return false;
    return export->columns->len ||
           fail(error, ERROR_USAGE, "--columns: no column is given; list some, as in point,cycles");
}

static bool choose_rows(Export *export, const char *where, GError **error)
{
    if (!where)
        return true;
    int count = count_columns(export->table);
    export->where = expression_over_names(where, table_names(export->table), count, error);
    if (!export->where) {
        g_prefix_error(error, "--where: ");
        return false;
    }
    if (expression_reads(export->where, KERNEL_COLUMN))
        return fail(error, ERROR_USAGE, "--where: a kernel is not a number; use --kernel");
    for (int i = 0; i < count; i++)
        if (expression_reads(export->where, i))
            g_array_append_val(export->where_columns, i);
    return true;
}

static bool choose_kernels(const Results *results, GStrv names, bool *chosen, GError **error)
{
    const Description *description = results_description(results);
    for (int i = 0; i < description->kernel_count; i++)
        chosen[i] = !names;
    for (GStrv name = names; name && *name; name++) {
        g_autoptr(GArray) found = results_kernels_named(results, *name);
        for (guint i = 0; i < found->len; i++)
            chosen[g_array_index(found, int, i)] = true;
        if (!found->len)
            return results_find_kernel(results, *name, error) >= 0;
    }
    return true;
}

static char *put_count(char *out, int64_t count)
{
    uint64_t rest = count < 0 ? -(uint64_t)count : (uint64_t)count;
    if (count < 0)
        *out++ = '-';
    char *end = out + 1;
    for (uint64_t left = rest; left >= 10; left /= 10)
        end++;
    for (char *digit = end; digit > out; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    return end;
}

static char *put_real(Export *export, char *out, double value)
{
    if (fabs(value) < 0x1p62 && value == (double)(int64_t)value)
        return put_count(out, (int64_t)value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    Printed *printed =
        &export->printed[bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REMEMBERED_BITS)];
    if (printed->value != value) {
        printed->value = value;
        printed->length = strlen(format_number(printed->text, value));
    }
    memcpy(out, printed->text, NUMBER_TEXT_SIZE);
    return out + printed->length;
}

static void print_row(Export *export, ptrdiff_t row)
{
    char *out = export->text->str;
    for (guint i = 0; i < export->columns->len; i++) {
        const Cells *cells = &export->cells[g_array_index(export->columns, int, i)];
        if (cells->counts)
            out = put_count(out, cells->counts[row * cells->stride]);
        else if (cells->reals)
            out = put_real(export, out, cells->reals[row * cells->stride]);
        else
            out = g_stpcpy(out, export->kernel->str);
        *out++ = ',';
    }
    out[-1] = '\n';
    fwrite(export->text->str, 1, out - export->text->str, stdout);
}

static bool is_wanted(Export *export, ptrdiff_t row)
{
    for (guint i = 0; i < export->where_columns->len; i++) {
        int column = g_array_index(export->where_columns, int, i);
        const Cells *cells = &export->cells[column];
        ptrdiff_t at = row * cells->stride;
        export->operands[column] = cells->counts ? (double)cells->counts[at] : cells->reals[at];
    }
    return !export->where || expression_holds(export->where, export->operands);
}

static bool read_columns(Export *export, const GArray *columns, int kernel, int64_t first,
                         int count, GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        int column = g_array_index(columns, int, i);
        if (column != KERNEL_COLUMN &&
            !table_read(export->table, column, kernel, first, count, &export->cells[column], error))
            return false;
    }
    return true;
}

static bool print_slab(Export *export, int kernel, int64_t first, int count, GError **error)
{
    if (!read_columns(export, export->where_columns, kernel, first, count, error))
        return false;
    bool loaded = false;
    for (int row = 0; row < count; row++) {
        if (!is_wanted(export, row))
            continue;
        if (!loaded && !read_columns(export, export->columns, kernel, first, count, error))
            return false;
        loaded = true;
        print_row(export, row);
    }
    return true;
}

static bool print_kernel(Export *export, const Description *description, int kernel, GError **error)
{
    append_csv_text(g_string_truncate(export->kernel, 0), description->kernels[kernel]);
    g_string_set_size(export->text,
                      export->columns->len * (MAX(export->kernel->len, NUMBER_TEXT_SIZE) + 1));
    int64_t points = description->point_count, slab = description->slab_points;
    for (int64_t first = 0; first < points && !ferror(stdout); first += slab)
        if (!print_slab(export, kernel, first, (int)MIN(slab, points - first), error))
            return false;
    return true;
}

static void print_header(const Export *export)
{
    g_autoptr(GString) header = g_string_new(NULL);
    for (guint i = 0; i < export->columns->len; i++) {
        append_csv_text(g_string_append(header, i ? "," : ""),
                        table_names(export->table)[g_array_index(export->columns, int, i)]);
    }
    puts(header->str);
}

static bool export_file(const char *path, GStrv columns, GStrv kernels, const char *where,
                        GError **error)
{
    g_autoptr(Results) results = results_open(path, error);
    if (!results)
        return false;
    const Description *description = results_description(results);
    g_auto(Export) export = export_of(results);
    g_autofree bool *chosen = g_new(bool, description->kernel_count);
    if (!choose_columns(&export, columns, error) || !choose_rows(&export, where, error) ||
        !choose_kernels(results, kernels, chosen, error))
        return false;
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    print_header(&export);
    for (int kernel = 0; kernel < description->kernel_count; kernel++)
        if (chosen[kernel] && !print_kernel(&export, description, kernel, error))
            return false;
    return true;
}

bool export_command(int argc, char **argv, GError **error)
{
    GStrv columns = NULL;
    GStrv kernels = NULL;
    char *where = NULL;
    const GOptionEntry options[] = {
        {"columns", 0, 0, G_OPTION_ARG_STRING_ARRAY, &columns,
         "Only these columns; 'stalls' or 'stalls.*' stands for several", "A,B"},
        {"kernel", 0, 0, G_OPTION_ARG_STRING_ARRAY, &kernels,
         "Only this kernel, or those that match a pattern; may be repeated", "K"},
        {"where", 0, 0, G_OPTION_ARG_STRING, &where,
         "Only the rows where this holds, as in 'rob_size >= 64 && ipc > 1'", "EXPR"},
        {0}};
    return parse_options(&argc, &argv, "RESULTS.h5",
                         "Prints a results file as CSV, one row for each kernel and point.",
                         options, error) &&
           check_one_operand(argc, argv, "results file", error) &&
           export_file(argv[1], columns, kernels, where, error);
}
