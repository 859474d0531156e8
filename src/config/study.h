/* A config resolved for one CPU, and checked. Read-only once made. */
#ifndef MCA_SWEEP_CONFIG_STUDY_H
#define MCA_SWEEP_CONFIG_STUDY_H

#include "config/config.h"
#include "config/expression.h"
#include "config/layers.h"
#include "model/apply.h"
#include "model/statistics.h"

enum { MAX_COLUMNS = 256, MAX_POINTS = 1000 * 1000 * 1000 };

typedef enum {
    METHOD_GRID,
    METHOD_RANDOM,
    METHOD_ONE_AT_A_TIME,
    METHOD_LHS,
    METHOD_SOBOL,
    METHOD_SALTELLI,
    METHOD_LIST,
    METHOD_SEARCH,
    METHOD_COUNT
} Method;

extern const char *const METHOD_NAMES[METHOD_COUNT];

bool method_takes_samples(Method method);

/* How sobol and saltelli draw their points. The first correlates some axes, and is kept so that the
 * runs that began with it can be finished. */
enum { SEQUENCE_PLAIN_SOBOL = 1, SEQUENCE_DECORRELATED = 2 };

static inline bool method_has_sequence(Method method)
{
    return method == METHOD_SOBOL || method == METHOD_SALTELLI;
}

/* What must stay within max_loss: each kernel, or their weighted geometric mean. */
typedef enum { GOAL_EVERY_KERNEL, GOAL_SUITE, GOAL_SCOPES } GoalScope;

extern const char *const GOAL_SCOPE_NAMES[GOAL_SCOPES];

/* A parameter that points set. A point is one double for each column. */
typedef struct {
    Parameter parameter;
    double baseline; /* NAN for instructions whose values differ */
    const Entry *entry;

    double *values; /* of an axis: ascending and distinct */
    int count;
    Expression *expression; /* of a derived column; it reads earlier columns only */
} Column;

typedef struct {
    const Config *config;
    const Machine *stock;
    Machine extended; /* the stock machine with new_ports, on which parameters are found */
    Machine baseline;
    Setting *settings; /* the model, overlays and [machine]: what makes `baseline` of `stock` */
    int setting_count;
    Model model;
    Setting *model_settings; /* those of the model alone */
    int model_setting_count;

    Column columns[MAX_COLUMNS]; /* the axes, then the derived */
    int axis_count;
    int column_count;

    Method method;
    int64_t samples; /* for a search, the most points that it may try; 0 if it is left to choose */
    int64_t seed;
    int64_t sequence;
    Expression *where; /* or NULL */
    double *listed;    /* METHOD_LIST: [listed_count][axis_count] */
    int64_t listed_count;

    double max_loss; /* a fraction: 0.02 */
    GoalScope applies_to;
    Expression *cost; /* of a point; by default the sum of its sizes relative to the baseline */
    bool cost_given;

    int64_t iterations; /* 0 for steady */
    StatisticsLevel level;
    bool curves;
    bool asks_top_down;
    char *output; /* with ".CPU" before ".h5" if the config names several */

    /* INI that gives this study with no other config, overlay or list of points. It is the same for
     * configs that mean the same, and leaves out the output's name. */
    char *resolved;
} Study;

/* `config` and `stock` must outlive the study. `features` are those of the target, for the resolved
 * text. The kernels, lowered for `stock`, give the baseline of latency.X and some warnings. */
Study *study_new(const Config *config, const Machine *stock, const char *features,
                 const Kernel *const *kernels, int kernel_count, GPtrArray *warnings,
                 GError **error);

/* The study for a caller's own points. The named parameters are its axes, in that order, and it
 * derives the others that `base` derives. It has no design, curves or output. */
Study *study_with_axes(const Study *base, const char *const *names, int name_count,
                       const Kernel *const *kernels, int kernel_count, GPtrArray *warnings,
                       GError **error);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

/* Also rewrites the resolved text. A design made before must be made again. */
void study_set_sequence(Study *study, int64_t sequence, const char *features);

/* Whether it is of an out-of-order core, and either asks for the top-down variables or sets, sweeps
 * or derives a hardware mechanism. */
bool study_has_top_down(const Study *study);

/* Whether any of its kernels has addresses at any point: a recording, or a loop with a footprint.
 */
bool study_meets_memory(const Study *study);

/* Whether the model sets this parameter of caches or branches for a study that never meets them.
 * The resolved text leaves those out, so that such a study's hash does not depend on them. */
bool is_idle_model_setting(const Study *study, const Parameter *parameter);

/* Fills in a point's derived columns from its axes. */
void study_derive(const Study *study, double *point);

/* Whether the derived values are in range. The error names their line and the point. */
bool study_check_point(const Study *study, const double *point, GError **error);

/* Tells whether `where` keeps the point and, if so, checks its derived values and its cost. */
bool study_admit(const Study *study, const double *point, bool *kept, GError **error);

/* "rob_size = 64, dispatch_width = 2": the axes alone. Free with g_free. */
char *study_point_text(const Study *study, const double *point);

/* `study->output` for another name, such as that of -o. Free with g_free. */
char *study_output_name(const Study *study, const char *name);

/* The last of the settings that is of this parameter, or NULL. */
const Setting *find_setting(const Setting *settings, int count, const Parameter *parameter);

/* Appends a setting for a name in new_ports, unless `settings` have one. */
bool declare_port(const Machine *stock, const char *name, GArray *settings, GError **error);

/* Whether the study's model gives this parameter this very value. */
bool is_from_model(const Study *study, const Setting *setting);

/* Appends "NAME = stock" for each setting of the model that the config took away. */
void append_dropped_settings(GString *out, const Study *study);

/* Appends the line "new_ports = ...", which stands for their settings, if there are any. */
void append_new_ports(GString *out, const Study *study);

/* For a command without a config. Appends to `settings`, an array of Setting, those of --model and
 * of the [machine] sections of the files in `overlays`. Either may be NULL. */
bool read_machine(const char *model, const GPtrArray *overlays, const Machine *stock,
                  GArray *settings, GPtrArray *warnings, GError **error);

/* [kernels] windows, as Program has it. */
bool read_windows(const Config *config, int64_t *windows, GError **error);

/* Applies [kernels] `key`, "weights" or "work", to the factors of the kernels that it names. */
bool read_kernel_factors(const Config *config, const char *key, const Kernel *const *kernels,
                         int kernel_count, double *factors, GError **error);

#endif
