/* The decoders, the micro-op cache and branches, whose probes are too long or too irregular to be
 * kernels. */
#include <math.h>

#include "calibrate/calibration.h"
#include "calibrate/curves.h"
#include "measure/loop.h"

enum {
    SHORTEST_LOOP = 512,
    LOOP_LENGTHS = 12, /* up to 24,576 instructions, which no micro-op cache holds */
    JUMPS = 16,
    JUMP_TRIPS = 30,
    COIN_FLIPS = 24,
    COIN_WORDS = 8,
    RCX = 1
};

#if HOST_CAN_MEASURE

static void jump(uint64_t trips)
{
    __asm__ volatile(".p2align 6\n1: .rept %c1 - 1\njmp 2f\n.p2align 5\n2:\n.endr\ndec %0\njnz 1b"
                     : "+r"(trips)
                     : "i"(JUMPS)
                     : "cc");
}

static void jump_once(uint64_t rounds, uint32_t seed)
{
    (void)seed;
    jump(rounds * JUMP_TRIPS);
}

static void jump_twice(uint64_t rounds, uint32_t seed)
{
    (void)seed;
    jump(2 * rounds * JUMP_TRIPS);
}

/* Each branch tests a bit of a word that was made a trip earlier, so its operand is ready. With a
 * mask of 0 the bits are fixed, and half of the branches are still taken. Each routine has its own
 * copy, so that neither spoils what the predictor knows of the other. */
#define FLIPPING(name, mask)                                                                       \
    static void name(uint64_t rounds, uint32_t seed)                                               \
    {                                                                                              \
        uint64_t state = seed * UINT64_C(0x9e3779b97f4a7c15);                                      \
        for (uint64_t trip = 0; trip < rounds * COIN_WORDS; trip++) {                              \
            uint32_t kept = (mask);                                                                \
            __asm__("" : "+r"(kept));                                                              \
            uint32_t word = ((uint32_t)(state >> 40) & kept) ^ 0x96696996;                         \
            state = state * UINT64_C(6364136223846793005) + 1;                                     \
            __asm__ volatile(".set coin, 0\n.rept %c2\ntest $1 << coin, %1\njz 1f\nnop\n"          \
                             ".p2align 4\n1: .set coin, coin + 1\n.endr"                           \
                             : "+r"(state)                                                         \
                             : "r"(word), "i"(COIN_FLIPS)                                          \
                             : "cc");                                                              \
        }                                                                                          \
    }

FLIPPING(flip_fixed_coins, 0)
FLIPPING(flip_fair_coins, UINT32_MAX)

static const RoutinePair JUMPING = {jump_once, jump_twice, JUMP_TRIPS *JUMPS};
static const RoutinePair GUESSING = {flip_fixed_coins, flip_fair_coins,
                                     0.5 * COIN_WORDS *COIN_FLIPS};

#else

static const RoutinePair JUMPING;
static const RoutinePair GUESSING;

#endif

/* Zero idioms of three bytes, which neither ports nor fetch hold back. */
static HostCode *long_loop(int instructions)
{
    HostCode *code = host_code_new();
    for (int i = 0; i < instructions - 1; i++) {
        const guint8 reg = (guint8)(i % 8);
        const guint8 integer[] = {0x45, 0x31, 0xc0 | reg << 3 | reg};
        const guint8 vector[] = {0x0f, 0x57, 0xc0 | reg << 3 | reg};
        g_byte_array_append(code->bytes, i % 2 ? vector : integer, sizeof integer);
    }
    append_loop_end(code->bytes, RCX);
    code->instruction_count = instructions;
    return code;
}

static Finding finding_of(const Calibration *calibration, const char *name,
                          const Measurand *measurand)
{
    return (Finding){.parameter = named_parameter(calibration, "%s", name),
                     .spread = measurand->timing.figure.spread,
                     .obstacle = g_strdup(obstacle_to(measurand))};
}

/* The micro-op cache shows only where it is faster than the decoders. */
static void find_uop_cache(Calibration *calibration, const Measurand *loops)
{
    CurvePoint curve[LOOP_LENGTHS];
    for (int i = 0; i < LOOP_LENGTHS; i++) {
        const Figure *figure = &loops[i].timing.figure;
        const double size = loops[i].code->instruction_count;
        const bool is_known = !loops[i].failure && figure->steadiness != UNSTEADY_SHARED;
        curve[i] = (CurvePoint){size, is_known ? figure->cycles / size : NAN};
    }
    const double step =
        size_at_step(curve, LOOP_LENGTHS, curve[0].cost, curve[LOOP_LENGTHS - 1].cost);
    Finding finding = finding_of(calibration, "uop_cache_size", &loops[0]);
    if (isnan(step) && !finding.obstacle)
        finding.obstacle = g_strdup("long loops were not seen to be slower than short ones");
    if (!finding.obstacle) {
        finding.value =
            stated_if_near(round(step), calibrated_machine(calibration).mechanisms.uop_cache_size);
        finding.evidence = g_strdup_printf("loops slow down at %.0f instructions", step);
    }
    add_finding(calibration, finding, NULL);
}

static void find_decode_width(Calibration *calibration, const Measurand *longest)
{
    const Machine machine = calibrated_machine(calibration);
    const double rate = longest->code->instruction_count / longest->timing.figure.cycles;
    Finding finding = finding_of(calibration, "decode_width", longest);
    finding.value = count_of_rate(rate);
    if (rate > 0)
        finding.evidence = g_strdup_printf("%.2f instructions a cycle in a loop of %d", rate,
                                           longest->code->instruction_count);
    if (!finding.obstacle && machine.mechanisms.uop_cache_size == 0 &&
        finding.value < machine.sizes[SIZE_DISPATCH_WIDTH])
        finding.obstacle = g_strdup("it would slow every loop of a model with no micro-op cache");
    add_finding(calibration, finding, NULL);
}

static void find_branch_costs(Calibration *calibration, const Measurand *jumps,
                              const Measurand *guesses)
{
    Finding taken = finding_of(calibration, "taken_branches", jumps);
    taken.value = count_of_rate(1 / jumps->timing.figure.cycles);
    if (!jumps->failure)
        taken.evidence = g_strdup_printf("%.2f jumps a cycle", 1 / jumps->timing.figure.cycles);
    add_finding(calibration, taken, NULL);

    Finding penalty = finding_of(calibration, "mispredict_penalty", guesses);
    penalty.value = round(guesses->timing.figure.cycles);
    if (!guesses->failure)
        penalty.evidence = g_strdup_printf("%.2f cycles more for every second random branch",
                                           guesses->timing.figure.cycles);
    add_finding(calibration, penalty, NULL);
}

void calibrate_front_end(Calibration *calibration)
{
    Measurand measurands[LOOP_LENGTHS + 2] = {[LOOP_LENGTHS] = {.routines = JUMPING},
                                              {.routines = GUESSING}};
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func((GDestroyNotify)host_code_free);
    for (int i = 0, size = SHORTEST_LOOP; i < LOOP_LENGTHS; i++, size = (int)next_size(size)) {
        g_ptr_array_add(codes, long_loop(size));
        measurands[i] =
            (Measurand){codes->pdata[i], .looping = {.is_loop = true, .trip_register = RCX}};
    }
    measure_together(&calibration->stopwatch, measurands, G_N_ELEMENTS(measurands));
    calibration->section = "Front end and branches";
    find_uop_cache(calibration, measurands);
    find_decode_width(calibration, &measurands[LOOP_LENGTHS - 1]);
    find_branch_costs(calibration, &measurands[LOOP_LENGTHS], &measurands[LOOP_LENGTHS + 1]);
}
