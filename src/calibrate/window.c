/* Finds the size of the reorder buffer. Two chains of square roots, with filler after each, run
 * side by side while both fit in the buffer, and take twice as long once they do not. */
#include <math.h>

#include "calibrate/calibration.h"

enum { CHAIN = 24, MOST_FILLER = 1024, CUTS = 4, PRECISION = 4 };

static const double HALF_WAY = 1.5;
static const double CLEAR_STEP = 1.4;

/* Zero idioms take an entry, but on most cores neither a register nor a port. */
static Probe *window_probe(const Calibration *calibration, int filler)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int chain = 0; chain < 2; chain++) {
        for (int i = 0; i < CHAIN; i++)
            g_string_append_printf(text, "sqrtsd %%xmm%d, %%xmm%d\n", chain, chain);
        for (int i = 0; i < filler; i++)
            g_string_append(text, i % 2 ? "xorps %xmm2, %xmm2\n" : "xor %eax, %eax\n");
    }
    return probe_new(calibration, text->str, PROBE_UNROLLED);
}

typedef struct {
    Calibration *calibration;
    const char *obstacle;
    double spread; /* the widest so far */
} Search;

static void time_fillers(Search *search, const int *fillers, int count, double *cycles)
{
    g_autoptr(GPtrArray) probes = probe_list_new();
    for (int i = 0; i < count; i++)
        g_ptr_array_add(probes, window_probe(search->calibration, fillers[i]));
    search->calibration->time_probes(search->calibration, (Probe **)probes->pdata, count);
    for (int i = 0; i < count; i++) {
        const Probe *probe = probes->pdata[i];
        cycles[i] = probe->figure.cycles;
        search->spread = fmax(search->spread, probe->figure.spread);
        /* On the step itself timings scatter, and either side will do. */
        if (probe->obstacle && probe->figure.steadiness != UNSTEADY_SCATTERED)
            search->obstacle = probe->obstacle;
    }
}

/* The least filler with which the chains take longer than `limit`. */
static int find_step(Search *search, double limit)
{
    int low = 0;
    int high = MOST_FILLER;
    while (high - low > PRECISION && !search->obstacle) {
        int fillers[CUTS - 1];
        double cycles[CUTS - 1];
        for (int i = 0; i < CUTS - 1; i++)
            fillers[i] = low + (high - low) * (i + 1) / CUTS;
        time_fillers(search, fillers, CUTS - 1, cycles);
        for (int i = 0; i < CUTS - 1 && fillers[i] < high; i++)
            *(cycles[i] > limit ? &high : &low) = fillers[i];
    }
    return (low + high) / 2;
}

void calibrate_window(Calibration *calibration)
{
    Search search = {.calibration = calibration};
    double together;
    time_fillers(&search, (const int[]){0}, 1, &together);
    const int step = find_step(&search, HALF_WAY * together);
    double sides[2] = {NAN, NAN};
    search.spread = 0;
    if (!search.obstacle)
        time_fillers(&search, (const int[]){MAX(step - CHAIN, 0), step + CHAIN}, 2, sides);
    if (!search.obstacle && !(sides[1] > CLEAR_STEP * sides[0]))
        search.obstacle = "no length of filler clearly kept two chains apart";

    /* Half-way up the step, a chain starts when three quarters of the one before have retired. */
    const int entries = step + CHAIN / 4 + 1;
    Finding finding = {.parameter = named_parameter(calibration, "rob_size"),
                       .value = entries,
                       .spread = search.spread,
                       .obstacle = g_strdup(search.obstacle)};
    const int present = calibrated_machine(calibration).sizes[SIZE_ROB];
    if (ABS(entries - present) <= MAX(PRECISION, LEAST_GAIN * present))
        finding.value = present;
    if (!search.obstacle)
        finding.evidence = g_strdup_printf(
            "at %d entries, give or take %d, two chains go from %.0f to %.0f cycles", entries,
            PRECISION, sides[0], sides[1]);
    calibration->section = "Reorder buffer";
    add_finding(calibration, finding, NULL);
}
