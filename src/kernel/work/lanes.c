#include "kernel/work/lanes.h"

#include <string.h>

size_t start_among(const char *name, const char *starts)
{
    while (*starts) {
        size_t length = strcspn(starts, " ");
        if (*name == *starts && strncmp(name, starts, length) == 0)
            return length;
        starts += length + (starts[length] == ' ');
    }
    return 0;
}

size_t find_arithmetic(const ArithmeticRow *table, const char *name, Arithmetic *per_lane)
{
    for (; table->starts; table++) {
        size_t length = start_among(name, table->starts);
        if (length) {
            *per_lane = table->per_lane;
            return length;
        }
    }
    return 0;
}
