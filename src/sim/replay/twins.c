#include "sim/replay/twins.h"

#include <string.h>

/* All that the fast build reads of an op, but for its claims. */
typedef struct {
    int16_t tables[CAPACITY_TABLES][NARROW_STRUCTURES];
    int64_t facts[12];
} Likeness;

static Likeness likeness_of(const Op *op)
{
    Likeness likeness = {.facts = {op->slots, op->uops, op->unit_class, op->begins_group,
                                   op->ends_group, op->straddles, op->issues_at_dispatch,
                                   op->accesses_memory, op->ends_instruction, op->retire_slots,
                                   op->queued_uops, op->part->is_fused}};
    memcpy(likeness.tables, op->narrow, sizeof likeness.tables);
    return likeness;
}

/* Ops of one class claim the same resources, in the same order. */
static bool are_alike(const Op *a, const Likeness *of_a, const Op *b)
{
    const Likeness of_b = likeness_of(b);
    bool alike = memcmp(of_a, &of_b, sizeof of_b) == 0;
    for (int c = 0; alike && c < a->claims.count; c++)
        alike = a->claims.all[c].cycles == b->claims.all[c].cycles;
    return alike;
}

const Op **find_twins(const Plan *plan, Arena *arena)
{
    const uint64_t mask = (uint64_t)power_of_two_above(plan->count) - 1;
    const Op **table = ARENA_ARRAY(arena, const Op *, mask + 1);
    const Op **twins = ARENA_RAW_ARRAY(arena, const Op *, plan->count);
    for (int i = 0; i < plan->count; i++) {
        const Op *op = &plan->ops[i];
        const Likeness likeness = likeness_of(op);
        uint64_t hash = 0;
        for (size_t f = 0; f < sizeof likeness.facts / sizeof *likeness.facts; f++)
            hash = mix(hash, (uint64_t)likeness.facts[f]);
        uint64_t place = hash >> 32;
        while (table[place & mask] && !are_alike(op, &likeness, table[place & mask]))
            place++;
        twins[i] = table[place & mask] = table[place & mask] ? table[place & mask] : op;
    }
    return twins;
}
