#include "model/role.h"

const char *const ROLE_NAMES[] = {
    [ROLE_MAIN] = "main", [ROLE_REMAINDER] = "remainder", [ROLE_FALLBACK] = "fallback"};

const char *role_name(const Kernel *kernel)
{
    bool has_role =
        kernel->workload.is_counted && kernel->origin && g_str_has_prefix(kernel->origin, "loop");
    return has_role ? ROLE_NAMES[kernel->workload.role] : "";
}
