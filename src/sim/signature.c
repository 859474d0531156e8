/* The state of a pipeline as a list of numbers. Two states with one signature have one future. */
#include "sim/state.h"

static void put(Signature *signature, int64_t word)
{
    signature->words[signature->count++] = word;
}

static int64_t from_now(const Simulator *simulator, int64_t cycle, int64_t floor)
{
    return cycle == NEVER ? NEVER : larger(cycle - simulator->now, floor);
}

static void put_units(const Simulator *simulator, Signature *signature)
{
    const Units *units = &simulator->units;
    const bool by_turn = simulator->options.listener_count > 0;
    for (int s = 0; s < (by_turn ? units->selector_count : units->group_selector_count); s++) {
        put(signature, (int64_t)units->selectors[s].round);
        put(signature, (int64_t)units->selectors[s].skip);
    }
    UnitMask busy = units->all ^ units->free;
    for (int64_t cycle = simulator->now + 1; busy; cycle++) {
        const UnitMask released = day_at(&simulator->window, cycle)->released;
        if (!released)
            continue;
        put(signature, cycle - simulator->now);
        put(signature, (int64_t)(by_turn ? released : units_anonymous(units, released)));
        busy ^= released;
    }
    put(signature, 0);
}

static void put_dependences(const Simulator *simulator, const Slot *slot, Signature *signature)
{
    const Window *window = &simulator->window;
    put(signature, from_now(simulator, detail_of(window, slot)->register_due, 0));
    put(signature, from_now(simulator, detail_of(window, slot)->memory_due, 0));
    for (const Link *link = slot->consumers; link; link = link->next) {
        put(signature, window->tail - sequence_of(link->consumer->priority));
        put(signature, link->lag * 4 + window->link_details[link - window->links].kind);
    }
    put(signature, 0);
}

/* With the plan's edges, an instruction's place says who waits for it. An instruction that has
 * completed has no further say, unless a negative read-advance reaches back to it. */
static void put_window(const Simulator *simulator, Signature *signature)
{
    const Window *window = &simulator->window;
    const Plan *plan = &simulator->plan;
    const int early = simulator->detailed ? plan->early_cycles : 0;
    const bool looks_back = plan->machine->in_order || (early && !simulator->renames_live);
    const int64_t first = looks_back
                              ? larger(smaller(window->head, window->tail - plan->max_distance), 0)
                              : window->head;
    put(signature, window->tail - window->head);
    put(signature, window->tail - first);
    for (int64_t sequence = first; sequence < window->tail; sequence++) {
        const Slot *slot = slot_at(window, sequence);
        const bool waits = slot->done == NEVER && !plan->machine->in_order;
        const int64_t time =
            waits ? from_now(simulator, slot->due, 0) : from_now(simulator, slot->done, -early);
        put(signature, time == NEVER ? NEVER : time * 4 + (waits ? 2 : slot->op->eliminated));
        if (waits && simulator->detailed)
            put_dependences(simulator, slot, signature);
    }
}

static void put_mappings(const Simulator *simulator, Signature *signature)
{
    const Window *window = &simulator->window;
    const Renamer *renamer = &simulator->plan.renamer;
    const int early = simulator->plan.early_cycles;
    for (int o = 0; o < renamer->observed_count; o++) {
        const Mapping *mapping = &renamer->mappings[renamer->observed[o]];
        const int64_t distance = window->tail - mapping->writer;
        const int64_t done = from_now(simulator, slot_at(window, mapping->writer)->done, -early);
        const bool matters = mapping->write && distance <= window->mask &&
                             (mapping->writer >= window->head || done > -early);
        put(signature, mapping->alias * 2 + mapping->zero);
        put(signature, matters ? distance : 0);
        put(signature, matters ? done : 0);
        put(signature, matters ? (int64_t)(intptr_t)mapping->write : 0);
    }
}

/* The latest store and barriers follow from the position in the kernel, once it has run through. */
static void put_memory_order(const Simulator *simulator, Signature *signature)
{
    const MemoryOrder *order = &simulator->memory;
    put(signature, simulator->window.tail - larger(order->loads.first, simulator->window.head));
    put(signature, order->unissued_loads);
}

static void put_in_order(const Simulator *simulator, Signature *signature)
{
    const Blocked *blocked = &simulator->blocked;
    put(signature, from_now(simulator, simulator->write_back, 0));
    put(signature, blocked->present ? blocked->retry - simulator->now : 0);
    put(signature, blocked->present ? blocked->stalls : 0);
    put(signature, blocked->present ? from_now(simulator, blocked->memory_due, 0) : 0);
}

void write_signature(const Simulator *simulator, Signature *signature)
{
    const Window *window = &simulator->window;
    signature->count = 0;
    put(signature, (int64_t)(intptr_t)simulator->step);
    put(signature, simulator->renames_live ? 0 : smaller(window->head, simulator->plan.lead_in));
    put(signature, simulator->carry);
    put_units(simulator, signature);
    put_window(simulator, signature);
    if (simulator->plan.machine->in_order) {
        put_in_order(simulator, signature);
    } else if (simulator->detailed) {
        put(signature, (int64_t)simulator->held);
        put(signature, larger(simulator->fetched - window->tail, 0));
        put(signature, simulator->scheduler_refused);
        put_memory_order(simulator, signature);
        if (simulator->renames_live)
            put_mappings(simulator, signature);
    }
}

size_t signature_capacity(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    enum { SCALARS = 32 };
    return (size_t)(SCALARS + 2 * (MAX_RESOURCES + MAX_UNITS) + 4 * (window->mask + 1) +
                    2 * window->link_count + 4 * (int64_t)simulator->plan.renamer.observed_count);
}
