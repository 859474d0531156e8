/* A temporary folder for compilers. The files of one study share it, so that a Fortran file finds
 * the modules of those before it. */
#ifndef MCA_SWEEP_KERNEL_SCRATCH_H
#define MCA_SWEEP_KERNEL_SCRATCH_H

#include <glib.h>

typedef struct {
    char *folder; /* NULL until it is needed */
} Scratch;

const char *scratch_folder(Scratch *scratch, GError **error);
void scratch_clear(Scratch *scratch); /* removes the folder and its files */

#endif
