#include "model/program.h"

Program *program_new(Recording *recording)
{
    Program *program = g_atomic_rc_box_new0(Program);
    program->recording = recording;
    program->first_sites = g_new0(uint32_t, recording->block_count + 1);
    for (uint32_t b = 0; b < recording->block_count; b++)
        program->first_sites[b + 1] = program->first_sites[b] + recording->blocks[b].count;
    program->instructions = g_new0(uint32_t, program->first_sites[recording->block_count]);
    g_mutex_init(&program->lock);
    g_cond_init(&program->surveyed);
    return program;
}

Program *program_acquire(Program *program)
{
    return g_atomic_rc_box_acquire(program);
}

static void clear(void *pointer)
{
    Program *program = pointer;
    if (program->shared)
        program->free_shared(program->shared);
    g_clear_pointer(&program->placements, g_array_unref);
    g_free(program->survey);
    g_cond_clear(&program->surveyed);
    g_mutex_clear(&program->lock);
    g_free(program->runs);
    g_free(program->instructions);
    g_free(program->first_sites);
    recording_free(program->recording);
}

void program_release(Program *program)
{
    g_atomic_rc_box_release_full(program, clear);
}
