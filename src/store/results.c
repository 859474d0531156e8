#include "store/results.h"

#include "model/kernel_name.h"
#include "store/chunks.h"
#include "store/header.h"
#include "store/layout.h"
#include "support/text.h"

typedef struct {
    Handle handle;
    const Variable *variable;
    ChunkIndex *chunks;
} Dataset;

struct Results {
    char *path;
    Handle file;
    Description *description;
    RowLayout *layout;
    GHashTable *datasets; /* by name; kept open for their chunk caches */
};

static void dataset_free(void *dataset)
{
    g_clear_pointer(&((Dataset *)dataset)->chunks, chunk_index_free);
    handle_close(((Dataset *)dataset)->handle);
    g_free(dataset);
}

static bool has_its_shape(const Results *results, const Dataset *dataset)
{
    hsize_t shape[MAX_RANK];
    int rank = hdf_shape(dataset->handle, shape);
    for (int i = 0; i < rank; i++)
        if ((int64_t)shape[i] !=
            dimension_length(results->description, dataset->variable->shape[i]))
            return false;
    return rank == variable_rank(dataset->variable);
}

static bool open_datasets(Results *results, GError **error)
{
    for (int i = 0; i < results->layout->array_count; i++) {
        Dataset *dataset = g_new0(Dataset, 1);
        dataset->variable = &results->layout->arrays[i].variable;
        const char *name = dataset->variable->name;
        dataset->handle = H5Dopen2(results->file, name, H5P_DEFAULT);
        g_hash_table_insert(results->datasets, (char *)name, dataset);
        if (!has_its_shape(results, dataset))
            return fail_damaged(error, results->path, name);
        dataset->chunks = chunk_index_new(dataset->handle);
    }
    return true;
}

Results *results_open(const char *path, GError **error)
{
    g_autofree char *parts = g_strconcat(path, PARTS_SUFFIX, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && g_file_test(parts, G_FILE_TEST_IS_DIR)) {
        fail(error, ERROR_JOB,
             "%s: the sweep is not finished; run it again to continue, or merge its shards", path);
        return NULL;
    }
    g_autoptr(Results) results = g_new0(Results, 1);
    results->path = g_strdup(path);
    results->datasets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, dataset_free);
    results->file = hdf_open(path, error);
    if (results->file < 0)
        return NULL;
    results->description = header_read(results->file, path, error);
    if (!results->description)
        return NULL;
    results->layout = layout_of_arrays(results->description);
    return open_datasets(results, error) ? g_steal_pointer(&results) : NULL;
}

void results_close(Results *results)
{
    if (!results)
        return;
    g_hash_table_unref(results->datasets);
    layout_free(results->layout);
    description_free(results->description);
    handle_close(results->file);
    g_free(results->path);
    g_free(results);
}

const char *results_path(const Results *results)
{
    return results->path;
}

const Description *results_description(const Results *results)
{
    return results->description;
}

GArray *results_kernels_named(const Results *results, const char *name)
{
    const Description *description = results->description;
    return kernels_named(name, (const char *const *)description->kernels,
                         (const char *const *)description->kernel_symbols,
                         description->kernel_count);
}

static void refuse_ambiguous(const Results *results, const char *name, const GArray *found,
                             GError **error)
{
    enum { MOST_SHOWN = 8 };
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(found->len, MOST_SHOWN); i++) {
        g_autofree char *one =
            terminal_text(results->description->kernels[g_array_index(found, int, i)]);
        g_string_append_printf(list, "%s%s", i ? ", " : "", one);
    }
    g_autofree char *shown = excerpt_text(name);
    fail(error, ERROR_USAGE, "%s: '%s' is ambiguous, as it fits %u kernels; choose one of %s%s",
         results->path, shown, found->len, list->str, found->len > MOST_SHOWN ? ", ..." : "");
}

int results_find_kernel(const Results *results, const char *name, GError **error)
{
    const Description *description = results->description;
    g_autoptr(GArray) found = results_kernels_named(results, name);
    if (found->len == 1)
        return g_array_index(found, int, 0);
    if (found->len > 1) {
        refuse_ambiguous(results, name, found, error);
        return -1;
    }
    g_autofree char *advice = spelling_advice(name, (const char *const *)description->kernels,
                                              description->kernel_count, NULL);
    g_autofree char *shown = excerpt_text(name);
    fail(error, ERROR_USAGE, "%s: no kernel is named '%s'; %s", results->path, shown, advice);
    return -1;
}

bool results_check_indexes(Results *results, GError **error)
{
    for (int i = 0; i < results->layout->array_count; i++) {
        const char *name = results->layout->arrays[i].variable.name;
        const Dataset *dataset = g_hash_table_lookup(results->datasets, name);
        if (!chunk_index_covers_all(dataset->chunks))
            return fail_damaged(error, results->path, name);
    }
    return true;
}

double *results_read_all(Results *results, const char *variable, size_t *count, GError **error)
{
    size_t unwanted;
    const Dataset *dataset = g_hash_table_lookup(results->datasets, variable);
    double *values = NULL;
    if (!dataset || chunk_index_covers_all(dataset->chunks))
        values =
            hdf_read_values(results->file, variable, H5T_NATIVE_DOUBLE, count ? count : &unwanted);
    if (!values)
        fail_damaged(error, results->path, variable);
    return values;
}

static bool read_slab(Results *results, const char *name, int row, int64_t first, int64_t count,
                      hid_t type, void *values, GError **error)
{
    const Dataset *dataset = g_hash_table_lookup(results->datasets, name);
    if (!dataset)
        return fail_damaged(error, results->path, name);
    if (count == 0 ||
        dimension_length(results->description, variable_labels(dataset->variable)) == 0)
        return true;
    Slab slab = slab_of(results->description, dataset->variable, row, first, count);
    hsize_t start[MAX_RANK], shape[MAX_RANK];
    for (int i = 0; i < MAX_RANK; i++) {
        start[i] = slab.start[i];
        shape[i] = slab.shape[i];
    }
    g_auto(Handle) memory = H5Screate_simple(variable_rank(dataset->variable), shape, NULL);
    g_auto(Handle) selection = H5Dget_space(dataset->handle);
    if (!chunk_index_covers(dataset->chunks, start, shape) ||
        H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, shape, NULL) < 0 ||
        H5Dread(dataset->handle, type, memory, selection, H5P_DEFAULT, values) < 0)
        return fail_damaged(error, results->path, name);
    return true;
}

bool results_read(Results *results, const char *variable, int row, int64_t first, int64_t count,
                  double *values, GError **error)
{
    return read_slab(results, variable, row, first, count, H5T_NATIVE_DOUBLE, values, error);
}

bool results_read_counts(Results *results, const char *variable, int row, int64_t first,
                         int64_t count, int64_t *values, GError **error)
{
    return read_slab(results, variable, row, first, count, H5T_NATIVE_INT64, values, error);
}
