/* What a call and its return cost. The model's front end takes them as fast as two jumps and has no
 * parameter for more, so the return is given the micro-ops that take as long. */
#include "calibrate/calibration.h"

enum { LENGTHS = 3, CALLS = 8, TRIPS = 10, MOST_UOPS = 24 };

#define FILLER(pairs) ".rept " #pairs "\nxor %r8d, %r8d\nxorps %xmm9, %xmm9\n.endr\n"

/* A jump stands for the call, which in a kernel would also stand for its function. */
#define KERNEL(pairs) FILLER(pairs) "jmp 1f\n1:" FILLER(pairs) "ret"

static const char *const KERNELS[LENGTHS] = {KERNEL(0), KERNEL(3), KERNEL(6)};

#if HOST_CAN_MEASURE

/* The 8 is CALLS. */
#define CALLING(pairs)                                                                             \
    __attribute__((visibility("hidden"))) void calibrate_call_##pairs(uint64_t trips);             \
    __asm__(".pushsection .text\n.globl calibrate_call_" #pairs                                    \
            "\n.p2align 6\ncalibrate_call_" #pairs ":\n"                                           \
            "1: .rept 8\n" FILLER(pairs) "call 2f\n.endr\ndec %rdi\njnz 1b\nret\n"                 \
                                         ".p2align 6\n2:" FILLER(pairs) "ret\n.popsection");       \
    static void call_once_##pairs(uint64_t rounds, uint32_t seed)                                  \
    {                                                                                              \
        (void)seed;                                                                                \
        calibrate_call_##pairs(TRIPS *rounds);                                                     \
    }                                                                                              \
    static void call_twice_##pairs(uint64_t rounds, uint32_t seed)                                 \
    {                                                                                              \
        call_once_##pairs(2 * rounds, seed);                                                       \
    }

CALLING(0)
CALLING(3)
CALLING(6)

#define ROUTINES(pairs)                                                                            \
    {                                                                                              \
        call_once_##pairs, call_twice_##pairs, (double)CALLS *TRIPS                                \
    }

static const RoutinePair CALLERS[LENGTHS] = {ROUTINES(0), ROUTINES(3), ROUTINES(6)};

#else

static const RoutinePair CALLERS[LENGTHS];

#endif

void calibrate_calls(Calibration *calibration)
{
    Measurand measurands[LENGTHS];
    for (int i = 0; i < LENGTHS; i++)
        measurands[i] = (Measurand){.routines = CALLERS[i]};
    measure_together(&calibration->stopwatch, measurands, LENGTHS);

    g_autoptr(GPtrArray) probes = probe_list_new();
    const char *obstacle = NULL;
    for (int i = 0; i < LENGTHS; i++) {
        Probe *probe = probe_new(calibration, KERNELS[i], PROBE_SIMULATED);
        g_ptr_array_add(probes, probe);
        if (!probe->kernel)
            return;
        probe->kernel->is_loop = true;
        probe->figure = measurands[i].timing.figure;
        obstacle = obstacle ? obstacle : obstacle_to(&measurands[i]);
    }
    const Probe *bare = probes->pdata[0];
    Finding finding = {.parameter = named_parameter(calibration, "uops.opcode.RET64"),
                       .spread = bare->figure.spread,
                       .obstacle = g_strdup(obstacle)};
    if (bare->figure.cycles > 0)
        finding.evidence =
            g_strdup_printf("%.2f cycles for a call and its return", bare->figure.cycles);
    if (!obstacle)
        finding.value = best_value(calibration, &finding.parameter, 1, MOST_UOPS,
                                   (Probe **)probes->pdata, LENGTHS);
    add_finding(calibration, finding, bare->kernel);
}
