/* Caches and memory, from the latency of working sets of many sizes and from streams. */
#include "calibrate/memory.h"

#include <math.h>
#include <stdlib.h>

#include "calibrate/curves.h"
#include "support/order.h"

enum {
    KIBIBYTE = 1 << 10,
    MEBIBYTE = 1 << 20,
    SMALLEST_SET = 8 * KIBIBYTE,
    LEAST_MEMORY = 256 * MEBIBYTE,
    MOST_MEMORY = 1024 * MEBIBYTE,
    FLUSHED_SET = 4 * MEBIBYTE, /* A TLB reaches over it. */
    FEWEST_ROUNDS = 3
};

/* Whatever else the machine runs shares its last cache and its memory, so these never hold still.
 */
static const double STEADY_TIME = 0.2;
static const double STEADY_SIZE = 1;

static const char *const NAMES[PLACES] = {"l1d", "l2", "l3", "memory"};

static double size_from(double least)
{
    double size = SMALLEST_SET;
    while (size < least)
        size = next_size(size);
    return size;
}

/* A working set that misses the cache before and hits this one, even if a virtual machine has the
 * use of only a part of it. */
static double size_within(const MemorySurvey *survey, Place place)
{
    const StatedCache *caches = survey->caches;
    if (place == IN_MEMORY)
        return size_from(CLAMP(4 * caches[IN_L3].size, LEAST_MEMORY, MOST_MEMORY));
    if (place == IN_L1D)
        return SMALLEST_SET;
    const double before = caches[place - 1].size;
    return before && caches[place].size
               ? size_from(fmin(3 * before, sqrt(before * caches[place].size)))
               : 0;
}

void plan_walks(MemorySurvey *survey)
{
    const double memory = size_within(survey, IN_MEMORY);
    const double largest = 2 * fmax(survey->caches[IN_L2].size, survey->caches[IN_L3].size);
    for (int size = SMALLEST_SET; size <= largest && size < memory; size = (int)next_size(size))
        survey->chases[survey->chase_count++].bytes = size;
    for (Place place = 0; place < PLACES; place++) {
        survey->hits[place].bytes = place == IN_MEMORY ? FLUSHED_SET : size_within(survey, place);
        survey->streams[place].bytes = place == IN_L1D ? 0 : size_within(survey, place);
    }
}

/* From the faster half of the rounds, since neighbours only add time. */
static Figure figure_of_walk(const MemorySurvey *survey, const Walk *walk)
{
    Walk sorted = *walk;
    qsort(sorted.cycles, survey->rounds, sizeof *sorted.cycles, compare_doubles);
    const int count = MIN(MAX(survey->rounds / 2, FEWEST_ROUNDS), survey->rounds);
    return figure_of(sorted.cycles, count, STEADY_TIME);
}

static char *size_text(double bytes)
{
    return bytes < MEBIBYTE ? g_strdup_printf("%.0f KiB", bytes / KIBIBYTE)
                            : g_strdup_printf("%.4g MiB", round(10 * bytes / MEBIBYTE) / 10);
}

static char *obstacle_of(const MemorySurvey *survey, Figure figure)
{
    return g_strdup(survey->rounds < FEWEST_ROUNDS
                        ? "there was too little time or memory to repeat it"
                        : unsteadiness_text(figure.steadiness));
}

static void add_stated(Calibration *calibration, Parameter parameter, double value, bool is_stated)
{
    Finding finding = {.parameter = parameter, .value = value, .spread = NAN};
    if (is_stated)
        finding.evidence = g_strdup("not timed, but stated by the CPU");
    else
        finding.obstacle = g_strdup("the CPU does not state it");
    add_finding(calibration, finding, NULL);
}

static double step_in_round(const MemorySurvey *survey, Place place, int round)
{
    const Walk *outside = &survey->hits[survey->hits[place + 1].bytes ? place + 1 : IN_MEMORY];
    CurvePoint curve[MOST_CHASES];
    for (int i = 0; i < survey->chase_count; i++)
        curve[i] = (CurvePoint){survey->chases[i].bytes, survey->chases[i].cycles[round]};
    return size_at_step(curve, survey->chase_count,
                        figure_of_walk(survey, &survey->hits[place]).cycles,
                        figure_of_walk(survey, outside).cycles);
}

/* The first two levels are the core's own, so the round in which a neighbour took least of them
 * counts. Of the last one, the share that is typically left counts. */
