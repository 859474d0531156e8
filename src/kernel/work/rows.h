/* Which of a loop's pointers lead into one array, as those to the rows of a stencil do. */
#ifndef MCA_SWEEP_KERNEL_WORK_ROWS_H
#define MCA_SWEEP_KERNEL_WORK_ROWS_H

#include "kernel/work/routes.h"

/* Moves the streams of one array together, as model/grid.h describes, and notes their addresses at
 * the end of the kernel's layout. */
void find_rows(Routes *routes, const Fragment *fragment, Kernel *kernel);

/* Where that note starts in a layout, or NULL. */
const char *rows_in_layout(const char *layout);

/* Does the same to a kernel that was lowered without the note. False if that is damaged. */
bool restore_rows(Kernel *kernel, const char *note);

#endif
