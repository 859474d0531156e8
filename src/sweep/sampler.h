/* The sampled designs as endless sequences that can be read at any index, from any thread. */
#ifndef MCA_SWEEP_SWEEP_SAMPLER_H
#define MCA_SWEEP_SWEEP_SAMPLER_H

#include "config/study.h"

typedef struct Sampler Sampler;

/* `method` is random, lhs, sobol or saltelli. */
Sampler *sampler_new(const Study *study, Method method);
void sampler_free(Sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* Makes the first `count` samples readable, up to MAX_POINTS. Not while others read. */
void sampler_extend(Sampler *sampler, int64_t count);

/* Gives each axis a level: an index into its values. */
void sampler_levels(const Sampler *sampler, int64_t index, int *levels);

/* The number of combinations of the axes' values. */
double space_size(const Study *study);

#endif