static void find_size(Calibration *calibration, const MemorySurvey *survey, Place place)
{
    double steps[MOST_ROUNDS];
    int count = 0;
    for (int round = 0; round < survey->rounds; round++)
        if (!isnan(steps[count] = step_in_round(survey, place, round)))
            count++;
    Figure figure = figure_of(steps, count, STEADY_SIZE);
    const double step = place == IN_L3 || count == 0 ? figure.cycles : steps[count - 1];
    const double stated = survey->caches[place].size;
    const double grain = step < 2 * MEBIBYTE ? KIBIBYTE * survey->caches[place].ways : MEBIBYTE;
    Finding finding = {.parameter = named_parameter(calibration, "%s.size", NAMES[place]),
                       .value = stated_if_near(grain * round(step / grain), stated),
                       .spread = figure.spread};
    if (stated && finding.value > stated)
        finding.value = stated;
    if (finding.value == stated)
        figure.steadiness = STEADY;
    finding.obstacle = survey->rounds >= FEWEST_ROUNDS && 2 * count <= survey->rounds
                           ? g_strdup("larger working sets were not clearly slower")
                           : obstacle_of(survey, figure);
    g_autofree char *stated_text = size_text(stated);
    g_autofree char *step_text = size_text(step);
    if (count > 0)
        finding.evidence =
            g_strdup_printf("the CPU states %s, and loads slow down at %s", stated_text, step_text);
    add_finding(calibration, finding, NULL);
}

static void find_speed(Calibration *calibration, const MemorySurvey *survey, Place place,
                       bool is_latency)
{
    const Walk *walk = is_latency ? &survey->hits[place] : &survey->streams[place];
    const Figure figure = figure_of_walk(survey, walk);
    const double value = is_latency ? figure.cycles : WALK_LINE / figure.cycles;
    Finding finding = {.parameter = named_parameter(calibration, "%s.%s", NAMES[place],
                                                    is_latency ? "latency" : "bandwidth"),
                       .value = fmax(round(value), 1),
                       .spread = figure.spread,
                       .obstacle = obstacle_of(survey, figure)};
    g_autofree char *size = size_text(walk->bytes);
    if (survey->rounds > 0)
        finding.evidence =
            g_strdup_printf("%.1f %s %s", value,
                            !is_latency          ? "bytes a cycle in streaming"
                            : place == IN_MEMORY ? "cycles for a load of a flushed line in"
                                                 : "cycles for a random load in",
                            size);
    add_finding(calibration, finding, NULL);
}

static void add_cache_findings(Calibration *calibration, const MemorySurvey *survey, Place place)
{
    const StatedCache *cache = &survey->caches[place];
    if (!survey->hits[place].bytes) {
        const bool is_absent = place == IN_L3 && !cache->size && survey->caches[IN_L2].size;
        add_stated(calibration, named_parameter(calibration, "%s.size", NAMES[place]), 0,
                   is_absent);
        return;
    }
    find_size(calibration, survey, place);
    add_stated(calibration, named_parameter(calibration, "%s.ways", NAMES[place]), cache->ways,
               cache->ways);
    if (place != IN_L1D) {
        find_speed(calibration, survey, place, true);
        find_speed(calibration, survey, place, false);
    }
}

/* By Little's law, a stream has its bandwidth times the latency on the way. */
static void sustain_streams(Calibration *calibration, const MemorySurvey *survey)
{
    static const char REASON[] = "a stream needs so many lines on the way for that bandwidth";
    const Figure latency = figure_of_walk(survey, &survey->hits[IN_MEMORY]);
    const Figure pace = figure_of_walk(survey, &survey->streams[IN_MEMORY]);
    if (survey->rounds < FEWEST_ROUNDS || latency.steadiness != STEADY || pace.steadiness != STEADY)
        return;
    const double lines = ceil(latency.cycles / pace.cycles);
    raise_to(calibration, "prefetch_distance", lines, REASON);
    raise_to(calibration, "l2.mshrs", lines, REASON);
    raise_to(calibration, "l3.mshrs", lines, REASON);
}

void add_memory_findings(Calibration *calibration, const MemorySurvey *survey)
{
    const StatedCache *l1i = &survey->l1i;
    const int line_size = survey->caches[IN_L1D].line_size;
    calibration->section = "Caches and memory";
    add_stated(calibration, named_parameter(calibration, "line_size"), line_size, line_size);
    add_stated(calibration, named_parameter(calibration, "l1i.size"), l1i->size, l1i->ways);
    add_stated(calibration, named_parameter(calibration, "l1i.ways"), l1i->ways, l1i->ways);
    for (Place place = IN_L1D; place < IN_MEMORY; place++)
        add_cache_findings(calibration, survey, place);
    find_speed(calibration, survey, IN_MEMORY, true);
    find_speed(calibration, survey, IN_MEMORY, false);
    sustain_streams(calibration, survey);
}

void calibrate_memory(Calibration *calibration)
{
    MemorySurvey survey = {0};
    ask_for_caches(&survey);
    plan_walks(&survey);
    time_walks(&survey, &calibration->stopwatch);
    add_memory_findings(calibration, &survey);
}
