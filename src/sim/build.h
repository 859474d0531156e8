/* The out-of-order pipeline is written once and compiled as a full and a lean build. The latter
 * leaves out all that most sweeps do not need, at compile time: listeners, pressure samples,
 * aliasing and barriers, the micro-op queue, buffers of size 0, and renaming that depends on time.
 */
#ifndef MCA_SWEEP_SIM_BUILD_H
#define MCA_SWEEP_SIM_BUILD_H

#ifndef DETAILED
#define DETAILED 1
#endif

#endif
