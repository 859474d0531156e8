#include <stdlib.h>

#include "trace/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    g_autofree char *path = temporary_file();
    seal(path, data, size);
    if (read_whole(path) == READ_WRONGLY)
        abort();
    g_unlink(path);
    return 0;
}
