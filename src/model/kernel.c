#include "model/kernel.h"

#include "model/program.h"

#define DUPLICATE(array, count) g_memdup2(array, (gsize)(count) * sizeof *(array))

void instruction_own_parts(Instruction *copy)
{
    copy->text = g_strdup(copy->text);
    copy->mnemonic = g_strdup(copy->mnemonic);
    copy->writes = DUPLICATE(copy->writes, copy->write_count);
    copy->reads = DUPLICATE(copy->reads, copy->read_count);
    copy->memory_operands = DUPLICATE(copy->memory_operands, copy->memory_operand_count);
    copy->dependences = DUPLICATE(copy->dependences, copy->dependence_count);
    copy->effects = DUPLICATE(copy->effects, copy->effect_count);
    copy->uses = DUPLICATE(copy->uses, copy->use_count);
    copy->model_uses = DUPLICATE(copy->model_uses, copy->model_use_count);
    copy->info.encoding = g_strdup(copy->info.encoding);
    copy->info.comment = g_strdup(copy->info.comment);
}

Kernel *kernel_copy(const Kernel *kernel)
{
    Kernel *copy = g_new(Kernel, 1);
    *copy = (Kernel){
        .name = g_strdup(kernel->name),
        .symbol_name = g_strdup(kernel->symbol_name),
        .function = g_strdup(kernel->function),
        .instructions = DUPLICATE(kernel->instructions, kernel->count),
        .count = kernel->count,
        .is_loop = kernel->is_loop,
        .workload = kernel->workload,
        .program = kernel->program ? program_acquire(kernel->program) : NULL,
        .text = g_strdup(kernel->text),
        .layout = g_strdup(kernel->layout),
        .file = g_strdup(kernel->file),
        .origin = g_strdup(kernel->origin),
        .doubts = kernel->doubts ? g_array_copy(kernel->doubts) : NULL,
    };
    for (int i = 0; i < copy->count; i++)
        instruction_own_parts(&copy->instructions[i]);
    return copy;
}

static void free_parts(Instruction *instruction)
{
    g_free(instruction->text);
    g_free(instruction->mnemonic);
    g_free(instruction->writes);
    g_free(instruction->reads);
    g_free(instruction->memory_operands);
    g_free(instruction->dependences);
    g_free(instruction->effects);
    g_free(instruction->uses);
    g_free(instruction->model_uses);
    g_free(instruction->info.encoding);
    g_free(instruction->info.comment);
}

void kernel_free(Kernel *kernel)
{
    if (!kernel)
        return;
    for (int i = 0; i < kernel->count; i++)
        free_parts(&kernel->instructions[i]);
    g_free(kernel->instructions);
    g_free(kernel->name);
    g_free(kernel->symbol_name);
    g_free(kernel->function);
    g_clear_pointer(&kernel->program, program_release);
    g_free(kernel->text);
    g_free(kernel->layout);
    g_free(kernel->file);
    g_free(kernel->origin);
    g_clear_pointer(&kernel->doubts, g_array_unref);
    g_free(kernel);
}
