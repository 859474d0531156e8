#include "model/parameter_row.h"

#include <string.h>

const ParameterRow *parameter_row_named(const char *name)
{
    const ParameterRow *family = NULL;
    size_t length = strcspn(name, ".");
    for (const ParameterRow *row = PARAMETER_TABLE; row < PARAMETER_TABLE + PARAMETER_KINDS;
         row++) {
        if (g_str_equal(row->name, name))
            return row;
        if (strncmp(row->name, name, length) == 0 && !row->name[length])
            family = row;
    }
    return family;
}
