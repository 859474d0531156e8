/* A calibration whose host is the simulator, with other settings than the model's. */
#ifndef MCA_SWEEP_TESTS_CALIBRATE_SIMULATED_H
#define MCA_SWEEP_TESTS_CALIBRATE_SIMULATED_H

#include "calibrate/calibration.h"

typedef struct {
    Calibration calibration;
    GArray *truth;
    const char *shared_opcode; /* a probe that begins with it is never steady; or NULL */
} Simulated;

/* `truth` is such as "rob_size=300 alu_ports=3". */
void simulated_init(Simulated *host, const char *cpu, const char *truth);
void simulated_clear(Simulated *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulated, simulated_clear)

/* The value that calibration gave the parameter, or NAN if it gave none. */
double found(const Simulated *host, const char *name);

/* The overlay's line about the parameter, with single spaces, or "". */
char *line_of(const Simulated *host, const char *name);

#endif
