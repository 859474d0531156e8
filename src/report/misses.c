#include "report/misses.h"

#include "analysis/suite.h"
#include "report/json_stream.h"
#include "report/top_down.h"

static const char *const MISS_VARIABLES[] = {"baseline_instructions",   "baseline_cycles",
                                             "baseline_cache_accesses", "baseline_cache_misses",
                                             "baseline_mispredicts",    "baseline_topdown_fetch"};
enum { INSTRUCTIONS, CYCLES, ACCESSES, MISSES, MISPREDICTS, FETCH_SLOTS, COLUMNS };

static MissRates misses_of(double *const columns[COLUMNS], size_t kernel)
{
    double instructions = columns[INSTRUCTIONS][kernel];
    double scale = instructions > 0 ? 1000 / instructions : NAN;
    MissRates misses = {.instructions = instructions > 0 ? instructions : NAN,
                        .ipc = instructions / columns[CYCLES][kernel],
                        .data_accesses =
                            scale * columns[ACCESSES][kernel * CACHE_LEVELS + CACHE_L1D],
                        .mispredicts = scale * columns[MISPREDICTS][kernel]};
    for (size_t level = 0, at = kernel * CACHE_LEVELS; level < CACHE_LEVELS; level++, at++)
        misses.caches[level] = columns[ACCESSES][at] > 0 ? scale * columns[MISSES][at] : NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(misses.fetch_slots); i++)
        misses.fetch_slots[i] = columns[FETCH_SLOTS][kernel * G_N_ELEMENTS(misses.fetch_slots) + i];
    return misses;
}

static void find_divisors(Answers *answers)
{
    g_auto(Suite) mean = suite_new(1);
    for (int k = 0; k < answers->suite; k++) {
        KernelSummary *summary = &answers->summaries[k];
        if (description_is_recording(answers->study, k)) {
            summary->divisor = answers->misses[k].instructions;
            answers->recording_count++;
        }
        if (decides(answers, k))
            suite_add(&mean, k, &summary->divisor, 1, answers->study->weights[k]);
    }
    suite_finish(&mean);
    if (answers->recording_count > 0)
        answers->summaries[answers->suite].divisor = mean.ratio[0];
}

bool read_misses(Answers *answers, GError **error)
{
    if (!answers->study->has_misses)
        return true;
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < COLUMNS; i++) {
        g_ptr_array_add(columns,
                        results_read_all(answers->results, MISS_VARIABLES[i], NULL, error));
        if (!columns->pdata[i])
            return false;
    }
    answers->misses = g_new(MissRates, answers->suite);
    for (int k = 0; k < answers->suite; k++)
        answers->misses[k] = misses_of((double **)columns->pdata, k);
    find_divisors(answers);
    return true;
}

bool tells_misses(const Answers *answers)
{
    bool tells = answers->recording_count > 0;
    for (int k = 0; answers->misses && k < answers->suite; k++)
        tells |= answers->misses[k].caches[CACHE_L1D] > 0;
    return tells;
}

static Word rate_word(double rate)
{
    Word word = {""};
    if (!isnan(rate))
        g_snprintf(word.text, sizeof word.text, "%.2f", rate);
    return word;
}

Columns *misses_table(const Answers *answers, const int *kernels, int count, bool fit)
{
    Columns *table = columns_new("lrrrrrrR", fit);
    columns_add(table, "kernel", "l1i", "l1d", "l2", "l3", "mispredicts", "IPC", "instructions");
    for (int i = 0; i < count; i++) {
        int kernel = kernels ? kernels[i] : i;
        const MissRates *misses = &answers->misses[kernel];
        bool is_recorded = description_is_recording(answers->study, kernel);
        columns_add(
            table, answers->study->kernels[kernel], rate_word(misses->caches[CACHE_L1I]).text,
            rate_word(misses->caches[CACHE_L1D]).text, rate_word(misses->caches[CACHE_L2]).text,
            rate_word(misses->caches[CACHE_L3]).text,
            is_recorded ? rate_word(misses->mispredicts).text : "", rate_word(misses->ipc).text,
            is_recorded ? cycles_word(misses->instructions).text : "");
    }
    return table;
}

void add_misses_json(json_t *object, const Answers *answers, int kernel)
{
    const MissRates *misses = &answers->misses[kernel];
    json_t *caches = json_object();
    for (int level = 0; level < CACHE_LEVELS; level++)
        json_object_set_new(caches, cache_names[level], number_json(misses->caches[level]));
    json_object_update_new(object, json_pack("{sb so so so so so}", "is_recording",
                                             description_is_recording(answers->study, kernel),
                                             "instructions", number_json(misses->instructions),
                                             "ipc", number_json(misses->ipc), "misses_per_thousand",
                                             caches, "mispredicts_per_thousand",
                                             number_json(misses->mispredicts), "topdown_fetch",
                                             shares_json(fetch_miss_names, misses->fetch_slots)));
}
