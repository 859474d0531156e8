/* Reads a results file. model/variable.h lists the variables and their dimensions.
 * Not for use from several threads at once. */
#ifndef MCA_SWEEP_STORE_RESULTS_H
#define MCA_SWEEP_STORE_RESULTS_H

#include "store/description.h"

typedef struct Results Results;

/* Says so if the file is missing, cut off, damaged, not a results file, or of a newer format. */
Results *results_open(const char *path, GError **error);
void results_close(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_close)

const char *results_path(const Results *results);
const Description *results_description(const Results *results);

/* The kernel's index, or -1 and an error. */
GArray *results_kernels_named(const Results *results, const char *name); /* as kernels_named() */
int results_find_kernel(const Results *results, const char *name, GError **error);

/* For a file that another program is about to read: finds the damage that HDF5 would pass over. The
 * functions below do so for what they read. */
bool results_check_indexes(Results *results, GError **error);

/* A whole variable in row-major order, for those without a `point` dimension. Free with g_free.
 * `count` may be NULL. */
double *results_read_all(Results *results, const char *variable, size_t *count, GError **error);

/* Reads `count` points of a variable along `point` into values[count][labels, or 1]. `row` is the
 * kernel or the instruction, and is ignored for a parameter. Works along `curve` too. */
bool results_read(Results *results, const char *variable, int row, int64_t first, int64_t count,
                  double *values, GError **error);

/* The same for counts, which may be too large for a double to hold exactly. */
bool results_read_counts(Results *results, const char *variable, int row, int64_t first,
                         int64_t count, int64_t *values, GError **error);

#endif
