/* Two results files, A and B, side by side. A change is B's cycles per unit of work over A's,
 * less 1: negative where B wins. */
#ifndef MCA_SWEEP_REPORT_COMPARISON_H
#define MCA_SWEEP_REPORT_COMPARISON_H

#include <stdio.h>

#include "analysis/factor.h"
#include "report/doubts.h"
#include "report/pairing.h"

typedef struct {
    int64_t count; /* of shared points at which this side is faster */
    int64_t point; /* A's number of the one at which it leads most */
    double change; /* there */
} Wins;

typedef struct {
    char *name;
    int kernels[SIDES];
    double weight; /* A's; at 0 the kernel is shown, and decides nothing */
    double work[SIDES];
    bool has_work;        /* if not, an iteration counts as one unit on a side that gives none */
    Remarks *doubts;      /* against the pairing or the work */
    double cycles[SIDES]; /* per unit of work, at the baselines; NaN if one failed */
    double change;
    double error; /* of the change, from sampling; see sampling.h */
    Wins wins[SIDES];
    int64_t lost_count; /* of shared points at which only B fails */
} Contest;

typedef struct {
    Results *results[SIDES];
    const Description *studies[SIDES];
    Doubts *doubts[SIDES];
    const char *variants[SIDES]; /* or NULL */
    GArray *contests;            /* of Contest */
    GPtrArray *unmatched[SIDES]; /* names */
    const char *missing;         /* the first kernel of A with a weight that B lacks, or NULL */
    int side_loops;              /* remainder and fallback loops, which are left out */
    double mean_change;          /* geometric, with A's weights */
    int64_t shared_points;       /* with the same values of the same axes */
    Factor *factors;             /* A's axes, if there are shared points */
    GPtrArray *warnings;
} Comparison;

/* With `variants`, each side has only its kernels named KERNEL@VARIANT. They are borrowed. */
Comparison *comparison_new(char *const paths[SIDES], char *const *variants, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* What is known against a kernel's figures on either side, or for NULL against the mean. The
 * caller frees them. */
Remarks *doubts_of_contest(const Comparison *comparison, const Contest *contest);

bool contest_is_doubted(const Comparison *comparison, const Contest *contest);
void tell_contest_doubts(Remarks **remarks, const Comparison *comparison, const Contest *contest);

void print_comparison(const Comparison *comparison, bool whole, FILE *out);

/* `verdict` is the gate's, or NULL; it is consumed. */
void print_comparison_json(const Comparison *comparison, json_t *verdict, FILE *out);

#endif
