/* Whole configs, and with them values, ranges and expressions. */
#include "config/properties.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? data : "", size);
    g_autofree char *clean = text_from_bytes(text, strlen(text), "t.ini", NULL);
    g_autoptr(Config) config = config_parse(clean, "t.ini", NULL, NULL);
    bool opens_files = config && (config_entry(config, "machine", "overlay") ||
                                  config_entry(config, "design", "points"));
    bool accepted;
    if (!opens_files && !config_is_handled(text, &accepted))
        abort();
    return 0;
}
