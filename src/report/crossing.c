#include "report/crossing.h"

#include "kernel/load.h"
#include "model/grid.h"

enum { LEAST_VECTOR_BYTES = 16, MOST_VECTORS = 256 };

static bool are_out_of_step(const MemoryOperand *one, const MemoryOperand *other)
{
    GridOffset offset;
    return one->stream.stride == other->stream.stride &&
           grid_offset(one->stream.address - other->stream.address, &offset) &&
           offset.bytes % MIN(one->bytes, other->bytes) != 0;
}

static bool has_unaligned_vectors(const Kernel *kernel)
{
    const MemoryOperand *vectors[MOST_VECTORS];
    int count = 0;
    for (int i = 0; i < kernel->count; i++) {
        for (int m = 0; m < kernel->instructions[i].memory_operand_count; m++) {
            const MemoryOperand *operand = &kernel->instructions[i].memory_operands[m];
            if (operand->bytes < LEAST_VECTOR_BYTES || !operand->stream.stride)
                continue;
            for (int v = 0; v < count; v++)
                if (are_out_of_step(vectors[v], operand))
                    return true;
            if (count < MOST_VECTORS)
                vectors[count++] = operand;
        }
    }
    return false;
}

bool must_cross_lines(const Standings *standings, int entrant, int variant)
{
    const Description *study = standings->entrants[entrant].study;
    TargetOptions options = {
        .cpu = study->cpu, .triple = study->triple, .features = study->features};
    g_autoptr(Target) target = target_open(&options, NULL);
    for (guint i = 0; target && i < standings->rows->len; i++) {
        const Standing *row = &g_array_index(standings->rows, Standing, i);
        if (row->entrant != entrant || row->variant != variant ||
            description_is_recording(study, row->kernel))
            continue;
        g_autoptr(Kernel) kernel =
            restore_kernel(target, study->kernels[row->kernel], study->kernel_texts[row->kernel],
                           description_kernel_layout(study, row->kernel), NULL);
        if (kernel && has_unaligned_vectors(kernel))
            return true;
    }
    return false;
}
