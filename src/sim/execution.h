/* Starting an op on its units, which both pipelines do alike. */
#ifndef MCA_SWEEP_SIM_EXECUTION_H
#define MCA_SWEEP_SIM_EXECUTION_H

#include "sim/state.h"

typedef struct {
    UnitUse uses[MAX_RESOURCES];
    int count;
} UnitUses;

HOT void hold_long(Simulator *simulator, UnitMask units, int64_t cycles)
{
    simulator->units.free_next ^= units;
    bucket_at(&simulator->window, simulator->now + cycles)->released |= units;
}

/* A unit is held from now until now + cycles. Only an op that issues at dispatch, without
 * a check, can find none. */
HOT void hold_unit(Simulator *simulator, const Op *op, const Claim *claim, UnitMask unit,
                   UnitUses *report)
{
    if (RARELY(!unit)) {
        stop_run(simulator, FAILURE_BUSY_UNIT_TAKEN, op);
        return;
    }
    if (claim->cycles != 1)
        hold_long(simulator, unit, claim->cycles);
    if (claim->group)
        count_chosen_unit(&simulator->counters, unit, claim->cycles);
    if (report && !claim->reserves) {
        const Unit *taken = &simulator->units.units[__builtin_ctzll(unit)];
        count_resource_use(&simulator->counters, op, taken->resource, claim->cycles);
        report->uses[report->count++] =
            (UnitUse){taken->resource, taken->number, (int)claim->cycles};
    }
}

static inline void serve_claims(Simulator *simulator, const Op *op, const Claim *claim,
                                const Claim *end, bool overlap, UnitUses *report)
{
    const bool by_turn = report && simulator->options.listener_count;
    if (RARELY(overlap)) {
        const Claim *served[MAX_RESOURCES];
        UnitMask taken[MAX_RESOURCES];
        const int count = (int)(end - claim);
        units_take_overlapping(&simulator->units, claim, count, by_turn, served, taken);
        for (int c = 0; c < count; c++)
            hold_unit(simulator, op, served[c], taken[c], report);
        return;
    }
    for (; claim != end; claim++)
        hold_unit(simulator, op, claim, units_take(&simulator->units, claim, by_turn), report);
}

/* `report` may be NULL. */
HOT void occupy_units(Simulator *simulator, const Op *op, UnitUses *report)
{
    const Claims *claims = &op->claims;
    if (report)
        report->count = 0;
    serve_claims(simulator, op, claims->all, claims->all + claims->count, claims->overlap, report);
}

/* The same, for an op whose units are known to be available, when nobody asks which it
 * got. */
HOT void occupy_available_units(Simulator *simulator, const Op *op)
{
    const Claims *claims = &op->claims;
    Units *units = &simulator->units;
    /* Each field has a free unit, so the subtraction borrows from the lowest one and no further. */
    const UnitMask free = units->free;
    units->free &= free - claims->plain;
    for (const LongHold *hold = claims->long_holds; RARELY(hold); hold = hold->next)
        hold_long(simulator, (free ^ units->free) & hold->fields, hold->cycles);
    for (const Notice *notice = claims->notices; notice; notice = notice->next)
        selector_notice(notice->selector, notice->member);
    for (const PortClaim *claim = &claims->ports; claim && claim->group; claim = claim->next) {
        const UnitMask port = units_take_port(units, claim);
        count_chosen_unit(&simulator->counters, port, claim->cycles);
        if (RARELY(claim->cycles != 1))
            hold_long(simulator, port, claim->cycles);
    }
    if (RARELY(claims->open))
        serve_claims(simulator, op, claims->open, claims->open_end, claims->open_overlap, NULL);
}

/* When an input is due, seen from now, once its writer has issued. A write's countdown freezes when
 * its instruction completes, and after retirement only a negative read-advance still waits. */
static inline int64_t input_due(const Input *input, const RobEntry *writer, bool retired,
                                int64_t now)
{
    if (retired)
        return input->advance < 0 ? writer->done - input->advance : 0;
    const int64_t lag = input->write->latency - input->advance - writer->latency;
    return (writer->done > now && writer->done != NEVER ? writer->done : now) + lag;
}

#endif
