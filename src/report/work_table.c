#include "report/work_table.h"

#include "report/json_stream.h"
#include "report/pairing.h"

bool tells_work(const Description *study)
{
    for (int k = 0; study->elements && k < study->kernel_count; k++)
        if (!isnan(study->elements[k]))
            return true;
    return false;
}

Columns *work_table(const Answers *answers, int count, bool fit)
{
    const Description *study = answers->study;
    Columns *table = columns_new("lrrRRrl", fit);
    columns_add(table, "kernel", "elements", "flops", "bytes loaded", "bytes stored",
                "cycles/element", "loop");
    for (int k = 0; k < count; k++) {
        columns_add(table, study->kernels[k], value_word(study->elements[k]).text,
                    value_word(study->flops[k]).text, value_word(study->bytes_loaded[k]).text,
                    value_word(study->bytes_stored[k]).text,
                    cycles_word(answers->summaries[k].baseline / study->elements[k]).text,
                    study->kernel_roles[k]);
    }
    return table;
}

void add_work_json(json_t *object, const Description *study, int kernel)
{
    if (!study->elements)
        return;
    const char *function = function_of_kernel(study, kernel), *role = study->kernel_roles[kernel];
    json_object_set_new(object, "function", function ? text_json(function) : json_null());
    json_object_set_new(object, "role", *role ? text_json(role) : json_null());
    json_object_set_new(object, "elements", number_json(study->elements[kernel]));
    json_object_set_new(object, "flops", number_json(study->flops[kernel]));
    json_object_set_new(object, "bytes_loaded", number_json(study->bytes_loaded[kernel]));
    json_object_set_new(object, "bytes_stored", number_json(study->bytes_stored[kernel]));
}
