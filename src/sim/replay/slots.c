#include "sim/replay/slots.h"

#include <string.h>

/* Stands for the earlier write of an observed register, whose place the distance to it tells. */
static Mapping probe_mapping(int observed)
{
    static const Write earlier;
    return (Mapping){.writer = -1 - observed, .write = &earlier};
}

/* Until the slots are numbered, each observed register is one. */
static SlotUses probe(Renamer *renamer, Arena *arena, const Op *op, Input *inputs,
                      SlotWrite *scratch)
{
    const Instruction *work = op->work;
    const int read_count = rename_instruction(renamer, work, 0, false, inputs).input_count;
    SlotRead *reads = ARENA_RAW_ARRAY(arena, SlotRead, read_count);
    for (int i = 0; i < read_count; i++) {
        const Input *input = &inputs[i];
        const Read *read = input->partial ? NULL : &work->reads[input->operand - work->write_count];
        const bool follows = i > 0 && inputs[i - 1].operand == input->operand;
        const bool varies = read && read->advance_count && read->advances[0].write_resource;
        reads[i] = (SlotRead){.read = varies ? read : NULL,
                              .advance = varies ? 0 : input->advance,
                              .slot = (uint16_t)(input->distance - 1),
                              .siblings = follows};
    }
    int write_count = 0;
    for (int o = 0; work->write_count && o < renamer->observed_count; o++) {
        Mapping *mapping = &renamer->mappings[renamer->observed[o]];
        if (mapping->writer < 0)
            continue;
        scratch[write_count++] =
            (SlotWrite){mapping->write, mapping->write->latency - work->latency, (uint16_t)o,
                        mapping->write == op->early_write};
        *mapping = probe_mapping(o);
    }
    SlotWrite *writes = ARENA_RAW_ARRAY(arena, SlotWrite, write_count);
    for (int w = 0; w < write_count; w++)
        writes[w] = scratch[w];
    return (SlotUses){reads, reads + read_count, writes, writes + write_count};
}

/* Keeps one read of each slot for an operand, and none of a register that nothing writes. */
static void merge_reads(SlotUses *uses, const int *slot_of)
{
    SlotRead *end = (SlotRead *)uses->reads, *operand = end;
    for (const SlotRead *next = uses->reads; next < uses->reads_end; next++) {
        SlotRead read = *next;
        operand = read.siblings ? operand : end;
        bool is_needless = slot_of[read.slot] < 0;
        for (const SlotRead *kept = operand; kept < end; kept++)
            is_needless |= kept->slot == slot_of[read.slot];
        read.slot = (uint16_t)slot_of[read.slot];
        read.siblings = (uint8_t)(end - operand);
        read.is_plain = !read.read && read.advance >= 0 && !read.siblings;
        if (!is_needless)
            *end++ = read;
    }
    uses->reads_end = end;
}

static void merge_writes(SlotUses *uses, const int *slot_of)
{
    SlotWrite *end = (SlotWrite *)uses->writes;
    for (const SlotWrite *next = uses->writes; next < uses->writes_end; next++) {
        SlotWrite write = *next;
        write.slot = (uint16_t)slot_of[write.slot];
        const SlotWrite *kept = uses->writes;
        while (kept < end && kept->slot != write.slot)
            kept++;
        if (kept == end)
            *end++ = write;
    }
    uses->writes_end = end;
}

/* Neighbours in the kernel mostly run together, so theirs should share the host's cache lines. */
static void pack(SlotUses *uses, int count, Arena *arena)
{
    size_t bytes = 0;
    for (const SlotUses *of_op = uses; of_op < uses + count; of_op++)
        bytes += (size_t)(of_op->reads_end - of_op->reads) * sizeof(SlotRead) +
                 (size_t)(of_op->writes_end - of_op->writes) * sizeof(SlotWrite);
    SlotRead *reads = arena_take_raw(arena, bytes);
    for (SlotUses *of_op = uses; of_op < uses + count; of_op++) {
        const ptrdiff_t read_count = of_op->reads_end - of_op->reads;
        const ptrdiff_t write_count = of_op->writes_end - of_op->writes;
        SlotWrite *writes = (SlotWrite *)(reads + read_count);
        memcpy(reads, of_op->reads, (size_t)read_count * sizeof *reads);
        memcpy(writes, of_op->writes, (size_t)write_count * sizeof *writes);
        *of_op = (SlotUses){reads, reads + read_count, writes, writes + write_count};
        reads = (SlotRead *)(writes + write_count);
    }
}

Slots slots_load(Plan *plan, Arena *arena)
{
    Renamer *renamer = &plan->renamer;
    const int registers = renamer->observed_count;
    Slots slots = {.uses = ARENA_RAW_ARRAY(arena, SlotUses, plan->count)};
    Input *inputs = ARENA_RAW_ARRAY(arena, Input, renamer->max_inputs);
    SlotWrite *scratch = ARENA_RAW_ARRAY(arena, SlotWrite, registers);
    uint64_t *writers = ARENA_ARRAY(arena, uint64_t, registers); /* a hash of all their writes */
    for (int o = 0; o < registers; o++)
        renamer->mappings[renamer->observed[o]] = probe_mapping(o);
    for (int i = 0; i < plan->count; i++) {
        const Op *op = &plan->ops[i];
        const SlotUses uses = slots.uses[i] = probe(renamer, arena, op, inputs, scratch);
        for (const SlotWrite *write = uses.writes; write < uses.writes_end; write++)
            writers[write->slot] = mix(mix(writers[write->slot], (uint64_t)i + 1),
                                       (uint64_t)(write->write - op->work->writes));
    }

    int *slot_of = ARENA_RAW_ARRAY(arena, int, registers);
    for (int o = 0; o < registers; o++) {
        int twin = 0;
        while (writers[twin] != writers[o])
            twin++;
        slot_of[o] = !writers[o] ? -1 : twin < o ? slot_of[twin] : slots.count++;
    }
    for (int i = 0; i < plan->count; i++) {
        merge_reads(&slots.uses[i], slot_of);
        merge_writes(&slots.uses[i], slot_of);
    }
    pack(slots.uses, plan->count, arena);
    slots.values = ARENA_RAW_ARRAY(arena, SlotValue, slots.count);
    return slots;
}
