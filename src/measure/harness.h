/* The machine code around the copies of a kernel. It lives at fixed addresses, so that it needs
 * no register of its own, and is for a child process only. */
#ifndef MCA_SWEEP_MEASURE_HARNESS_H
#define MCA_SWEEP_MEASURE_HARNESS_H

#include "measure/measure.h"

enum { GENERAL_REGISTERS = 16, RDX = 2, RSP = 4, MOST_EXTRA_TRIPS = 6 };

/* Sets what every routine starts from. False, or NULL, if the memory cannot be mapped. */
bool harness_prepare(const HostCode *code, const uint64_t registers[GENERAL_REGISTERS]);

/* Each round runs the copies from the same registers and an empty pipeline. A loop makes that many
 * trips instead, and a few more that depend on the seed. */
Routine harness_build(const HostCode *code, Looping looping, int copies);

/* Readable and writable memory at exactly this address, or NULL. */
void *map_at(uintptr_t address, size_t size);

#endif
