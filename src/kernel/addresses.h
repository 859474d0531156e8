/* Where a kernel's loads and stores fall, found by running its integer instructions on made-up
 * values. */
#ifndef MCA_SWEEP_KERNEL_ADDRESSES_H
#define MCA_SWEEP_KERNEL_ADDRESSES_H

#include <glib.h>

G_BEGIN_DECLS

#include "model/kernel.h"

/* How many instructions back a store is looked for. The iteration before is always searched. */
enum { STORE_HORIZON = 600 };

/* Fills each instruction's dependences, and the stream of each of its memory operands. */
void analyze_addresses(Kernel *kernel);

/* The same under BHive's harness, which starts every word of memory and every register but the
 * stack and frame pointers at one value. Pointers that look unrelated then overlap. */
void analyze_addresses_as_bhive(Kernel *kernel, const Machine *machine);

/* Runs the straight code `before` a loop, which leads to its instruction `entry`. Gives the
 * made-up address of each of the loop's memory operands in the next whole trip, in their order. */
void find_first_addresses(const Kernel *const *before, int count, const Kernel *loop, int entry,
                          uint64_t *addresses);

G_END_DECLS

#endif
