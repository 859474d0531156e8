#include "sim/shortcuts/reuse.h"

/* A run that used the whole retire width may have been held back by it, and is not reused. Where
 * ops share slots, one spare slot is needed, as an op without its own retires only while one is
 * left. */
static int32_t retire_width_needed(const Simulator *simulator)
{
    const int64_t most = simulator->counters.most_retired;
    if (most >= simulator->retire_width)
        return INT32_MAX;
    return (int32_t)larger(most + !simulator->plan.parts.are_instructions, 1);
}

void report_needs(Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    int32_t *needs = simulator->outcome.needs;

    /* A file or a buffer that the kernel never asks for cannot bind. */
    for (int file = 0; file < MAX_REGISTER_FILES; file++)
        needs[SIZE_REGISTER_FILE + file] = 1;
    for (int resource = 0; resource < MAX_RESOURCES; resource++)
        needs[SIZE_BUFFER + resource] = 1;

    /* An in-order core checks no structure, and has neither a retire stage nor a front end. */
    const bool in_order = plan->machine->in_order;
    for (int s = 0; s < plan->structure_count; s++)
        needs[plan->size_of[s]] = (int32_t)larger(fill_of(simulator, &simulator->need, s), 1);
    needs[SIZE_RETIRE_WIDTH] = in_order ? 1 : retire_width_needed(simulator);
    /* A width was never in the way if every cycle had a slot to spare. */
    if (simulator->sizes[SIZE_ISSUE_WIDTH] != UNLIMITED)
        needs[SIZE_ISSUE_WIDTH] = (int32_t)simulator->counters.most_issued + 1;
    if (in_order)
        needs[SIZE_UOP_QUEUE] = 1;
    if (!simulator->uop_queue_size)
        needs[SIZE_DECODER_THROUGHPUT] = 1;
}
