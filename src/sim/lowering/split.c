/* Splits instructions into a load, a store address, a computation and store data, each of which
 * issues on its own, and says which of them share a dispatch slot. */
#include "sim/lowering/anatomy.h"

/* The values of the parameter unlamination. */
enum { UNLAMINATES_NONE, UNLAMINATES_THREE_OPERANDS, UNLAMINATES_ALL_INDEXED };

/* Which of an instruction's two pairs of micro-ops are one. */
typedef struct {
    bool load;  /* with the computation */
    bool store; /* the address with the data */
} Fusion;

static Fusion fusion_in_decoders(const Machine *machine, const Instruction *whole,
                                 const Anatomy *anatomy)
{
    const MemoryOperand *operand = anatomy->load ? anatomy->load : anatomy->store;
    /* A fused micro-op has no room for both a full address and an immediate. */
    const bool has_room = machine->basics.counts_fused_uops || !operand ||
                          !operand->is_pc_relative || !whole->encoding.has_immediate;
    const bool fuses = machine->mechanisms.micro_fusion && has_room;
    return (Fusion){.load = fuses && anatomy->load && anatomy->computes,
                    .store = fuses && anatomy->store};
}

/* An index register is one input too many for a fused micro-op at renaming. */
static Fusion fusion_at_dispatch(const Machine *machine, const Instruction *whole,
                                 const Anatomy *anatomy)
{
    const int level = machine->mechanisms.unlamination;
    Fusion fusion = fusion_in_decoders(machine, whole, anatomy);
    if (fusion.load && anatomy->load->index && level != UNLAMINATES_NONE)
        fusion.load = level == UNLAMINATES_THREE_OPERANDS && whole->encoding.is_two_operand;
    if (fusion.store && anatomy->store->index && level == UNLAMINATES_ALL_INDEXED)
        fusion.store = false;
    return fusion;
}

/* The model's own count stands where it is known to be right, or where no mechanism has a say. */
static int slots_with(const Machine *machine, const Instruction *whole, const Anatomy *anatomy,
                      Fusion fusion)
{
    const bool splits = machine->mechanisms.split_uops;
    const bool is_all_fused = fusion.load == (anatomy->load && anatomy->computes) &&
                              fusion.store == (anatomy->store != NULL);
    if (whole->has_given_uops || (machine->basics.counts_fused_uops && is_all_fused) ||
        (!splits && !fusion.load && !fusion.store) || (!anatomy->load && !anatomy->store))
        return (int)larger(whole->uops, splits);
    int slots = -fusion.load - fusion.store;
    for (int kind = 0; kind < PART_KINDS; kind++)
        slots += anatomy->uops[kind];
    return splits ? slots : (int)smaller(slots, whole->uops);
}

/* Appends a part, with room for the dependences that it can get. */
static Instruction *add_part(Lowering *lowering, int index, PartKind kind)
{
    Parts *parts = &lowering->parts;
    const Draft *draft = &lowering->drafts[index];
    const int room = MAX_PARTS + 2 * draft->whole.dependence_count;
    parts->parts[parts->work.count] =
        (Part){.kind = kind,
               .instruction = index,
               .position = parts->decodings[index].part_count++,
               .takes_no_register = draft->is_eliminated && kind != PART_STACK_SYNC,
               .dependences = ARENA_RAW_ARRAY(lowering->arena, Dependence, room)};
    Instruction *work = &parts->work.instructions[parts->work.count++];
    *work = draft->whole;
    return work;
}

static void add_stack_sync(Lowering *lowering, int index)
{
    const Machine *machine = lowering->machine;
    Instruction *work = add_part(lowering, index, PART_STACK_SYNC);
    *work = (Instruction){.uops = 1,
                          .latency = 1,
                          .writes = ARENA_RAW_ARRAY(lowering->arena, Write, 1),
                          .write_count = 1,
                          .reads = ARENA_RAW_ARRAY(lowering->arena, Read, 1),
                          .read_count = 1,
                          .uses = ARENA_RAW_ARRAY(lowering->arena, ResourceUse, 1)};
    work->writes[0] = (Write){.reg = machine->stack_pointer, .latency = 1};
    work->reads[0] = (Read){.reg = machine->stack_pointer};
    add_alu_use(work, machine);
    lower_edited_ports(work, machine);
    lowering->parts.parts[lowering->parts.work.count - 1].slots = 1;
}

