#include "cli/variants.h"

#include <string.h>

#include "support/error.h"

bool read_variants(char **words, GArray *variants, GError **error)
{
    for (; words && *words; words++) {
        char *equals = strchr(*words, '=');
        if (!equals || equals == *words)
            return fail(error, ERROR_USAGE, "--variant %s: write it as NAME=FLAGS", *words);
        *equals = '\0';
        g_array_append_vals(variants, &(Variant){*words, equals + 1}, 1);
    }
    return true;
}
