#include "kernel/properties.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    if (!loading_is_sound("blocks.csv", "", data, size))
        abort();
    return 0;
}
