/* Starting an instruction on its units, which both pipelines do alike. */
#ifndef MCA_SWEEP_SIM_EXECUTION_H
#define MCA_SWEEP_SIM_EXECUTION_H

#include "sim/state.h"

typedef struct {
    UnitUse uses[MAX_RESOURCES];
    int count;
} UnitUses;

/* A unit is held from now until now + cycles. Only an instruction that issues at dispatch, without
 * a check, can find none. */
HOT void hold_unit(Simulator *simulator, const Op *op, const Claim *claim, UnitMask unit,
                   UnitUses *report)
{
    if (RARELY(!unit)) {
        stop_run(simulator, FAILURE_BUSY_UNIT_TAKEN, op);
        return;
    }
    day_at(&simulator->window, simulator->now + claim->cycles)->released |= unit;
    if (claim->reserves)
        return;
    count_unit(&simulator->counters, unit, claim->cycles);
    if (report) {
        const Unit *taken = &simulator->units.units[__builtin_ctzll(unit)];
        count_resource_use(&simulator->counters, op, taken->resource, claim->cycles);
        report->uses[report->count++] = (UnitUse){taken->resource, taken->number, claim->cycles};
    }
}

/* `report` is NULL in the lean build. */
HOT void occupy_units(Simulator *simulator, const Op *op, UnitUses *report)
{
    const bool by_turn = report && simulator->options.listener_count;
    const Claim *claims = op->claims;
    const int count = op->claim_count;
    if (report)
        report->count = 0;
    if (op->overlapping_groups) {
        const Claim *served[MAX_RESOURCES];
        UnitMask taken[MAX_RESOURCES];
        units_take_overlapping(&simulator->units, claims, count, by_turn, served, taken);
        for (int c = 0; c < count; c++)
            hold_unit(simulator, op, served[c], taken[c], report);
        return;
    }
    for (int c = 0; c < count; c++)
        hold_unit(simulator, op, &claims[c], units_take(&simulator->units, &claims[c], by_turn),
                  report);
}

/* When an input is due, seen from now, once its writer has issued. A write's countdown freezes when
 * its instruction completes, and after retirement only a negative read-advance still waits. */
static inline int64_t input_due(const Input *input, const Slot *writer, bool retired, int64_t now)
{
    if (retired)
        return input->advance < 0 ? writer->done - input->advance : 0;
    const int lag = input->write->latency - input->advance - writer->op->latency;
    return (writer->done > now && writer->done != NEVER ? writer->done : now) + lag;
}

#endif
