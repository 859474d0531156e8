/* What the places in a recorded program are called. */
#ifndef MCA_SWEEP_KERNEL_RECORDED_NAMES_H
#define MCA_SWEEP_KERNEL_RECORDED_NAMES_H

#include "trace/recording.h"

/* A readable name for each symbol, with parameters where those tell two functions apart. */
GStrv recorded_function_names(const Recording *recording);

/* "longest_match+0x40", and in stripped code the offset in the file, "gzip+0x4a50". Neither depends
 * on where the code was loaded. `names` are the above, or NULL for the linker's. */
char *recorded_place_name(const Recording *recording, char *const *names, uint64_t address);

#endif
