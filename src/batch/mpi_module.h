/* All that the program asks of MPI. It is a module of its own, loaded only under a launcher,
 * because linking the MPI library would slow every start and tie the program to one MPI. */
#ifndef MCA_SWEEP_BATCH_MPI_MODULE_H
#define MCA_SWEEP_BATCH_MPI_MODULE_H

#include <stdint.h>

#define MPI_MODULE_PATH "lib/mca-sweep/mpi.so"
#define MPI_MODULE_SYMBOL "mpi_module"

typedef enum { COMBINE_LARGEST, COMBINE_SUM } Combination;

/* An error of MPI ends all ranks, so none of these returns one. */
typedef struct {
    void (*start)(int *rank, int *size);
    int64_t (*combine)(int64_t value, Combination how); /* waits for all ranks */
    void (*finish)(void);
} MpiModule;

#endif
