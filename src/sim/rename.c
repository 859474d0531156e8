#include "sim/rename.h"

#include "sim/bits.h"

static RegisterId root_or_self(const Machine *machine, RegisterId reg)
{
    return machine->registers[reg].root ? machine->registers[reg].root : reg;
}

static bool is_partial(const Machine *machine, const Write *write)
{
    return root_or_self(machine, write->reg) != write->reg && !write->clears_above;
}

static void observe(Renamer *renamer, RegisterId reg)
{
    /* Until the first reset, the zero flag marks the registers that are listed. */
    if (!renamer->mappings[reg].zero)
        renamer->observed[renamer->observed_count++] = reg;
    renamer->mappings[reg].zero = true;
}

static int observe_with_parts(Renamer *renamer, RegisterId reg)
{
    const Register *whole = &renamer->machine->registers[reg];
    observe(renamer, reg);
    for (int b = 0; b < whole->below_count; b++)
        observe(renamer, whole->below[b]);
    return 1 + whole->below_count;
}

void renamer_load(Renamer *renamer, Arena *arena, const Machine *machine, const Kernel *kernel)
{
    *renamer = (Renamer){.machine = machine,
                         .mappings = ARENA_ARRAY(arena, Mapping, machine->register_count),
                         .observed = ARENA_ARRAY(arena, RegisterId, machine->register_count)};
    int64_t most_parts = 0;
    int64_t most_reads = 0;
    int64_t most_writes = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        for (int r = 0; r < instruction->read_count; r++) {
            const RegisterId reg = instruction->reads[r].reg;
            most_parts = larger(most_parts, observe_with_parts(renamer, reg));
            if (instruction->optimizable_move)
                most_parts =
                    larger(most_parts, observe_with_parts(renamer, root_or_self(machine, reg)));
        }
        for (int w = 0; w < instruction->write_count; w++)
            observe(renamer, root_or_self(machine, instruction->writes[w].reg));
        most_reads = larger(most_reads, instruction->read_count);
        most_writes = larger(most_writes, instruction->write_count);
    }
    renamer->max_inputs = (int)(most_reads * most_parts + most_writes);
    renamer_reset(renamer);
}

void renamer_reset(Renamer *renamer)
{
    for (int o = 0; o < renamer->observed_count; o++)
        renamer->mappings[renamer->observed[o]] = (Mapping){0};
}

int move_file(const Machine *machine, const Instruction *instruction)
{
    const bool candidate = instruction->optimizable_move && instruction->write_count > 0 &&
                           instruction->write_count == instruction->read_count;
    return candidate ? machine->registers[instruction->writes[0].reg].file : -1;
}

/* The first read of a swap goes with its last write. */
static const Write *destination(const Instruction *move, int read)
{
    return &move->writes[move->write_count - 1 - read];
}

/* A move or a swap vanishes if it stays within one file, replaces whole registers that allow it,
 * and moves known zeros where the file eliminates nothing else. */
static bool can_eliminate(const Renamer *renamer, const Instruction *move)
{
    const Machine *machine = renamer->machine;
    const int file = move_file(machine, move);
    if (file < 0 || move->write_count > 2 || machine->in_order)
        return false;
    for (int r = 0; r < move->read_count; r++) {
        const RegisterId source = move->reads[r].reg;
        const Register *target = &machine->registers[destination(move, r)->reg];
        if (machine->registers[source].file != file || target->file != file ||
            !machine->registers[target->root].allows_move_elimination ||
            is_partial(machine, destination(move, r)) ||
            (machine->files[file].eliminates_only_zero_moves && !renamer->mappings[source].zero))
            return false;
    }
    return true;
}

/* Runs the statement that follows for a register's mapping and those of its real sub-registers. */
#define FOR_EACH_PART(mapping, renamer, reg)                                                       \
    for (int part = -1; part < (renamer)->machine->registers[reg].below_count; part++)             \
        for (Mapping *mapping = part_mapping(renamer, reg, part); mapping; (mapping) = NULL)

static Mapping *part_mapping(Renamer *renamer, RegisterId reg, int part)
{
    if (part < 0)
        return &renamer->mappings[reg];
    const RegisterId below = renamer->machine->registers[reg].below[part];
    return renamer->machine->registers[below].artificial ? NULL : &renamer->mappings[below];
}

/* An alias names a register, not a value: readers of the destination follow later writes of the
 * source. */
static void make_alias(Renamer *renamer, RegisterId source, RegisterId target)
{
    source = root_or_self(renamer->machine, source);
    target = root_or_self(renamer->machine, target);
    if (renamer->mappings[source].alias)
        source = renamer->mappings[source].alias;
    FOR_EACH_PART (mapping, renamer, target)
        mapping->alias = source;
}

/* Of equally critical writers, the first in this order is reported. */
static bool was_written_before(const Input *a, const Input *b)
{
    return a->distance != b->distance ? a->distance > b->distance : a->write < b->write;
}

/* A read follows its register's alias once, and waits for the distinct last writers of that
 * register and of its sub-registers. */
