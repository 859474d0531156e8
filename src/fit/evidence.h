/* What the measurements say of one value of one knob, and whether that is enough to keep it. */
#ifndef MCA_SWEEP_FIT_EVIDENCE_H
#define MCA_SWEEP_FIT_EVIDENCE_H

#include "fit/measurement.h"
#include "fit/predictor.h"

/* The kernels that are fitted, in shuffled order, under the predictor's indices. */
typedef struct {
    Predictor *predictor;
    GArray *knobs;
    const Measurement *const *measurements;
    int count;
    double mean_error; /* as the knobs stand */
} Training;

/* Sums over kernels of the fall in their loss, which is their relative error up to 100%. */
typedef struct {
    double gain;
    double squares;
    double noise;  /* like `squares`, but no kernel counts for more than chance could give it */
    double direct; /* the gain of the kernels that hold nothing but the knob's instructions */
    int improved;
    int worsened;
    bool dropped; /* it was given up on a sample, or a kernel no longer runs */
} Evidence;

void training_refresh(Training *training);

/* The most that could be gained by making the knob's kernels faster (-1), or slower (+1). */
double room_to_gain(const Training *training, int knob, int direction);

/* Gives up early once a gain of `to_beat` is unlikely; -INFINITY never does. */
Evidence weigh_value(const Training *training, int knob, double value, double to_beat);

/* For the way back. */
Evidence evidence_reversed(Evidence evidence);

/* The least gain for which the knob is worth a line of the overlay. */
double least_gain(const Training *training, int knob);
bool is_supported(const Training *training, int knob, const Evidence *evidence);

#endif
