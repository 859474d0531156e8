#include "fit/evidence.h"

#include <math.h>

enum { FIRST_SAMPLE = 24, FEW_KERNELS = 200 };

#define NOTICEABLE 0.002    /* a smaller change in a kernel's error counts as none */
#define FINEST_ERROR 0.005  /* no measurement is taken to be more exact */
#define CHANCE_ERRORS 8     /* chance moves a kernel by at most so many mean errors */
#define TELLING_SHARE 0.003 /* changes that remove less of the error do not help other kernels */

/* Past 100% it grows slowly, so that one wild measurement does not steer the fit. */
static double loss(const Training *training, int kernel, double cycles)
{
    double error = relative_error(cycles, training->measurements[kernel]->cycles);
    return error <= 1 ? error : 1 + log(error);
}

static double present_loss(const Training *training, int kernel)
{
    return loss(training, kernel, predictor_cycles(training->predictor, kernel));
}

static const Knob *knob_at(const Training *training, int knob)
{
    return &g_array_index(training->knobs, Knob, knob);
}

void training_refresh(Training *training)
{
    double sum = 0;
    for (int i = 0; i < training->count; i++)
        sum += present_loss(training, i);
    training->mean_error = sum / training->count;
}

static double room_in_kernel(const Training *training, int kernel, int direction)
{
    double shortfall =
        training->measurements[kernel]->cycles - predictor_cycles(training->predictor, kernel);
    return shortfall * direction > 0 ? present_loss(training, kernel) : 0;
}

double room_to_gain(const Training *training, int knob, int direction)
{
    const GArray *touched = predictor_touched(training->predictor, knob);
    double room = 0;
    for (guint i = 0; i < touched->len; i++)
        room += room_in_kernel(training, g_array_index(touched, int, i), direction);
    return room;
}

/* Among thousands of blocks, one that happens to hold a single opcode is just another sample. */
static bool is_direct(const Training *training, const Knob *knob, const Measurement *measurement)
{
    if (knob_is_broad(knob) || knob->kin || (training->count > FEW_KERNELS && !measurement->pinned))
        return false;
    const Kernel *kernel = measurement->kernel;
    for (int i = 0; i < kernel->count; i++)
        if (!knob_matches(knob, &kernel->instructions[i]))
            return false;
    return true;
}

static void add_kernel(Evidence *evidence, const Training *training, int knob, int kernel,
                       double cycles)
{
    if (isnan(cycles)) {
        evidence->dropped = true;
        return;
    }
    double gain = present_loss(training, kernel) - loss(training, kernel, cycles);
    if (gain == 0)
        return;
    double by_chance = fmin(fabs(gain), CHANCE_ERRORS * fmax(training->mean_error, FINEST_ERROR));
    evidence->gain += gain;
    evidence->squares += gain * gain;
    evidence->noise += by_chance * by_chance;
    evidence->improved += gain > NOTICEABLE;
    evidence->worsened += gain < -NOTICEABLE;
    if (is_direct(training, knob_at(training, knob), training->measurements[kernel]))
        evidence->direct += gain;
}

/* The sample's gain, scaled up to all the kernels, with two standard errors to spare. One more
 * lucky kernel is allowed for, or a rare effect would never be seen. */
static bool is_hopeless(const Evidence *evidence, int seen, int total, double to_beat)
{
    double lucky = 0.2;
    double spread = sqrt((evidence->squares + lucky * lucky) * (1 - (double)seen / total));
    return (evidence->gain + 2 * spread) * total / seen < to_beat;
}

Evidence weigh_value(const Training *training, int knob, double value, double to_beat)
{
    const GArray *touched = predictor_touched(training->predictor, knob);
    const int *kernels = (const int *)(void *)touched->data;
    int total = (int)touched->len;
    g_autofree double *cycles = g_new(double, total);
    Evidence evidence = {0};
    for (int seen = 0; seen < total && !evidence.dropped;) {
        int count = MIN(MAX(FIRST_SAMPLE, seen / 2), total - seen);
        predictor_try(training->predictor, knob, value, kernels + seen, count, cycles);
        for (int i = 0; i < count; i++)
            add_kernel(&evidence, training, knob, kernels[seen + i], cycles[i]);
        seen += count;
        evidence.dropped |= seen < total && is_hopeless(&evidence, seen, total, to_beat);
    }
    return evidence;
}

Evidence evidence_reversed(Evidence evidence)
{
    Evidence reversed = evidence;
    reversed.gain = -evidence.gain;
    reversed.direct = -evidence.direct;
    reversed.improved = evidence.worsened;
    reversed.worsened = evidence.improved;
    return reversed;
}

/* A share of the error that is left, so that clean data show fine changes and noisy data do not. */
double least_gain(const Training *training, int knob)
{
    double share = knob_is_broad(knob_at(training, knob)) ? 0.002 : 0.0003;
    return fmax(0.02, share * training->mean_error * training->count);
}

/* A broad knob shifts many kernels a little by accident, so it must stand out further. */
bool is_supported(const Training *training, int knob, const Evidence *evidence)
{
    if (evidence->dropped || evidence->gain < least_gain(training, knob))
        return false;
    if (evidence->direct >= 0.1 && evidence->worsened == 0)
        return true;
    double sigmas = knob_is_broad(knob_at(training, knob)) ? 2.5 : 1.5;
    return evidence->gain >= sigmas * sqrt(evidence->noise) &&
           evidence->gain >= TELLING_SHARE * training->mean_error * training->count;
}
