#include "kernel/properties.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    if (!loading_is_sound("k.txt", "Disassembly of section .text:\n", data, size))
        abort();
    return 0;
}