/* Where stores have an address port that loads lack, that port takes no index. */
static int address_resource(const Machine *machine, const MemoryOperand *store, int resource)
{
    const ResourceMask ports = ports_of(machine, resource);
    const ResourceMask load_ports = all_ports_of(machine, machine->basics.load);
    const bool has_simple_port = ports != load_ports && !(load_ports & ~ports);
    return store->index && has_simple_port ? __builtin_ctzll(machine->basics.load) : resource;
}

static void take_uses(const Lowering *lowering, const Instruction *whole, const Anatomy *anatomy,
                      PartKind kind, Instruction *work)
{
    const Machine *machine = lowering->machine;
    work->uses = ARENA_RAW_ARRAY(lowering->arena, ResourceUse, whole->use_count);
    work->use_count = 0;
    for (const ResourceUse *use = whole->uses; use < whole->uses + whole->use_count; use++) {
        ResourceUse share = *use;
        share.cycles = share_of_use(machine, whole, anatomy, use, kind);
        if (kind == PART_STORE_ADDRESS && !use->is_edited)
            share.resource = address_resource(machine, anatomy->store, use->resource);
        add_resource_use(work, share);
    }
    lower_edited_ports(work, machine);
}

/* Operands that are not addresses no longer need a read-advance to get past the load. */
static void take_reads(const Lowering *lowering, const Instruction *whole, const Anatomy *anatomy,
                       PartKind kind, Instruction *work)
{
    const bool takes_addresses = kind == PART_LOAD || kind == PART_STORE_ADDRESS;
    const bool takes_values = kind == (anatomy->computes ? PART_COMPUTE : PART_STORE_DATA);
    work->reads = ARENA_RAW_ARRAY(lowering->arena, Read, whole->read_count);
    work->read_count = 0;
    for (int r = 0; r < whole->read_count; r++) {
        Read read = whole->reads[r];
        if (!read.is_address && anatomy->load)
            read.advance_count = 0;
        if (read.is_address ? takes_addresses : takes_values)
            work->reads[work->read_count++] = read;
    }
}

static int latency_of(const Machine *machine, const Instruction *whole, const Anatomy *anatomy,
                      PartKind kind)
{
    const int load = anatomy->load ? load_latency_within(machine, whole) : 0;
    const int store = anatomy->store ? machine->basics.store_latency : 0;
    if (kind == PART_LOAD)
        return load;
    if (kind == PART_COMPUTE)
        return (int)larger(whole->latency - load - store, whole->latency > 0);
    return kind == PART_STORE_DATA && !anatomy->load && !anatomy->computes ? whole->latency : 1;
}

/* The registers that a plain store writes are its own address, moved on. */
static void take_writes(const Lowering *lowering, const Instruction *whole, const Anatomy *anatomy,
                        PartKind kind, Instruction *work)
{
    if (kind != (anatomy->computes ? PART_COMPUTE : PART_STORE_ADDRESS)) {
        work->write_count = 0;
        return;
    }
    const int load = anatomy->load ? load_latency_within(lowering->machine, whole) : 0;
    for (Write *write = work->writes; write < work->writes + work->write_count; write++)
        write->latency = (int)smaller(larger(write->latency - load, 1), work->latency);
}

/* The computation waits for the load, and the store's data for whichever comes before it. */
static void add_split_parts(Lowering *lowering, int index, const Anatomy *anatomy)
{
    const Instruction *whole = &lowering->drafts[index].whole;
    Parts *parts = &lowering->parts;
    int producer = -1;
    for (PartKind kind = PART_LOAD; kind <= PART_STORE_DATA; kind++) {
        if (!anatomy->uops[kind])
            continue;
        const int place = parts->work.count;
        Instruction *work = add_part(lowering, index, kind);
        work->uops = anatomy->uops[kind];
        work->latency = latency_of(lowering->machine, whole, anatomy, kind);
        work->may_load = kind == PART_LOAD;
        work->may_store = kind == PART_STORE_DATA;
        work->optimizable_move = false;
        take_uses(lowering, whole, anatomy, kind, work);
        take_reads(lowering, whole, anatomy, kind, work);
        take_writes(lowering, whole, anatomy, kind, work);
        if (kind == PART_STORE_ADDRESS)
            continue;
        Part *part = &parts->parts[place];
        if (producer >= 0)
            part->dependences[part->dependence_count++] =
                (Dependence){.distance = place - producer};
        producer = place;
    }
}

