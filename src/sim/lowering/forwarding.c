/* Dependences through memory: a load waits for just the stores that it overlaps. */
#include "sim/lowering/draft.h"

/* The index of the instruction's part of this kind, or else that of the unsplit instruction. */
static int find_part(const Parts *parts, int instruction, PartKind kind)
{
    const Decoding *decoding = &parts->decodings[instruction];
    const int last = decoding->first_part + decoding->part_count - 1;
    for (int p = decoding->first_part; p < last; p++)
        if (parts->parts[p].kind == kind)
            return p;
    return last;
}

/* Cycles from a store's data to the result of a plain integer load. A load that needs more than one
 * store can supply waits until that store has reached the cache. */
static int64_t delay_of(const Mechanisms *mechanisms, bool forwards)
{
    return forwards ? mechanisms->store_forward_latency : mechanisms->forward_failure_latency;
}

int64_t longest_memory_lag(const Mechanisms *mechanisms)
{
    return larger(larger(delay_of(mechanisms, true), delay_of(mechanisms, false)),
                  mechanisms->atomic_latency);
}

/* A load cannot issue before the data is there, so a delay below its latency makes it faster. */
int forwarding_gain(const Machine *machine, bool forwards)
{
    const Mechanisms *mechanisms = &machine->mechanisms;
    return (int)larger(mechanisms->caches[CACHE_L1D].latency - delay_of(mechanisms, forwards), 0);
}

static void shorten_forwarded_load(Lowering *lowering, int index)
{
    const Instruction *whole = &lowering->drafts[index].whole;
    Parts *parts = &lowering->parts;
    int64_t gain = whole->dependence_count ? MAX_CYCLES : 0;
    for (int d = 0; d < whole->dependence_count; d++)
        gain = smaller(gain, forwarding_gain(lowering->machine, whole->dependences[d].forwards));
    shorten(&parts->work.instructions[parts->decodings[index].load_part], (int)gain);
}

/* How long before its completion a store has its data. A plain one has it when it issues. */
static int cycles_after_data(const Machine *machine, const Parts *parts, int store)
{
    const Instruction *work = &parts->work.instructions[store];
    const bool computes = parts->parts[store].kind == PART_WHOLE &&
                          (work->may_load || work->operation == OPERATION_OTHER);
    return computes ? (int)smaller(machine->basics.store_latency, work->latency) : work->latency;
}

int dependences_on_store(const Machine *machine, const Parts *parts, int store, int distance,
                         bool forwards, Dependence *dependences)
{
    const Mechanisms *mechanisms = &machine->mechanisms;
    const int data = find_part(parts, store, PART_STORE_DATA);
    const int address = find_part(parts, store, PART_STORE_ADDRESS);
    const int wait =
        (int)larger(delay_of(mechanisms, forwards) - mechanisms->caches[CACHE_L1D].latency, 0);
    int count = 0;
    if (address != data)
        dependences[count++] = (Dependence){distance + data - address,
                                            -parts->work.instructions[address].latency, true};
    dependences[count++] =
        (Dependence){distance, wait - cycles_after_data(machine, parts, data), true};
    return count;
}

static void wait_for_store(Lowering *lowering, int load, const MemoryDependence *dependence)
{
    const Parts *parts = &lowering->parts;
    Part *part = &parts->parts[load];
    const int distance = load + dependence->iterations * parts->work.count -
                         find_part(parts, dependence->store, PART_STORE_DATA);
    part->dependence_count +=
        dependences_on_store(lowering->machine, parts, dependence->store, distance,
                             dependence->forwards, part->dependences + part->dependence_count);
}

static bool fails_to_forward(const Instruction *instruction)
{
    for (int d = 0; d < instruction->dependence_count; d++)
        if (!instruction->dependences[d].forwards)
            return true;
    return false;
}

static bool is_atomic(const Instruction *instruction)
{
    return instruction->operation == OPERATION_ATOMIC;
}

/* Makes the load of each chosen instruction issue at least so many cycles after that of the one
 * before it, which for the first is the last of the previous iteration. */
static void space_out(Lowering *lowering, bool (*is_chosen)(const Instruction *), int cycles)
{
    const Parts *parts = &lowering->parts;
    int previous = -1;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < lowering->count; i++) {
            if (!is_chosen(&lowering->drafts[i].whole))
                continue;
            const int load = parts->decodings[i].load_part;
            Part *part = &parts->parts[load];
            if (pass == 1)
                part->dependences[part->dependence_count++] = (Dependence){
                    .distance = load - previous + (previous < load ? 0 : parts->work.count),
                    .lag = cycles - parts->work.instructions[previous].latency,
                    .through_memory = true};
            previous = load;
        }
    }
}

void space_out_atomics(Lowering *lowering)
{
    if (!lowering->is_program)
        space_out(lowering, is_atomic, lowering->machine->mechanisms.atomic_latency);
    for (int i = 0; lowering->is_program && i < lowering->count; i++)
        lowering->parts.decodings[i].follows_atomics = is_atomic(&lowering->drafts[i].whole);
}

/* Only one load at a time can wait for stores to reach the cache. */
void forward_stores(Lowering *lowering)
{
    for (int i = 0; i < lowering->count; i++)
        shorten_forwarded_load(lowering, i);
    for (int i = 0; i < lowering->count; i++) {
        const Instruction *whole = &lowering->drafts[i].whole;
        for (int d = 0; d < whole->dependence_count; d++)
            wait_for_store(lowering, lowering->parts.decodings[i].load_part,
                           &whole->dependences[d]);
    }
    space_out(lowering, fails_to_forward, lowering->machine->mechanisms.forward_failure_latency);
}
