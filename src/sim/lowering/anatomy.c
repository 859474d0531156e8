#include "sim/lowering/anatomy.h"

static bool lies_within(const Machine *machine, const ResourceUse *use, ResourceMask resources)
{
    return !(ports_of(machine, origin_of(use)) & ~all_ports_of(machine, resources));
}

static bool suits_load(const Machine *machine, const ResourceUse *use)
{
    return lies_within(machine, use, machine->basics.load);
}

static bool suits_store_address(const Machine *machine, const ResourceUse *use)
{
    return lies_within(machine, use, machine->basics.store & ~machine->basics.store_data);
}

static bool has_port_for_store_address_alone(const Machine *machine, const Instruction *whole)
{
    for (int u = 0; u < whole->use_count; u++)
        if (suits_store_address(machine, &whole->uses[u]) && !suits_load(machine, &whole->uses[u]))
            return true;
    return false;
}

/* A port that makes the addresses of both a load and a store is listed once, with the cycles of
 * both. What belongs to no access is the computation, if there is one. */
int share_of_use(const Machine *machine, const Instruction *whole, const Anatomy *anatomy,
                 const ResourceUse *use, PartKind kind)
{
    const bool loads = anatomy->load && suits_load(machine, use);
    const bool addresses = anatomy->store && suits_store_address(machine, use);
    if (loads && addresses && !has_port_for_store_address_alone(machine, whole)) {
        const int half = use->cycles / 2;
        return kind == PART_LOAD ? use->cycles - half : kind == PART_STORE_ADDRESS ? half : 0;
    }
    PartKind owner = anatomy->computes ? PART_COMPUTE
                     : anatomy->store  ? PART_STORE_DATA
                                       : PART_LOAD;
    if (loads)
        owner = PART_LOAD;
    else if (addresses)
        owner = PART_STORE_ADDRESS;
    else if (anatomy->store && lies_within(machine, use, machine->basics.store_data))
        owner = PART_STORE_DATA;
    return kind == owner ? use->cycles : 0;
}

static bool can_split(const Machine *machine, const Instruction *whole)
{
    return machine->basics.load && !whole->is_call && !whole->load_barrier &&
           !whole->store_barrier && !whole->begins_group && !whole->ends_group;
}

/* Some models count a store as one micro-op and some as two, so the computation is given no more
 * than the cycles for which it holds ports. */
static void count_uops(const Machine *machine, const Instruction *whole, int compute_cycles,
                       Anatomy *anatomy)
{
    const bool counts_fused = machine->basics.counts_fused_uops;
    const int accesses = (anatomy->load != NULL) + (anatomy->store != NULL);
    const bool is_one_access = accesses == 1 && !anatomy->computes;
    int *uops = anatomy->uops;
    if (anatomy->load)
        uops[PART_LOAD] = is_one_access ? (int)larger(whole->uops, 1) : 1;
    if (anatomy->store) {
        uops[PART_STORE_ADDRESS] = 1;
        uops[PART_STORE_DATA] = is_one_access ? (int)larger(whole->uops - !counts_fused, 1) : 1;
    }
    if (anatomy->computes) {
        const int64_t left =
            counts_fused ? whole->uops : smaller(whole->uops - accesses, compute_cycles);
        uops[PART_COMPUTE] = (int)larger(left, 1);
    }
}

Anatomy anatomy_of(const Machine *machine, const Instruction *whole)
{
    if (!can_split(machine, whole))
        return (Anatomy){0};
    const Operation operation = whole->operation;
    Anatomy anatomy = {.load = whole->may_load ? find_access(whole, false) : NULL,
                       .store = whole->may_store ? find_access(whole, true) : NULL,
                       .computes = operation != OPERATION_TRANSFER && operation != OPERATION_PUSH &&
                                   operation != OPERATION_POP};
    if (!anatomy.load && !anatomy.store)
        return (Anatomy){0};
    int compute_cycles = 0;
    for (int u = 0; u < whole->use_count; u++)
        compute_cycles += share_of_use(machine, whole, &anatomy, &whole->uses[u], PART_COMPUTE);
    anatomy.computes = compute_cycles > 0;
    count_uops(machine, whole, compute_cycles, &anatomy);
    return anatomy;
}

/* The model says by a read-advance that the other operands are not needed until the load is done.
 */
int load_latency_within(const Machine *machine, const Instruction *whole)
{
    int64_t latency = 0;
    for (const Read *read = whole->reads; read < whole->reads + whole->read_count; read++)
        for (int a = 0; a < read->advance_count && !read->is_address; a++)
            latency = larger(latency, read->advances[a].cycles);
    latency = larger(latency, machine->basics.load_latency) + whole->extra_load_latency;
    return (int)larger(smaller(latency, whole->latency - 1), 0);
}