/* Slots are given from the last part back. The store's address is the first to go without, then the
 * load, so that the last part, which always has one, ends every fused group. */
static void deal_slots(Parts *parts, int first, int slots)
{
    static const PartKind order[] = {PART_WHOLE, PART_STORE_DATA, PART_COMPUTE, PART_LOAD,
                                     PART_STORE_ADDRESS};
    const int last = parts->work.count - 1;
    for (size_t o = 0; o < sizeof order / sizeof *order; o++) {
        for (int p = first; p <= last; p++) {
            Part *part = &parts->parts[p];
            if (part->kind != order[o])
                continue;
            part->slots = (int)smaller(parts->work.instructions[p].uops, slots);
            part->is_fused = !part->slots && p != last;
            slots -= part->slots;
        }
    }
    parts->parts[last].slots += slots;
}

/* Without a stack engine, a pop still moves the stack pointer by an addition that does not wait for
 * its load. */
static void free_stack_pointer(const Machine *machine, Instruction *pop)
{
    for (Write *write = pop->writes; write < pop->writes + pop->write_count; write++)
        if (write->reg == machine->stack_pointer)
            write->latency = (int)smaller(write->latency, 1);
}

static void split_instruction(Lowering *lowering, int index)
{
    const Machine *machine = lowering->machine;
    Draft *draft = &lowering->drafts[index];
    Instruction *whole = &draft->whole;
    Parts *parts = &lowering->parts;
    Decoding *decoding = &parts->decodings[index];
    *decoding = (Decoding){.first_part = parts->work.count,
                           .stack_growth = (int8_t)draft->stack_growth,
                           .names_stack_pointer = draft->names_stack_pointer,
                           .may_skip_sync = draft->needs_stack_sync && lowering->is_program};
    if (draft->needs_stack_sync)
        add_stack_sync(lowering, index);

    const int first = parts->work.count;
    const Anatomy anatomy = anatomy_of(machine, whole);
    if (machine->mechanisms.split_uops && whole->operation == OPERATION_POP)
        free_stack_pointer(machine, whole);
    if (machine->mechanisms.split_uops && (anatomy.store || anatomy.computes))
        add_split_parts(lowering, index, &anatomy);
    else
        add_part(lowering, index, PART_WHOLE);

    const int last = parts->work.count - 1;
    decoding->load_part = parts->parts[first].kind == PART_LOAD ? first : last;
    const bool computes_before_store = last > first && anatomy.computes && anatomy.store;
    parts->parts[last - computes_before_store].is_main = true;
    const int slots =
        slots_with(machine, whole, &anatomy, fusion_at_dispatch(machine, whole, &anatomy));
    deal_slots(parts, first, slots);
    decoding->avoids_last_decoder =
        !machine->mechanisms.last_decoder_fuses && may_begin_fused_pair(machine, whole);
    decoding->queued_uops = (int)larger(slots, 1);
    decoding->decoded_uops = (int)larger(
        slots_with(machine, whole, &anatomy, fusion_in_decoders(machine, whole, &anatomy)), 1);
}

void split_instructions(Lowering *lowering)
{
    int most = 0;
    for (const Draft *draft = lowering->drafts; draft < lowering->drafts + lowering->count; draft++)
        most += draft->whole.may_load || draft->whole.may_store ? MAX_PARTS : 2;
    lowering->parts =
        (Parts){.work.instructions = ARENA_RAW_ARRAY(lowering->arena, Instruction, most),
                .parts = ARENA_RAW_ARRAY(lowering->arena, Part, most),
                .decodings = ARENA_ARRAY(lowering->arena, Decoding, lowering->count)};
    for (int i = 0; i < lowering->count; i++)
        split_instruction(lowering, i);
}
