#include "sweep/workloads.h"

#include <math.h>
#include <string.h>

#include "model/role.h"

static bool is_main_loop(const Kernel *kernel)
{
    return g_str_equal(role_name(kernel), ROLE_NAMES[ROLE_MAIN]);
}

static bool share_function(const Kernel *one, const Kernel *other)
{
    return one->function && g_strcmp0(one->function, other->function) == 0 &&
           g_strcmp0(one->file, other->file) == 0 &&
           g_strcmp0(strrchr(one->name, '@'), strrchr(other->name, '@')) == 0;
}

/* The branch that closes a loop belongs to its `for`, and to nothing that was inlined. */
static int closing_line(const Kernel *loop)
{
    int last = loop->count - 1;
    while (last > 0 && loop->instructions[last].operation != OPERATION_BRANCH)
        last--;
    return loop->instructions[last].line;
}

static int by_closing_line(const void *one, const void *other, void *kernels)
{
    const Kernel *const *all = kernels;
    return closing_line(all[*(const int *)one]) - closing_line(all[*(const int *)other]);
}

/* Compilers lay loops out in any order, so the source's lines decide. */
static void number_loops(const Kernel *const *kernels, int count, int *numbers)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    for (int k = 0; k < count; k++)
        if (is_main_loop(kernels[k]))
            g_array_append_val(order, k);
    g_array_sort_with_data(order, by_closing_line, (void *)kernels);
    for (int i = 0, number = 0, previous = 0; i < (int)order->len; i++) {
        int k = g_array_index(order, int, i), line = closing_line(kernels[k]);
        number += line == 0 || line != previous;
        numbers[k] = number;
        previous = line;
    }
}

void describe_workloads(const Sweep *sweep, Description *description)
{
    int count = sweep->kernel_count;
    bool is_any_counted = false;
    for (int k = 0; k < count; k++)
        is_any_counted |= sweep->kernels[k]->workload.is_counted;
    if (!is_any_counted)
        return;
    description->elements = g_new(double, count);
    description->flops = g_new(double, count);
    description->bytes_loaded = g_new(double, count);
    description->bytes_stored = g_new(double, count);
    description->peak_flops = g_new(double, count);
    description->kernel_functions = g_new0(char *, count + 1);
    description->kernel_roles = g_new0(char *, count + 1);
    description->kernel_loops = g_new0(int, count);
    for (int k = 0; k < count; k++) {
        const Kernel *kernel = sweep->kernels[k];
        const Workload *work = workload_of(kernel);
        description->elements[k] = work->elements;
        description->flops[k] = work->flops;
        description->bytes_loaded[k] = work->bytes_loaded;
        description->bytes_stored[k] = work->bytes_stored;
        description->peak_flops[k] = sweep->peak_flops ? sweep->peak_flops[k] : NAN;
        description->kernel_functions[k] = g_strdup(kernel->function ? kernel->function : "");
        description->kernel_roles[k] = g_strdup(role_name(kernel));
    }
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && share_function(sweep->kernels[first], sweep->kernels[end]))
            end++;
        number_loops(sweep->kernels + first, end - first, description->kernel_loops + first);
    }
}
