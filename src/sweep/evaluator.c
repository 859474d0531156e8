#include "sweep/evaluator.h"

#include <string.h>

enum { KEPT_LOWERINGS = 8 };

typedef struct {
    Simulator *simulator;
    Machine machine;
    Kernel *kernel; /* a changeable copy of `stock` */
    const Kernel *stock;
    bool is_baseline;
    double classes[MAX_COLUMNS];
} Lowering;

struct Evaluator {
    const Sweep *sweep;
    Setting *settings; /* the baseline's, then one for each column */
    int size_indices[MAX_COLUMNS];
    Lowering lowerings[KEPT_LOWERINGS];
    int oldest;
};

Evaluator *evaluator_new(const Sweep *sweep)
{
    const Study *study = sweep->study;
    Evaluator *evaluator = g_new0(Evaluator, 1);
    evaluator->sweep = sweep;
    evaluator->settings = g_new(Setting, study->setting_count + study->column_count);
    for (int i = 0; i < study->setting_count; i++)
        evaluator->settings[i] = study->settings[i];
    for (int i = 0; i < study->column_count; i++) {
        evaluator->settings[study->setting_count + i].parameter = study->columns[i].parameter;
        evaluator->size_indices[i] = parameter_size_index(&study->columns[i].parameter);
    }
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    for (int i = 0; i < KEPT_LOWERINGS; i++) {
        g_clear_pointer(&evaluator->lowerings[i].simulator, simulator_free);
        g_free(evaluator->lowerings[i].kernel);
    }
    g_free(evaluator->settings);
    g_free(evaluator);
}

static void load(Evaluator *evaluator, Lowering *lowering, const Kernel *stock, const double *point)
{
    const Study *study = evaluator->sweep->study;
    int count = study->setting_count;
    for (int i = 0; point && i < study->column_count; i++)
        evaluator->settings[count++].value = point[i];
    if (lowering->stock != stock) {
        g_free(lowering->kernel);
        lowering->kernel = changeable_kernel(stock);
        lowering->stock = stock;
    }
    lowering->is_baseline = !point;
    lowering->machine = *study->stock;
    apply_to_machine(&lowering->machine, evaluator->settings, count);
    apply_to_kernel(lowering->kernel, stock, &lowering->machine, evaluator->settings, count);
    simulator_load(lowering->simulator, &lowering->machine, lowering->kernel);
}

/* NULL if memory runs out. */
static Lowering *find_lowering(Evaluator *evaluator, const Kernel *stock, const double *point)
{
    const Study *study = evaluator->sweep->study;
    double classes[MAX_COLUMNS];
    size_t bytes = point ? study->column_count * sizeof *classes : 0;
    for (int i = 0; point && i < study->column_count; i++)
        classes[i] = lowering_class(&study->columns[i].parameter, point[i]);

    Lowering *spare = NULL;
    for (int i = KEPT_LOWERINGS - 1; i >= 0; i--) {
        Lowering *lowering = &evaluator->lowerings[i];
        if (lowering->stock != stock)
            spare = lowering;
        else if (lowering->is_baseline == !point && memcmp(lowering->classes, classes, bytes) == 0)
            return lowering;
    }
    if (!spare) {
        spare = &evaluator->lowerings[evaluator->oldest];
        evaluator->oldest = (evaluator->oldest + 1) % KEPT_LOWERINGS;
    }
    if (!spare->simulator)
        spare->simulator = simulator_new();
    if (!spare->simulator)
        return NULL;
    memcpy(spare->classes, classes, bytes);
    load(evaluator, spare, stock, point);
    return spare;
}

const Outcome *evaluate_point(Evaluator *evaluator, int kernel, const double *point,
                              const RunOptions *options)
{
    static const Outcome out_of_memory = {.statistics.status = STATUS_INVALID,
                                          .failure = FAILURE_OUT_OF_MEMORY,
                                          .failed_instruction = -1};
    Lowering *lowering = find_lowering(evaluator, evaluator->sweep->kernels[kernel], point);
    if (!lowering)
        return &out_of_memory;
    int32_t sizes[SIZE_COUNT];
    memcpy(sizes, lowering->machine.sizes, sizeof sizes);
    for (int i = 0; point && i < evaluator->sweep->study->column_count; i++)
        if (evaluator->size_indices[i] >= 0)
            sizes[evaluator->size_indices[i]] = size_from_value(point[i]);
    return simulator_run(lowering->simulator, sizes, options);
}
