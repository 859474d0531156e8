/* Totals and rates of the run, and the best that the block could do with no dependencies. */
#include "views/view.h"

typedef struct {
    View view;
    int64_t block_uops;
    int64_t block_cycles[MAX_RESOURCES];
} Summary;

typedef struct {
    json_int_t iterations, instructions, cycles, uops, width;
    double uops_per_cycle, ipc, block_throughput;
} Figures;

/* Like LLVM, this misses an instruction whose first retirement an in-order core never reports. */
static void retired(void *context, InstructionEvent event, const int *freed G_GNUC_UNUSED)
{
    Summary *summary = context;
    if (event.sequence >= summary->view.kernel->count)
        return;
    const Instruction *instruction = &summary->view.kernel->instructions[event.index];
    summary->block_uops += instruction->uops;
    for (int i = 0; i < instruction->use_count; i++)
        summary->block_cycles[instruction->uses[i].resource] += instruction->uses[i].cycles;
}

static Figures figures_of(const View *view)
{
    const Summary *summary = (const Summary *)view;
    Figures f = {.iterations = view->scenario->iterations,
                 .instructions = view->scenario->iterations * view->kernel->count,
                 .cycles = view->totals.cycles,
                 .uops = view->scenario->iterations * summary->block_uops,
                 .width = view->options->summary_width};
    if (!f.width)
        f.width = view->machine->sizes[SIZE_DISPATCH_WIDTH];
    f.uops_per_cycle = (double)f.uops / (double)f.cycles;
    f.ipc = (double)f.instructions / (double)f.cycles;
    f.block_throughput = (double)summary->block_uops / (double)f.width;
    for (int r = 0; r < view->machine->resource_count; r++) {
        if (!summary->block_cycles[r])
            continue;
        double cycles = (double)summary->block_cycles[r] / view->machine->resources[r].units;
        f.block_throughput = MAX(f.block_throughput, cycles);
    }
    return f;
}

static void print(const View *view, GString *out)
{
    Figures f = figures_of(view);
    putf(out, "Iterations:        %lld\n", f.iterations);
    putf(out, "Instructions:      %lld\n", f.instructions);
    putf(out, "Total Cycles:      %lld\n", f.cycles);
    putf(out, "Total uOps:        %lld\n\n", f.uops);
    putf(out, "Dispatch Width:    %lld\n", f.width);
    putf(out, "uOps Per Cycle:    %.2f\n", to_hundredths(f.uops_per_cycle));
    putf(out, "IPC:               %.2f\n", to_hundredths(f.ipc));
    putf(out, "Block RThroughput: %.1f\n", to_tenths(f.block_throughput));
}

static json_t *json(const View *view)
{
    Figures f = figures_of(view);
    return json_pack("{sIsIsIsIsIsososo}", "Iterations", f.iterations, "Instructions",
                     f.instructions, "TotalCycles", f.cycles, "TotaluOps", f.uops, "DispatchWidth",
                     f.width, "uOpsPerCycle", json_figure(f.uops_per_cycle), "IPC",
                     json_figure(f.ipc), "BlockRThroughput", json_figure(f.block_throughput));
}

const ViewType summary_view = {
    .json_key = "SummaryView",
    .size = sizeof(Summary),
    .listener = {.retired = retired},
    .print = print,
    .json = json,
};
