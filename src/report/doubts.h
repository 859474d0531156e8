/* What a results file knows against its kernels, and how that is told beside an answer. */
#ifndef MCA_SWEEP_REPORT_DOUBTS_H
#define MCA_SWEEP_REPORT_DOUBTS_H

#include "report/remarks.h"
#include "store/results.h"

#define NO_STEADY_STATE "no steady state was found, so its figures are approximate"

typedef struct {
    const Description *study;
    Remarks *shared;     /* against all kernels alike, so that leaving some out cannot help */
    Remarks **of_kernel; /* each sentence begins with the kernel's name */
} Doubts;

/* Those that are stored, and that a baseline found no steady state. `results` must outlive them. */
Doubts *doubts_read(Results *results, GError **error);
Doubts *doubts_of_study(const Description *study, const double *baseline_statuses);
void doubts_free(Doubts *doubts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doubts, doubts_free)

/* The kernel is an index, or NOWHERE for all. */
void doubts_record(Doubts *doubts, int kernel, const char *kind, const char *text);

bool is_doubted(const Doubts *doubts, int kernel);

void tell_shared_doubts(Remarks **remarks, const Doubts *doubts);

/* `unsteady` adds that a simulation behind this answer found no steady state. */
void tell_kernel_doubts(Remarks **remarks, const Doubts *doubts, int kernel, bool unsteady);

/* Both of those, for the figures of one kernel. */
Remarks *doubts_of_kernel(const Doubts *doubts, int kernel, bool unsteady);

/* The doubted kernels that an answer rests on. Only the first few are named. */
enum { MOST_SUSPECTS_NAMED = 3 };

typedef struct {
    int count;
    const char *first; /* its name */
} Suspects;

/* Counts one more, and returns whether it is among those whose doubts are told. */
bool add_suspect(Suspects *suspects, const char *name);

/* Tells what the answer is without any doubted kernel; NULL if no kernel is then left. */
void tell_alternative(Remarks **remarks, Suspects suspects, const char *answer);

#endif
