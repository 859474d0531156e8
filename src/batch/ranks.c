#include "batch/ranks.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define USE_SHARDS "give each process --shard I/N"

/* Slurm's come last: an mpirun inside a job sees them too. */
static const struct {
    const char *rank;
    const char *size;
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

Ranks ranks_from_launcher(void)
{
    Ranks alone = {.size = 1};
    if (g_strcmp0(g_getenv("MCA_SWEEP_MPI"), "no") == 0)
        return alone;
    for (size_t i = 0; i < G_N_ELEMENTS(LAUNCHERS); i++) {
        const char *rank = g_getenv(LAUNCHERS[i].rank), *size = g_getenv(LAUNCHERS[i].size);
        if (!rank || !size)
            continue;
        Ranks ranks = {.rank = (int)strtol(rank, NULL, 10), .size = (int)strtol(size, NULL, 10)};
        return ranks.size > 1 ? ranks : alone;
    }
    return alone;
}

static bool launcher_serves_mpi(void)
{
    return g_getenv("PMIX_RANK") || g_getenv("PMI_RANK") || g_getenv("OMPI_COMM_WORLD_RANK") ||
           g_getenv("MV2_COMM_WORLD_RANK");
}

bool ranks_join(Ranks *ranks, const char *module, GError **error)
{
    int launched = ranks->size;
    if (!module)
        return fail(error, ERROR_USAGE,
                    "started as %d ranks, but this mca-sweep was built without MPI; build it where "
                    "CMake finds MPI, or " USE_SHARDS,
                    launched);
    if (!launcher_serves_mpi())
        return fail(error, ERROR_USAGE,
                    "started as %d tasks by an srun without MPI support; use mpirun or "
                    "'srun --mpi=pmix', or " USE_SHARDS,
                    launched);
    /* MPI's own plug-ins look for its symbols globally. */
    void *library = dlopen(module, RTLD_NOW | RTLD_GLOBAL);
    const MpiModule *mpi = library ? dlsym(library, MPI_MODULE_SYMBOL) : NULL;
    if (!mpi)
        return fail(error, ERROR_JOB, "%s; load the MPI that mca-sweep was built with", dlerror());
    int rank, size;
    mpi->start(&rank, &size);
    if (size != launched) {
        mpi->finish();
        return fail(error, ERROR_USAGE,
                    "started as %d ranks, but MPI sees %d; use the launcher of the MPI that "
                    "mca-sweep was built with, or " USE_SHARDS,
                    launched, size);
    }
    *ranks = (Ranks){rank, size, mpi};
    return true;
}

void ranks_leave(Ranks *ranks)
{
    /* The launcher may kill this rank as soon as another has left with an error. */
    if (ranks->mpi) {
        fflush(stdout);
        ranks->mpi->finish();
    }
    ranks->mpi = NULL;
}

int64_t ranks_largest(const Ranks *ranks, int64_t value)
{
    return ranks->mpi ? ranks->mpi->combine(value, COMBINE_LARGEST) : value;
}

int64_t ranks_sum(const Ranks *ranks, int64_t value)
{
    return ranks->mpi ? ranks->mpi->combine(value, COMBINE_SUM) : value;
}

bool ranks_agree(const Ranks *ranks, const char *text)
{
    int64_t hash = g_str_hash(text);
    int64_t most = ranks_largest(ranks, hash);
    return most == -ranks_largest(ranks, -hash);
}
