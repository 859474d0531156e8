/* The points of `method = list`: a CSV file with a column for each parameter, or [points]. */
#include <string.h>

#include "config/resolver.h"
#include "config/summary_row.h"
#include "model/variable.h"

static void collect_axes(Study *study)
{
    study->axis_count = study->column_count;
    for (int axis = 0; axis < study->axis_count; axis++) {
        GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
        for (int64_t row = 0; row < study->listed_count; row++)
            g_array_append_val(values, study->listed[row * study->axis_count + axis]);
        make_distinct(values);
        study->columns[axis].count = (int)values->len;
        study->columns[axis].values = (double *)g_array_free(values, FALSE);
    }
}

static bool find_heading(const Machine *machine, const char *heading, Parameter *parameter,
                         GError **error)
{
    g_autofree char *name = g_strdelimit(g_strdup(heading), " ", '_');
    return parameter_find(machine, name, parameter, error);
}

/* Titles may stand above it. With no parameter anywhere, the first of the widest rows is blamed. */
static const CsvRow *find_header(const Csv *csv, const Machine *machine)
{
    enum { SEARCHED_ROWS = 20 };
    const CsvRow *widest = NULL;
    for (size_t i = 0; i < MIN(csv->count, SEARCHED_ROWS); i++) {
        const CsvRow *row = &csv->rows[i];
        Parameter parameter;
        for (int cell = 0; cell < MIN(row->count, MAX_COLUMNS); cell++)
            if (find_heading(machine, row->cells[cell], &parameter, NULL))
                return row;
        if (!widest || row->count > widest->count)
            widest = row;
    }
    return widest;
}

/* Labels, and what `export` writes beside the parameters, so that its rows can be run again. */
static bool is_remark(const char *heading)
{
    static const char *const remarks[] = {"",     "#",     "kernel", "point",
                                          "name", "label", "id",     "index"};
    g_autofree char *stem = g_ascii_strdown(heading, (gssize)strcspn(heading, "."));
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
        if (strcmp(stem, remarks[i]) == 0)
            return true;
    return variable_find(stem) != NULL;
}

static bool holds_only_prose(const CsvRow *header, const CsvRow *end, int cell)
{
    static const char *const words[] = {"stock", "baseline", "unlimited", "inf", "yes", "no", NULL};
    for (const CsvRow *row = header + 1; row < end; row++) {
        g_autofree char *text = g_strdelimit(g_ascii_strdown(csv_cell(row, cell), -1), "%", ' ');
        double number;
        if (parse_number(text, &number) || g_strv_contains(words, text))
            return false;
    }
    return true;
}

typedef struct {
    Scale scale;
    int cell;
} ListedColumn;

static bool read_header(const Resolver *resolver, const Entry *entry, const CsvRow *header,
                        const CsvRow *end, GArray *sources, GError **error)
{
    const Study *study = resolver->study;
    for (int cell = 0; cell < header->count; cell++) {
        Parameter parameter;
        const char *heading = header->cells[cell];
        if (!find_heading(&study->extended, heading, &parameter, NULL) &&
            (is_remark(heading) || holds_only_prose(header, end, cell)))
            continue;
        if (!find_heading(&study->extended, heading, &parameter, error))
            return false;
        if (csv_column(header, heading) != cell)
            return fail(error, ERROR_USAGE, "the column %s is repeated; keep one", parameter.name);
        if (!add_column(resolver, &parameter, entry, error))
            return false;
        ListedColumn source = {scale_of(resolver, &parameter), cell};
        g_array_append_val(sources, source);
    }
    return sources->len > 0 ||
           fail(error, ERROR_USAGE, "no column names a parameter; add a header, such as rob_size");
}

static bool read_cell(const Csv *csv, const CsvRow *row, const ListedColumn *source, double *value,
                      GError **error)
{
    const char *text = csv_cell(row, source->cell);
    char number[NUMBER_TEXT_SIZE];
    const char *point = strchr(text, '.');
    /* Where semicolons separate the cells, a point may group thousands. */
    if (csv->separator == ';' && point && strlen(point) == 4 && parse_number(text, value))
        return fail(error, ERROR_USAGE,
                    "%s:%d: the point in '%s' may mark decimals or thousands; write digits alone",
                    csv->name, row->line, text);
    if (!*text || strchr(text, ',')) {
        if (!csv_number(csv, row, source->cell, value, error))
            return false;
        text = format_number(number, *value);
    }
    if (parse_value(&source->scale, text, value, error))
        return true;
    g_prefix_error(error, "%s:%d: ", csv->name, row->line);
    return false;
}

