/* Turns the signals that end a batch job into a request to stop. */
#ifndef MCA_SWEEP_CLI_SIGNALS_H
#define MCA_SWEEP_CLI_SIGNALS_H

#include <stdatomic.h>

/* The number of the first such signal, or 0. */
extern atomic_int stop_signal;

void catch_stop_signals(void);

#endif
