#include <string.h>

#include "model/mechanisms.h"
#include "sim/lowering/draft.h"

static bool changes_instructions(const Machine *machine)
{
    const Mechanisms *on = &machine->mechanisms;
    return recounts_uops(machine) ||
           (!machine->in_order && (on->memory_dependences || on->fast_pointer_chase ||
                                   on->complex_lea_latency || on->atomic_latency));
}

static Parts whole_instructions(Arena *arena, const Kernel *kernel)
{
    const Parts parts = {.work = *kernel,
                         .parts = ARENA_RAW_ARRAY(arena, Part, kernel->count),
                         .decodings = ARENA_RAW_ARRAY(arena, Decoding, kernel->count),
                         .are_instructions = true};
    for (int i = 0; i < kernel->count; i++) {
        const int uops = kernel->instructions[i].uops;
        const int at_least_one = (int)larger(uops, 1);
        parts.parts[i] =
            (Part){.kind = PART_WHOLE, .instruction = i, .slots = uops, .is_main = true};
        parts.decodings[i] = (Decoding){.first_part = i,
                                        .part_count = 1,
                                        .load_part = i,
                                        .decoded_uops = at_least_one,
                                        .queued_uops = at_least_one};
    }
    return parts;
}

static void *copy_with_room(Arena *arena, const void *array, size_t size, int count, int room)
{
    void *copy = arena_take_raw(arena, size * (size_t)(count + room));
    return count ? memcpy(copy, array, size * (size_t)count) : copy;
}

static Draft draft_of(Arena *arena, const Instruction *instruction)
{
    Instruction whole = *instruction;
    whole.writes = copy_with_room(arena, whole.writes, sizeof(Write), whole.write_count, 0);
    whole.reads =
        copy_with_room(arena, whole.reads, sizeof(Read), whole.read_count, whole.write_count);
    whole.uses = copy_with_room(arena, whole.uses, sizeof(ResourceUse), whole.use_count, 1);
    return (Draft){.whole = whole};
}

Parts lower_to_parts(Arena *arena, const Machine *machine, const Kernel *kernel)
{
    if (!changes_instructions(machine))
        return whole_instructions(arena, kernel);

    const Mechanisms *on = &machine->mechanisms;
    Lowering lowering = {.arena = arena,
                         .machine = machine,
                         .drafts = ARENA_RAW_ARRAY(arena, Draft, kernel->count),
                         .count = kernel->count,
                         .is_program = kernel->program != NULL};
    for (int i = 0; i < kernel->count; i++)
        lowering.drafts[i] = draft_of(arena, &kernel->instructions[i]);

    if (on->stack_engine)
        apply_stack_engine(&lowering);
    if (on->move_elimination)
        eliminate_moves(&lowering);
    if (on->partial_merge)
        merge_partial_writes(&lowering);
    if (on->fast_pointer_chase)
        speed_up_pointer_chases(&lowering);
    if (on->complex_lea_latency)
        slow_down_complex_leas(&lowering);
    split_instructions(&lowering);
    if (on->macro_fusion)
        fuse_branches(&lowering);
    if (on->memory_dependences)
        forward_stores(&lowering);
    if (on->atomic_latency)
        space_out_atomics(&lowering);
    return lowering.parts;
}
