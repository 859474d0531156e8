#include "kernel/properties.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autofree char *text = marked_text(data, size);
    if (!loading_is_sound("k.s", "", text, strlen(text)))
        abort();
    return 0;
}
