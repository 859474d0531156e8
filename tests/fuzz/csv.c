#include "config/properties.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autofree char *text = text_from_bytes(data, size, "t.csv", NULL);
    if (text && !csv_is_handled(text))
        abort();
    return 0;
}
