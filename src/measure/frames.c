#include "measure/frames.h"

#if HOST_CAN_MEASURE

#include <math.h>
#include <unistd.h>

enum {
    /* Long beside the clock's grain, and short beside the pauses of a neighbour on the core. */
    RUN_TICKS = 3000,
    FRAME_TICKS = 8000, /* Slower work gets fewer frames. */
    FEWEST_FRAMES = 8,
    WARM_UP_RUNS = 8,
    CHAIN_TRIPS = 2,
    EXTRA_CHAIN_TRIPS = 8,
    CANARY_TRIPS = 450
};

#define CHAIN_LINKS 40

#define REPEATING(name, count, instruction)                                                        \
    static void name(uint64_t trips, uint32_t seed)                                                \
    {                                                                                              \
        uint64_t value = seed;                                                                     \
        __asm__ volatile(".p2align 6\n1: .rept " G_STRINGIFY(count) "\n" instruction               \
                                                                    "\n.endr\ndec %0\njnz 1b"      \
                         : "+r"(trips), "+a"(value)                                                \
                         : "c"(1L)                                                                 \
                         : "cc");                                                                  \
    }

/* A neighbour on the core delays a chain of multiplications much less than one of additions. The
 * additions are of a register, since some cores add a constant in no time at all. */
REPEATING(multiply, CHAIN_LINKS, "imul %2, %1")
REPEATING(add, CHAIN_LINKS, "add %2, %1")
REPEATING(canary, 5, "nopl (%1)")

int64_t read_counter(int counter)
{
    int64_t count = 0;
    if (counter != NO_COUNTER)
        return read(counter, &count, sizeof count) == sizeof count ? count : 0;
    __builtin_ia32_lfence();
    count = (int64_t)__builtin_ia32_rdtsc();
    __builtin_ia32_lfence();
    return count;
}

static inline float time_of(Routine routine, uint64_t rounds, uint32_t seed, int counter)
{
    int64_t start = read_counter(counter);
    routine(rounds, seed);
    return (float)(read_counter(counter) - start);
}

static double least_time(Routine routine, uint64_t rounds, int counter)
{
    float least = INFINITY;
    for (uint32_t run = 0; run < WARM_UP_RUNS; run++)
        least = fminf(least, time_of(routine, rounds, run, counter));
    return fmax(least, 1);
}

/* It is 3 on most cores, and up to 6 on small or old ones. */
static double multiplication_latency(void)
{
    enum { TRIPS = 100 };
    double products = INFINITY;
    double sums = INFINITY;
    for (int turn = 0; turn < 3; turn++) {
        products = fmin(products, least_time(multiply, TRIPS, NO_COUNTER));
        sums = fmin(sums, least_time(add, TRIPS, NO_COUNTER));
    }
    return round(products / sums);
}

double cycles_per_tick(void)
{
    enum { TRIPS = 200 };
    return TRIPS * CHAIN_LINKS * multiplication_latency() /
           (least_time(multiply, 2 * TRIPS, NO_COUNTER) - least_time(multiply, TRIPS, NO_COUNTER));
}

void take_frames(const RoutinePair *pair, int counter, int most_frames, Frames *frames)
{
    uint64_t rounds = 1 + (uint64_t)(RUN_TICKS / least_time(pair->longer, 1, counter));
    frames->extra_work = pair->extra_work * (double)rounds;
    frames->chain_cycles =
        counter == NO_COUNTER ? EXTRA_CHAIN_TRIPS * CHAIN_LINKS * multiplication_latency() : 0;
    uint32_t seed = (uint32_t)read_counter(NO_COUNTER);
    const float allowance = (float)most_frames * FRAME_TICKS;
    float spent = 0;
    int count = 0;
    for (; count < most_frames && (spent < allowance || count < FEWEST_FRAMES); count++) {
        Frame frame;
        seed = seed * 1664525 + 1013904223;
        frame.canaries[0] = time_of(canary, CANARY_TRIPS, 0, counter);
        /* A short run would show how long the core takes to change from the canary's work. */
        if (rounds > 1)
            pair->longer(1, ~seed);
        frame.runs[0] = time_of(pair->shorter, rounds, seed, counter);
        frame.runs[1] = time_of(pair->longer, rounds, seed, counter);
        frame.chains[0] = time_of(multiply, CHAIN_TRIPS, 0, counter);
        frame.chains[1] = time_of(multiply, CHAIN_TRIPS + EXTRA_CHAIN_TRIPS, 0, counter);
        frame.canaries[1] = time_of(canary, CANARY_TRIPS, 0, counter);
        frames->frames[count] = frame;
        /* Being descheduled once must not end it. */
        spent += fminf(frame.runs[0] + frame.runs[1], allowance / 32);
    }
    frames->count = count;
}

#else

int64_t read_counter(int counter)
{
    (void)counter;
    return 0;
}

double cycles_per_tick(void)
{
    return 0;
}

void take_frames(const RoutinePair *pair, int counter, int most_frames, Frames *frames)
{
    (void)pair;
    (void)counter;
    (void)most_frames;
    frames->count = 0;
}

#endif
