#include "replay/run.h"
#include "sim/toy.h"

enum { LINE = 64, KIB = 1024, HIT = 4, SECOND = 12, THIRD = 40, MEMORY = 200 };

/* One access that moves on by a line in each trip, with caches of 4, 32 and 256 KiB. */
static Toy *stream(int64_t footprint, bool stores, bool chases)
{
    static MemoryOperand operand;
    operand = (MemoryOperand){.bytes = 8,
                              .loads = !stores,
                              .stores = stores,
                              .stream = {.kind = STREAM_STRIDED, .stride = LINE}};
    Toy *toy = toy_new();
    Instruction *access =
        toy_add(toy, ANY_PORT, stores ? 1 : HIT, stores ? NO_REGISTER : A, chases ? A : B);
    access->may_load = !stores;
    access->may_store = stores;
    access->memory_operands = &operand;
    access->memory_operand_count = 1;
    Mechanisms *on = &toy->machine.mechanisms;
    on->caches[CACHE_L1D] = (Cache){4 * KIB, 8, HIT, UNLIMITED};
    on->caches[CACHE_L2] = (Cache){32 * KIB, 8, SECOND, UNLIMITED};
    on->caches[CACHE_L3] = (Cache){256 * KIB, 8, THIRD, UNLIMITED};
    on->memory_latency = MEMORY;
    on->footprint = footprint;
    return toy;
}

static Statistics run(Toy *toy, int64_t iterations)
{
    KernelRunner *runner = kernel_runner_new();
    simulator_load(toy->simulator, &toy->machine, &toy->kernel);
    const Loaded loaded = {toy->simulator, &toy->machine, &toy->kernel,
                           .sizes = toy->machine.sizes};
    const RunOptions options = {.iterations = iterations,
                                .level = LEVEL_EVENTS,
                                .histogram_bins = 4,
                                .top_down = true,
                                .counts_misses = true};
    Statistics statistics = run_kernel(runner, &loaded, &options, NULL)->statistics;
    kernel_runner_free(runner);
    CU_ASSERT_EQUAL(statistics.status, STATUS_GOOD);
    return statistics;
}

static double cycles_a_trip(Toy *toy)
{
    const Statistics statistics = run(toy, ITERATIONS_STEADY);
    return (double)statistics.cycles / (double)statistics.iterations;
}

#define ASSERT_TRIP_TAKES(toy, cycles)                                                             \
    CU_ASSERT_DOUBLE_EQUAL(cycles_a_trip(toy), cycles, (cycles) / 100.0)

TEST(a_chase_costs_the_latency_of_the_level_that_holds_it)
{
    ASSERT_TRIP_TAKES(stream(4 * KIB, false, true), HIT);
    ASSERT_TRIP_TAKES(stream(8 * KIB, false, true), SECOND);
    ASSERT_TRIP_TAKES(stream(32 * KIB, false, true), SECOND);
    ASSERT_TRIP_TAKES(stream(256 * KIB, false, true), THIRD);
    ASSERT_TRIP_TAKES(stream(1024 * KIB, false, true), MEMORY);
    ASSERT_TRIP_TAKES(stream(INT64_C(1) << 36, false, true), MEMORY);
}

TEST(a_random_chase_hits_as_often_as_the_cache_covers_the_footprint)
{
    Toy *toy = stream(16 * KIB, false, true);
    toy->instructions[0].memory_operands->stream = (Stream){.kind = STREAM_INDIRECT};
    ASSERT_TRIP_TAKES(toy, 0.25 * HIT + 0.75 * SECOND);
}

TEST(a_stream_costs_its_bytes_over_the_bandwidth_and_stores_twice_that)
{
    for (int stores = 0; stores < 2; stores++) {
        Toy *toy = stream(4096 * KIB, stores, false);
        toy->machine.mechanisms.memory_bandwidth = 5;
        ASSERT_TRIP_TAKES(toy, (1 + stores) * LINE / 5.0);
        toy = stream(16 * KIB, stores, false);
        toy->machine.mechanisms.l2_bandwidth = 16;
        ASSERT_TRIP_TAKES(toy, (1 + stores) * LINE / 16.0);
    }
}

TEST(misses_in_flight_bound_the_throughput)
{
    for (int level = CACHE_L1D; level < CACHE_LEVELS; level++) {
        Toy *toy = stream(4096 * KIB, false, false);
        toy->machine.mechanisms.caches[level].mshrs = 5;
        ASSERT_TRIP_TAKES(toy, MEMORY / 5.0);
    }
}

/* A store holds its entry from its dispatch, which is a cycle before its issue. */
TEST(stores_that_miss_are_bound_by_the_store_queue)
{
    Toy *toy = stream(4096 * KIB, true, false);
    toy->machine.sizes[SIZE_STORE_QUEUE] = 4;
    ASSERT_TRIP_TAKES(toy, (1 + MEMORY - HIT) / 4.0);
}

TEST(the_prefetcher_hides_as_much_latency_as_its_distance_allows)
{
    Toy *toy = stream(4096 * KIB, false, true);
    Mechanisms *on = &toy->machine.mechanisms;
    on->prefetch_distance = 4;
    ASSERT_TRIP_TAKES(toy, MEMORY / 5.0);
    on->prefetch_distance = 32;
    ASSERT_TRIP_TAKES(toy, SECOND);
    on->caches[CACHE_L2].size = on->caches[CACHE_L3].size = 0;
    on->memory_latency = 100;
    ASSERT_TRIP_TAKES(toy, HIT);
}

TEST(a_footprint_that_fits_changes_nothing)
{
    const int64_t lengths[] = {ITERATIONS_STEADY, 1, 1000};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        const Statistics none = run(stream(0, false, true), lengths[i]);
        const Statistics fits = run(stream(4 * KIB, false, true), lengths[i]);
        CU_ASSERT_EQUAL(fits.iterations, none.iterations);
        CU_ASSERT_EQUAL(fits.cycles, none.cycles);
        CU_ASSERT_DOUBLE_EQUAL(fits.rob_occupancy, none.rob_occupancy, 0);
        CU_ASSERT_DOUBLE_EQUAL(fits.top_down[SLOT_MEMORY], none.top_down[SLOT_MEMORY], 0);
        CU_ASSERT_EQUAL(fits.cache_accesses[CACHE_L1D], none.iterations);
        CU_ASSERT_EQUAL(fits.cache_misses[CACHE_L1D], 0);
        CU_ASSERT_DOUBLE_EQUAL(fits.cycles_error, 0, 0);
    }
}