static void bind_read(const Renamer *renamer, const Read *read, int operand, int64_t sequence,
                      Renaming *renaming)
{
    const RegisterId alias = renamer->mappings[read->reg].alias;
    const RegisterId reg = alias ? alias : read->reg;
    const Register *whole = &renamer->machine->registers[reg];
    const int first = renaming->input_count;
    for (int part = -1; part < whole->below_count; part++) {
        const Mapping *mapping = &renamer->mappings[part < 0 ? reg : whole->below[part]];
        const int64_t distance = sequence - mapping->writer;
        bool known = !mapping->write;
        for (int i = first; i < renaming->input_count && !known; i++)
            known = renaming->inputs[i].write == mapping->write &&
                    renaming->inputs[i].distance == distance;
        if (known)
            continue;
        const Input input = {.distance = distance,
                             .write = mapping->write,
                             .advance = read_advance(read, mapping->write),
                             .operand = operand};
        int place = renaming->input_count++;
        for (; place > first && was_written_before(&input, &renaming->inputs[place - 1]); place--)
            renaming->inputs[place] = renaming->inputs[place - 1];
        renaming->inputs[place] = input;
    }
}

/* A partial write merges with the root's previous value, which it needs only in its last cycle. */
static void bind_partial_write(const Renamer *renamer, const Write *write, int operand,
                               int64_t sequence, Renaming *renaming)
{
    const Mapping *previous = &renamer->mappings[root_or_self(renamer->machine, write->reg)];
    if (previous->write && previous->writer != sequence)
        renaming->inputs[renaming->input_count++] =
            (Input){.distance = sequence - previous->writer,
                    .write = previous->write,
                    .advance = (int)larger(write->latency - 1, 0),
                    .operand = operand,
                    .partial = true};
}

static void set_writer(Mapping *mapping, const Write *write, int64_t sequence)
{
    mapping->writer = sequence;
    mapping->write = write;
    mapping->alias = NO_REGISTER;
}

/* A write becomes the last writer of its root and all below it, and of all above if it clears
 * them, unless the same instruction has a slower write there. An eliminated move leaves the last
 * writers alone, and only passes on what is known to be zero. */
static void record_write(Renamer *renamer, const Write *write, int64_t sequence, bool zero,
                         bool eliminated)
{
    const RegisterId target = root_or_self(renamer->machine, write->reg);
    const RegisterId flagged = write->clears_above ? target : write->reg;
    FOR_EACH_PART (mapping, renamer, flagged)
        mapping->zero = zero;
    if (!eliminated) {
        const Mapping *last = &renamer->mappings[target];
        if (last->write && last->writer == sequence && last->write->latency > write->latency)
            return;
        FOR_EACH_PART (mapping, renamer, target)
            set_writer(mapping, write, sequence);
    }
    const Register *whole = &renamer->machine->registers[target];
    for (int a = 0; write->clears_above && a < whole->above_count; a++) {
        Mapping *mapping = &renamer->mappings[whole->above[a]];
        mapping->zero = zero;
        if (!eliminated)
            set_writer(mapping, write, sequence);
    }
}

static Renaming eliminate(Renamer *renamer, const Instruction *move, int64_t sequence)
{
    Renaming renaming = {.eliminated = true};
    bool zero[2] = {false, false};
    for (int r = 0; r < move->read_count; r++) {
        const Write *write = destination(move, r);
        make_alias(renamer, move->reads[r].reg, write->reg);
        zero[write - move->writes] = renamer->mappings[move->reads[r].reg].zero;
        renaming.zero_moves += zero[write - move->writes];
    }
    for (int w = 0; w < move->write_count; w++)
        record_write(renamer, &move->writes[w], sequence, zero[w] || move->writes[w].writes_zero,
                     true);
    return renaming;
}

/* An in-order core knows neither independent operands nor partial writes. */
Renaming rename_instruction(Renamer *renamer, const Instruction *instruction, int64_t sequence,
                            bool within_budget, Input *inputs)
{
    if (within_budget && can_eliminate(renamer, instruction))
        return eliminate(renamer, instruction, sequence);

    const Machine *machine = renamer->machine;
    Renaming renaming = {.inputs = inputs};
    for (int r = 0; r < instruction->read_count; r++)
        if (!instruction->reads[r].independent || machine->in_order)
            bind_read(renamer, &instruction->reads[r], instruction->write_count + r, sequence,
                      &renaming);
    for (int w = 0; w < instruction->write_count; w++) {
        const Write *write = &instruction->writes[w];
        if (write->reg == NO_REGISTER)
            continue;
        if (is_partial(machine, write) && !machine->in_order)
            bind_partial_write(renamer, write, w, sequence, &renaming);
        record_write(renamer, write, sequence, write->writes_zero, false);
    }
    return renaming;
}

static void charge(const Machine *machine, RegisterId id, int *by_file)
{
    const Register *reg = &machine->registers[id];
    by_file[0] += reg->cost;
    if (file_of(machine, reg))
        by_file[file_of(machine, reg)] += reg->cost;
}

/* Every written register counts towards the demand. */
void count_demand(const Machine *machine, const Instruction *instruction, int *by_file)
{
    for (int w = 0; w < instruction->write_count; w++)
        charge(machine, instruction->writes[w].reg, by_file);
}

/* Allocation charges the root, and nothing for a zero idiom or a partial write. */
void count_allocation(const Machine *machine, const Instruction *instruction, int *by_file)
{
    for (int w = 0; w < instruction->write_count; w++) {
        const Write *write = &instruction->writes[w];
        if (write->reg != NO_REGISTER && !write->writes_zero && !is_partial(machine, write))
            charge(machine, root_or_self(machine, write->reg), by_file);
    }
}