static bool read_rows(const Resolver *resolver, const Entry *entry, const Csv *csv, GError **error)
{
    Study *study = resolver->study;
    const CsvRow *header = find_header(csv, &study->extended);
    const CsvRow *end = header ? csv->rows + csv->count : NULL;
    if (!header || header + 1 == end)
        return fail_at(error, entry, "%s has no points; it needs a header and a row for each",
                       csv->name);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(ListedColumn));
    if (!read_header(resolver, entry, header, end, sources, error)) {
        g_prefix_error(error, "%s:%d: ", csv->name, header->line);
        return false;
    }
    g_autofree bool *holds_parameter = g_new0(bool, header->count);
    for (guint i = 0; i < sources->len; i++)
        holds_parameter[g_array_index(sources, ListedColumn, i).cell] = true;
    if (!refuse_summary_rows(csv, header, holds_parameter, resolver->warnings, error))
        return false;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (const CsvRow *row = header + 1; row < end; row++) {
        if (!csv_check_width(csv, header, row, error))
            return false;
        for (guint i = 0; i < sources->len; i++) {
            double value;
            if (!read_cell(csv, row, &g_array_index(sources, ListedColumn, i), &value, error))
                return false;
            g_array_append_val(values, value);
        }
    }
    study->listed_count = end - header - 1;
    study->listed = g_array_steal(values, NULL);
    return true;
}

static bool read_file(const Resolver *resolver, const Entry *entry, GError **error)
{
    g_auto(GStrv) paths = config_files_of(resolver->study->config, entry, error);
    if (!paths)
        return false;
    if (g_strv_length(paths) != 1)
        return fail_at(error, entry, "points names %u files; name one", g_strv_length(paths));
    g_autoptr(Csv) csv = csv_read(paths[0], error);
    return csv && read_rows(resolver, entry, csv, error);
}

/* Appends one key's values to those of the keys before it. */
static bool read_key(const Resolver *resolver, const Entry *entry, GArray *values, GError **error)
{
    Study *study = resolver->study;
    Parameter parameter;
    if (!parameter_find(&study->extended, entry->key, &parameter, error))
        return blame(error, entry);
    if (!add_column(resolver, &parameter, entry, error))
        return false;
    Scale scale = scale_of(resolver, &parameter);
    g_auto(GStrv) items = entry_items(entry);
    guint count = g_strv_length(items);
    if (study->column_count > 1 && count != study->listed_count)
        return fail_at(error, entry, "%u values, where %s has %d; give each key one for each point",
                       count, study->columns[0].parameter.name, (int)study->listed_count);
    study->listed_count = count;
    for (char **item = items; *item; item++) {
        double value;
        if (!parse_value(&scale, *item, &value, error))
            return blame(error, entry);
        g_array_append_val(values, value);
    }
    return true;
}

bool resolve_listed_points(const Resolver *resolver, GError **error)
{
    Study *study = resolver->study;
    const Entry *file = config_entry(study->config, "design", "points");
    g_autoptr(GArray) by_key = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < study->config->entries->len; i++) {
        const Entry *entry = study->config->entries->pdata[i];
        if (!entry_is_parameter(entry, "points"))
            continue;
        if (file || study->method != METHOD_LIST)
            return fail_at(error, entry,
                           "[points] is for method = list with no file of points; remove one");
        if (!read_key(resolver, entry, by_key, error))
            return false;
    }
    if (study->method != METHOD_LIST)
        return true;
    if (!file && by_key->len == 0)
        return fail_at(error, config_entry(study->config, "design", "method"),
                       "method = list has no points; add points = FILE.csv");
    if (file && !read_file(resolver, file, error))
        return false;
    if (!file)
        study->listed = g_new(double, by_key->len);
    for (guint i = 0; i < by_key->len; i++)
        study->listed[i % study->listed_count * study->column_count + i / study->listed_count] =
            g_array_index(by_key, double, i);
    collect_axes(study);
    return true;
}
