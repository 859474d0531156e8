#include <mpi.h>
#include <time.h>

#include "../mpi_module.h"

static void start(int *rank, int *size)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

/* A blocking call would spin, and take a CPU from the ranks that still have work. */
static int64_t combine(int64_t value, Combination how)
{
    MPI_Op operation = how == COMBINE_SUM ? MPI_SUM : MPI_MAX;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, operation, MPI_COMM_WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
        nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
    return value;
}

static void finish(void)
{
    MPI_Finalize();
}

const MpiModule mpi_module = {start, combine, finish};
