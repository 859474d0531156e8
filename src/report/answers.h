/* What a results file says, worked out once for the text and the JSON.
 * A loss is a fraction: cycles per iteration over those of the baseline, less 1. */
#ifndef MCA_SWEEP_REPORT_ANSWERS_H
#define MCA_SWEEP_REPORT_ANSWERS_H

#include <math.h>

#include "analysis/curve.h"
#include "analysis/factor.h"
#include "analysis/share.h"
#include "report/doubts.h"
#include "report/wording.h"

/* Places on an axis's curve; any may be NOWHERE. */
typedef struct {
    int smallest_safe, saturates_at, largest_safe;
    int fails_at;        /* the unsafe value next to the safe ones */
    int kernel;          /* the one that loses most there, or adds most to the mean's loss */
    double loss;         /* its loss; NaN if it does not run */
    int stall;           /* the Stall that grows most on the step to there */
    double stall_growth; /* in cycles per iteration */
    const char *limit;   /* what binds there if no stall says it, as in baseline_limit; or NULL */
    bool unsteady;       /* the kernel found no steady state somewhere on the curve */

    /* The safe place if sampling has overstated every loss, and if it has understated them. */
    int lenient, strict;
    double error; /* the greatest sampling error that leaves a value open */
} Knee;

typedef enum { READING_SAFE, READING_SATURATION } Reading;

typedef struct {
    const char *name;
    const char *units;
    double baseline;         /* NaN if it has no one value */
    double minimum, maximum; /* that the parameter can take */
    bool is_delay;           /* a latency, busy time or penalty: more should be slower */
    bool is_switch;
    bool has_ceiling;     /* its safe values are the lowest: a delay, or a switch that is off */
    bool delays_loads;    /* more of it acts only by making loads wait for stores */
    bool needs_addresses; /* it is of the caches or the branches */

    int curve_start, curve_count;
    const double *curve_values;
    Knee *knees;     /* for each kernel, then the suite; NULL without a curve */
    Knee sound_knee; /* the suite's, without the kernels that are in doubt */
    bool has_sound_knee;
    bool is_flat;
    Rise rise; /* the greatest of any kernel */
    int rise_kernel, rise_count;

    Share *shares; /* for each kernel, then the suite; NULL if there is no ranking */
} Axis;

/* The outcome of one kernel, or of the suite. */
typedef struct {
    double baseline; /* cycles per iteration; NaN if the baseline failed */
    double best, worst;
    int64_t best_point, worst_point; /* the first of equals; NOWHERE if every point failed */
    int limit_axis, limit_at;        /* the change of one parameter that gains most, or NOWHERE */
    double limit_loss;
    double error;   /* of the baseline; see sampling.h */
    double divisor; /* a recording's instructions, by which its cycles are shown; 1 for a loop */
} KernelSummary;

/* Of one kernel's baseline. */
typedef struct {
    double instructions, ipc;
    double caches[CACHE_LEVELS]; /* in a thousand instructions; NaN if nothing reaches the level */
    double mispredicts;          /* likewise */
    double fetch_slots[2];       /* shares, as in Statistics */
    double data_accesses;
} MissRates;

typedef struct {
    int64_t point;
    double cost;
    double loss; /* of the suite's mean */
    double worst_loss;
    int worst_kernel;
} Choice;

typedef struct {
    int first, second; /* axes */
    double share;
} Pair;

typedef enum {
    RANKING_NONE,
    RANKING_GRID,
    RANKING_PARTIAL_GRID,
    RANKING_SALTELLI,
    RANKING_SAMPLE,
    RANKING_ONE_AT_A_TIME
} Ranking;

typedef struct {
    Results *results;
    const Description *study;
    int suite;        /* its index in arrays over kernels: the number of kernels */
    bool judges_mean; /* max_loss applies to the suite, and not to every kernel */
    Doubts *doubts;

    Axis *axes;
    Factor *factors;          /* for each parameter, the derived too */
    KernelSummary *summaries; /* for each kernel, then the suite's weighted geometric mean */

    /* Of each kernel's baseline; NULL unless study->top_down. */
    double *top_down;  /* [kernel][SLOT_USES] */
    double *front_end; /* [kernel][FRONT_END_LIMITS] */

    MissRates *misses; /* for each kernel; NULL unless study->has_misses */
    int recording_count;

    /* Along all curves, for the suite. */
    double *curve_ratio, *curve_worst_ratio;
    double curve_error; /* the greatest sampling error of any kernel */

    Ranking ranking;
    GArray *pairs; /* of Pair: the suite's, strongest first */

    GArray *front;   /* of Choice, by rising cost */
    Choice cheapest; /* within max_loss; its point is NOWHERE if there is none */
    Remarks *cheapest_doubts;
    int64_t safe_count;

    int64_t status_counts[STATUS_INVALID + 1];
    int status_kernels[STATUS_INVALID + 1]; /* where each status first occurs */
    int64_t status_points[STATUS_INVALID + 1];

    GPtrArray *warnings; /* the study's own come last */
} Answers;

/* Ranking parameters for each kernel is most of the work; without it those shares are unknown. */
Answers *answers_read(const char *path, bool rank_for_kernels, GError **error);
void answers_free(Answers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answers, answers_free)

/* Fills in a factor for each of the named parameters. */
bool read_point_factors(Results *results, char *const *names, int count, Factor *factors,
                        GError **error);

/* Whether the kernel has a say in the suite's answers: it has a weight, and its baseline ran. */
static inline bool decides(const Answers *answers, int kernel)
{
    return answers->study->weights[kernel] > 0 && !isnan(answers->summaries[kernel].baseline);
}

/* Orders safe places, so that a larger result means that a costlier machine is needed. */
static inline int demand_at(const Axis *axis, int at)
{
    return at == NOWHERE ? axis->curve_count : axis->has_ceiling ? -at : at;
}

/* The index on the curve, or NOWHERE. */
int place_of_reading(const Axis *axis, const Knee *knee, Reading reading);

/* The value at an index on the curve: "64", "yes", or "none" for NOWHERE. */
Word curve_word(const Axis *axis, int at);

/* ">= 64", "<= 3", "unlimited" or "none"; for a switch "yes", "no" or "either". Free with g_free.
 */
char *safe_text(const Axis *axis, const Knee *knee);

/* For a kernel or the suite. The caller frees them. */
Remarks *doubts_of_knee(const Answers *answers, const Axis *axis, int kernel, Reading reading);
Remarks *doubts_of_summary(const Answers *answers, int kernel);

#endif
