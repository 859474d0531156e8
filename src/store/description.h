/* All of a results file but the values that a run computes. */
#ifndef MCA_SWEEP_STORE_DESCRIPTION_H
#define MCA_SWEEP_STORE_DESCRIPTION_H

#include "model/variable.h"
#include "support/error.h"

enum { FORMAT_VERSION = 1 };

/* What a file says of the study that made it. Lists of strings end with NULL. */
typedef struct {
    char *study_hash; /* equal for runs of the same study */
    char *version;    /* of mca-sweep */
    char *llvm_version;
    char *config_path;
    char *config;          /* as given */
    char *resolved_config; /* INI, with every default, overlay, --set and range spelt out */
    char *cpu;
    char *triple;
    char *features;
    char *model; /* NULL under model = llvm */
    GStrv
        model_parameters; /* those of the baseline's settings that the model gave; NULL likewise */
    char *method;         /* as in [design] */
    char *cost;           /* the expression of [goal], or the default one */
    int cost_given;       /* 1 if [goal] gives it */
    double baseline_cost;
    double max_loss;  /* a fraction: 0.02 */
    char *applies_to; /* as in [goal]; NULL in a file of the first release */
    int64_t seed;
    int64_t iterations; /* 0 for steady */
    StatisticsLevel level;
    bool top_down;   /* its runs count what becomes of the dispatch slots */
    bool has_misses; /* they also count the misses of caches and predictor */
    GStrv warnings;
    int failed_kernels; /* those with a stuck or invalid point */

    /* What is known against the kernels: three lists of one length, with "" for the kernel where it
     * is all of them. NULL in a file of the first release. */
    GStrv doubt_kernels;
    GStrv doubt_kinds;
    GStrv doubt_texts;

    int kernel_count;
    GStrv kernels;
    GStrv kernel_texts;    /* assembly that gives the kernel again */
    GStrv kernel_symbols;  /* the names as the linker spells them; NULL if all are the same */
    GStrv kernel_layouts;  /* each Kernel.layout; NULL in a file of the first release */
    GStrv baseline_limits; /* or NULL; see study/limits.h */
    int *kernel_lengths;
    double *weights;
    double *work; /* NaN where none is given */

    /* What the code tells of each kernel. All are NULL if it tells nothing of any, and in a file of
     * the first release. A number is NaN where it is unknown. */
    double *elements;
    double *flops;
    double *bytes_loaded;
    double *bytes_stored;
    double *peak_flops;
    GStrv kernel_functions;
    GStrv kernel_roles; /* "" unless it is a loop that was found in a function */
    int *kernel_loops;  /* by the source's lines; copies of one loop have the same number */

    int64_t point_count;
    int parameter_count;
    int axis_count;   /* the first parameters are swept, the others derived */
    GStrv parameters; /* each is a variable along `point` */

    /* Every parameter that has a value in the baseline; unlimited is +inf. */
    int baseline_count;
    int setting_count; /* the first are those that [machine] sets, the others are stock */
    GStrv baseline_names;
    double *baseline_values;

    int curve_count; /* the entries of one parameter are adjacent, and ascend */
    GStrv curve_parameters;
    double *curve_values;

    int instruction_count; /* 0 below LEVEL_FULL */
    GStrv instruction_kernels;
    GStrv instruction_texts;

    int histogram_bins;
    GStrv register_files;
    GStrv buffers;
    GStrv resources;

    int slab_points;      /* in one chunk of the file */
    int count_bytes;      /* 4 or 8 */
    int wait_count_bytes; /* likewise, for sums of instructions' waits */
} Description;

/* A description owns its strings and arrays, all from GLib's allocator. */
void description_free(Description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

/* The value for study_hash. Released files and parts depend on how it is made. Free with g_free. */
char *description_hash(const Description *description);

/* NULL if the file has none. */
const char *description_symbol_name(const Description *description, int kernel);
const char *description_kernel_layout(const Description *description, int kernel);

bool description_is_recording(const Description *description, int kernel);
bool description_has_recordings(const Description *description);

int64_t dimension_length(const Description *description, Dimension dimension);

/* NULL for a dimension that is just numbered. */
const char *const *dimension_labels(const Description *description, Dimension dimension);

bool description_has(const Description *description, const Variable *variable);

/* Whether any of the file's variables lies along the dimension. */
bool dimension_is_used(const Description *description, Dimension dimension);

#endif
