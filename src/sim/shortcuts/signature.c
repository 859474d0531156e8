#include "sim/shortcuts/signature.h"

#include <string.h>

/* State is compared whole, but these are not. When one of them grows, add the new member here if it
 * can change the timing of a later cycle, and then correct its size. A replay seeks no
 * period, so what only that uses is left out. */
_Static_assert(sizeof(RobEntry) == 88 && sizeof(Link) == 24 && sizeof(Bucket) == 32 &&
                   sizeof(Window) == 136 && sizeof(Selector) == 24 && sizeof(Mapping) == 24 &&
                   sizeof(Units) == 5744,
               "the signature must cover all new state");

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
        put(signature, (int64_t)units->selectors[s].next_round);
    }
    UnitMask busy = units->all ^ units->free;
    for (int64_t cycle = simulator->now + 1; busy; cycle++) {
        const UnitMask released =
            bucket_at(&simulator->window, cycle)->released | (busy & units->free_next);
        if (!released)
            continue;
        put(signature, cycle - simulator->now);
        put(signature, (int64_t)(by_turn ? released : units_anonymous(units, released)));
        busy ^= released;
    }
    put(signature, 0);
}

static void put_dependences(const Simulator *simulator, const RobEntry *entry, Signature *signature)
{
    const Window *window = &simulator->window;
    put(signature, from_now(simulator, detail_of(window, entry)->register_due, 0));
    put(signature, from_now(simulator, detail_of(window, entry)->memory_due, 0));
    for (const Link *link = entry->consumers; link; link = link->next) {
        put(signature, window->tail - sequence_of(link->consumer->priority));
        put(signature, link->lag * LINK_KINDS + window->link_details[link - window->links].kind);
    }
    put(signature, 0);
}

/* In the fast build, an instance's consumers follow from its position, so they are not written.
 * Retired instances are left out, unless the core is in-order, or a negative read-advance or a
 * dependence with a lag can still wait for them. */
static void put_window(const Simulator *simulator, Signature *signature)
{
    const Window *window = &simulator->window;
    const Plan *plan = &simulator->plan;
    const InstructionSource *source = &simulator->source;
    const int early_reads = simulator->general ? plan->early_cycles : 0;
    const int64_t early = larger(early_reads, source->max_lag);
    const bool looks_back =
        plan->machine->in_order || (early_reads && !simulator->renames_live) || source->max_lag;
    const int64_t first =
        looks_back ? larger(smaller(window->head, window->tail - source->max_distance), 0)
                   : window->head;
    put(signature, window->tail - window->head);
    put(signature, window->tail - first);
    for (int64_t sequence = first; sequence < window->tail; sequence++) {
        const RobEntry *entry = entry_at(window, sequence);
        const bool waits = entry->done == NEVER && !plan->machine->in_order;
        const int64_t time =
            waits ? from_now(simulator, entry->due, 0) : from_now(simulator, entry->done, -early);
        put(signature, time == NEVER ? NEVER : time * 4 + (waits ? 2 : entry->op->eliminated));
        if (waits && simulator->general)
            put_dependences(simulator, entry, signature);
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
        const int64_t done = from_now(simulator, entry_at(window, mapping->writer)->done, -early);
        const bool matters = mapping->write && distance <= window->mask &&
                             (mapping->writer >= window->head || done > -early);
        put(signature, mapping->alias * 2 + mapping->zero);
        put(signature, matters ? distance : 0);
        put(signature, matters ? done : 0);
        put(signature, matters ? (int64_t)(intptr_t)mapping->write : 0);
    }
}

static int64_t from_tail(const Simulator *simulator, int64_t sequence)
{
    return sequence == NO_SEQUENCE ? 0 : simulator->window.tail - sequence;
}

static void put_state(const Simulator *simulator, Signature *signature)
{
    State state = simulator->state;
    MemoryOrder *memory = &state.memory;
    if (memory->loads.first != NO_SEQUENCE)
        memory->loads.first = larger(memory->loads.first, simulator->window.head);
    int64_t *const sequences[] = {&memory->loads.first, &memory->loads.last, &memory->store,
                                  &memory->load_barrier, &memory->store_barrier};
    for (size_t s = 0; s < sizeof sequences / sizeof *sequences; s++)
        *sequences[s] = from_tail(simulator, *sequences[s]);
    state.front_end.fetched = larger(state.front_end.fetched - simulator->window.tail, 0);

    if (state.blocked.present) {
        state.blocked.retry -= simulator->now;
        state.blocked.memory_due = from_now(simulator, state.blocked.memory_due, 0);
    } else {
        state.blocked = (Blocked){0};
    }
    state.write_back = from_now(simulator, state.write_back, 0);
    state.last_issue = 0; /* it only tells when a core is stuck, and one that repeats is not */

    memcpy(signature->words + signature->count, &state, sizeof state);
    signature->count += sizeof state / sizeof(int64_t);
}

void write_signature(const Simulator *simulator, Signature *signature)
{
    const int64_t lead_in = simulator->renames_live ? 0 : simulator->source.lead_in;
    signature->count = 0;
    put_state(simulator, signature);
    put(signature, smaller(simulator->window.head, lead_in));
    put_units(simulator, signature);
    put_window(simulator, signature);
    if (simulator->renames_live)
        put_mappings(simulator, signature);
}

size_t signature_capacity(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    enum { SCALARS = 8 + sizeof(State) / sizeof(int64_t) };
    return (size_t)(SCALARS + 2 * (MAX_RESOURCES + MAX_UNITS) + 4 * (window->mask + 1) +
                    2 * window->link_count + 4 * (int64_t)simulator->plan.renamer.observed_count);
}
