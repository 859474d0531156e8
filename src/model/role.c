#include "model/role.h"

#include <math.h>

const char *const ROLE_NAMES[] = {
    [ROLE_MAIN] = "main", [ROLE_REMAINDER] = "remainder", [ROLE_FALLBACK] = "fallback"};

const char *role_name(const Kernel *kernel)
{
    bool has_role =
        kernel->workload.is_counted && kernel->origin && g_str_has_prefix(kernel->origin, "loop");
    return has_role ? ROLE_NAMES[kernel->workload.role] : "";
}

const Workload *workload_of(const Kernel *kernel)
{
    static const Workload uncounted = {
        .elements = NAN, .flops = NAN, .bytes_loaded = NAN, .bytes_stored = NAN};
    return kernel->workload.is_counted ? &kernel->workload : &uncounted;
}
