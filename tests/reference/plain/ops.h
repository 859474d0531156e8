// The ops of a whole run, with those of their waits that no register shows.
#ifndef MCA_SWEEP_TESTS_PLAIN_OPS_H
#define MCA_SWEEP_TESTS_PLAIN_OPS_H

#include "op.h"

namespace plain
{

// They point to each other, so the vector is never copied.
std::vector<Op> ops_of(const Machine &machine, const Parts &parts, const Run &run);

} // namespace plain

#endif
