/* llvm-mca's report on one kernel, as text or JSON. */
#ifndef MCA_SWEEP_VIEWS_REPORT_H
#define MCA_SWEEP_VIEWS_REPORT_H

#include <jansson.h>

#include "support/error.h"
#include "sweep/evaluator.h"

/* In the order of printing. */
typedef enum {
    VIEW_SUMMARY,
    VIEW_TOP_DOWN, /* has no flag: with a mechanism on, it goes with the views on either side */
    VIEW_BOTTLENECKS,
    VIEW_INSTRUCTION_INFO,
    VIEW_DISPATCH,
    VIEW_SCHEDULER,
    VIEW_RETIRE,
    VIEW_REGISTER_FILES,
    VIEW_RESOURCE_PRESSURE,
    VIEW_TIMELINE,
    VIEW_KINDS
} ViewKind;

/* Tables give the model's own figures, with no simulation. */
typedef enum { TABLES_NONE, TABLES_NORMAL, TABLES_FULL } Tables;

/* Lets a long text leave as it is made. `take` is offered the text after a whole line, and may
 * empty it; if it returns false, the rest is not wanted. */
typedef struct {
    bool (*take)(void *context, GString *text);
    void *context;
} Drain;

typedef struct {
    bool shown[VIEW_KINDS];
    Tables tables;
    bool encodings;
    bool barriers;
    int64_t timeline_iterations; /* at most */
    int64_t timeline_cycles;     /* at most; 0 for no limit */
    int64_t summary_width;       /* shown in place of the machine's dispatch width, unless 0 */
    Drain drain;                 /* may be left 0 */
} ViewOptions;

/* In instructions. A run with a footprint has no period to skip, and may take hundreds of cycles
 * for each. */
enum { MOST_VIEWED_WITH_MISSES = 1 << 17 };

/* What a report is about: an experiment's baseline, for so many iterations. */
typedef struct Scenario {
    Experiment experiment;
    Machine *machine; /* with the settings applied, as is the kernel */
    Kernel *kernel;
    int64_t iterations;
    bool is_cut_short; /* more were asked for than views can follow with a footprint */
    bool extrapolate;
    const struct Scenario *listed; /* if not NULL, what instruction info describes instead */
} Scenario;

/* `settings` is an array of Setting. Every argument must outlive the scenario. */
Scenario scenario_of(const Machine *stock, const Kernel *kernel, const GArray *settings,
                     int64_t iterations, bool extrapolate);
void scenario_clear(Scenario *scenario);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scenario, scenario_clear)

/* For a stuck or invalid run. Sets an error that names the culprit, and returns false. */
bool fail_run(const Scenario *scenario, const Outcome *outcome, GError **error);

typedef struct ViewReport ViewReport;

/* Simulates the scenario. Both arguments must outlive the report. */
ViewReport *view_report_new(const Scenario *scenario, const ViewOptions *options, GError **error);
void view_report_free(ViewReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ViewReport, view_report_free)

void view_report_print(const ViewReport *report, GString *out);

/* An element of "CodeRegions". */
json_t *view_report_json(const ViewReport *report, const char *name);

/* The value of "TargetInfo". */
json_t *target_json(const Machine *machine);

/* Appends the document in llvm-mca's layout, and drops the reference to it. */
void print_json(GString *out, json_t *document);

#endif
