/* A calibration in progress: the model as corrected so far, and the means to correct it further.
 *
 * A probe is a few instructions that one property of the core limits. It is timed on the host and
 * simulated, and the parameter gets the value with which the two agree best. So no stage needs to
 * know how a CPU's model is put together. */
#ifndef MCA_SWEEP_CALIBRATE_CALIBRATION_H
#define MCA_SWEEP_CALIBRATE_CALIBRATION_H

#include "calibrate/families.h"
#include "calibrate/findings.h"
#include "measure/measure.h"
#include "model/apply.h"

typedef struct {
    Kernel *kernel; /* NULL if the model or the host lacks one of its instructions */
    HostCode *code; /* NULL if it is only simulated */
    Figure figure;
    const char *obstacle; /* why the figure cannot be used; or NULL */
} Probe;

typedef struct Calibration Calibration;

struct Calibration {
    Target *target;
    GArray *defaults; /* of Setting: those of model = hardware */
    GArray *settings; /* the same, and then what was found */
    GArray *findings;
    const char *section; /* of the findings that come next */
    Stopwatch stopwatch; /* its deadline is that of the stage at hand */

    /* Sets each probe's figure or its obstacle. Tests put a simulated host here. */
    void (*time_probes)(Calibration *calibration, Probe *const *probes, int count);
};

bool calibration_init(Calibration *calibration, Target *target, GError **error);
void calibration_clear(Calibration *calibration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calibration, calibration_clear)

typedef enum { PROBE_SIMULATED, PROBE_UNROLLED } ProbeKind;

/* From AT&T assembly. Never NULL. */
Probe *probe_new(const Calibration *calibration, const char *text, ProbeKind kind);
void probe_free(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)

GPtrArray *probe_list_new(void);

/* Why its figure cannot be used; or NULL. */
const char *obstacle_to(const Measurand *measurand);

/* The machine as corrected so far. */
Machine calibrated_machine(const Calibration *calibration);

/* The parameter of that name, which must be one that the machine has. */
Parameter named_parameter(const Calibration *calibration, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* What other settings, such as a machine file's extra_latency, add to a latency that is given. */
double added_latency(const Calibration *calibration, const GArray *settings,
                     const Parameter *parameter, const Kernel *kernel);

/* The value that would change nothing. `kernel` is for a parameter of instructions, and may
 * otherwise be NULL. */
double value_under(const Calibration *calibration, const GArray *settings,
                   const Parameter *parameter, const Kernel *kernel);

double predict_probe(const Calibration *calibration, const Probe *probe);

/* The mean of |log(predicted / measured)| over the probes. */
double misfit(const Calibration *calibration, Probe *const *probes, int count);
double misfit_with(Calibration *calibration, Setting trial, Probe *const *probes, int count);

/* A smaller gain in misfit than this is within the error of timing. */
extern const double LEAST_GAIN;

/* The value in the range with the least misfit, or the present one if that is about as good. */
double best_value(Calibration *calibration, const Parameter *parameter, int least, int most,
                  Probe *const *probes, int count);

/* Notes a finding and, unless there is an obstacle, gives the model its value. It takes the texts,
 * and fills in the section and the default. */
void add_finding(Calibration *calibration, Finding finding, const Kernel *kernel);

/* For a size that no probe shows, but that must not keep the model from what was measured. */
void raise_to(Calibration *calibration, const char *name, double least, const char *reason);

/* The stages, in the order in which they run. */
void calibrate_core(Calibration *calibration);
void calibrate_window(Calibration *calibration);
void calibrate_front_end(Calibration *calibration);
void calibrate_calls(Calibration *calibration);
void calibrate_memory(Calibration *calibration);
void calibrate_instructions(Calibration *calibration);

/* The last stage, for just these instructions. */
void calibrate_families(Calibration *calibration, const Family *families, int count);

#endif
