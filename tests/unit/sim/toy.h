/* A small machine, and kernels for it, built without LLVM. */
#ifndef MCA_SWEEP_TESTS_SIM_TOY_H
#define MCA_SWEEP_TESTS_SIM_TOY_H

#include "sim/simulator.h"
#include "unit.h"

enum { PORT_0, PORT_1, ANY_PORT, TOY_RESOURCES };
/* LOW_A is a part of A. All are in register file 1. */
enum { A = 1, B, C, LOW_A, TOY_REGISTERS };
enum { TOY_INSTRUCTIONS = 8, TRACED = 64 };

typedef struct {
    int64_t dispatched;
    int64_t issued;
    int64_t executed;
    int64_t retired;
    int port;
    bool eliminated;
} Trace;

typedef struct {
    Machine machine;
    Kernel kernel;
    Instruction instructions[TOY_INSTRUCTIONS];
    Write writes[TOY_INSTRUCTIONS];
    Read reads[TOY_INSTRUCTIONS];
    ResourceUse uses[TOY_INSTRUCTIONS];
    Simulator *simulator;
    Trace trace[TRACED];
} Toy;

/* Two wide, with two ports behind one buffer, and no other limit that short kernels reach.
 * There is one toy: a call starts it afresh. */
Toy *toy_new(void);

/* One micro-op that holds `resource` for a cycle. Registers may be NO_REGISTER. */
Instruction *toy_add(Toy *toy, int resource, int latency, RegisterId written, RegisterId read);

const Outcome *toy_run(Toy *toy, int64_t iterations, bool extrapolate);

/* Also fills toy->trace. */
const Outcome *toy_trace(Toy *toy, int64_t iterations);

#endif
