#include "kernel/work/workload.h"

#include <math.h>

#include "kernel/work/elements.h"
#include "kernel/work/roles.h"
#include "kernel/work/rows.h"

enum { LONGEST_APPROACH = 400 };

static Kernel *lower_approach(const Routes *routes, int entry, bool *is_whole)
{
    Step steps[LONGEST_APPROACH];
    int first = LONGEST_APPROACH, node = entry;
    while (node > 0 && first > 0) {
        node = routes->previous[node];
        steps[--first] = (Step){.index = routes->graph->statements[node]};
    }
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    Kernel *code = listing_lower(routes->graph->source->listing, steps + first,
                                 LONGEST_APPROACH - first, unsupported, NULL);
    *is_whole = code && node == 0 && unsupported->len == 0;
    return code;
}

static LaneReader *reader_for(const Target *target)
{
    return target_is(target, "X86")       ? x86_lanes
           : target_is(target, "AArch64") ? aarch64_lanes
           : target_is(target, "RISCV")   ? riscv_lanes
                                          : NULL;
}

static LaneContext context_of(const Target *target, const Fragment *fragment)
{
    LaneContext context = {target_machine(target), .vector_bytes = target_vector_bytes(target)};
    const char *const *given =
        fragment ? g_array_index(fragment->steps, Step, 0).instruments.values : NULL;
    if (given && given[INSTRUMENT_SEW] && given[INSTRUMENT_LMUL]) {
        g_autofree char *words =
            g_strjoin(" ", given[INSTRUMENT_SEW], given[INSTRUMENT_LMUL], NULL);
        set_riscv_type(&context, words);
    }
    return context;
}

/* Fills the kernel's counts. */
static LoopCopy sum_up(Kernel *kernel, const Survey *survey, double elements)
{
    const Arithmetic *counts = &survey->arithmetic;
    LoopCopy loop = {kernel, .has_vectors = survey->has_vectors,
                     .is_rounded = has_rounded_count(survey)};
    Workload *work = &kernel->workload;
    *work = (Workload){.is_counted = true,
                       .elements = elements,
                       .flops = counts->additions + counts->multiplications + counts->divisions,
                       .flop_bytes = survey->flop_bytes};
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = &g_array_index(survey->accesses, DataAccess, i);
        *(access->stores ? &work->bytes_stored : &work->bytes_loaded) += access->bytes;
        if (access->address.motion != MOTION_NONE)
            *(access->stores ? &loop.bytes_stored : &loop.bytes_loaded) += access->bytes;
        if (access->address.motion == MOTION_EVEN)
            loop.step = fmax(loop.step, (double)access->address.step);
        if (access->address.motion != MOTION_NONE)
            loop.roots[access->stores] |= access->roots;
    }
    if (survey->hides_flops || may_have_idle_lanes(survey))
        work->flops = NAN;
    if (survey->hides_bytes)
        work->bytes_loaded = work->bytes_stored = NAN;
    return loop;
}

void count_work_alone(const Target *target, Kernel *kernel)
{
    LaneReader *reader = reader_for(target);
    if (!reader)
        return;
    g_auto(Survey) survey = survey_loop(kernel, (Approach){0}, reader, context_of(target, NULL));
    sum_up(kernel, &survey, count_elements(&survey, (Provenance){0}));
}

/* The loop's instructions that its kernel passes by, as an array of Step. */
static GArray *steps_off_path(Routes *routes, const Fragment *fragment, int header)
{
    const Graph *graph = routes->graph;
    g_autoptr(GHashTable) on_path = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < fragment->steps->len; i++)
        g_hash_table_add(on_path, GINT_TO_POINTER(g_array_index(fragment->steps, Step, i).index));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(int));
    g_array_append_val(body, header);
    GArray *steps = g_array_new(false, false, sizeof(Step));
    for (guint i = 0; i < body->len; i++) {
        int here = g_array_index(body, int, i);
        Step step = {graph->statements[here], g_array_index(fragment->steps, Step, 0).instruments};
        if (!g_hash_table_contains(on_path, GINT_TO_POINTER(step.index)))
            g_array_append_val(steps, step);
        for (int edge = graph->in.start[here]; edge < graph->in.start[here + 1]; edge++) {
            int before = graph->in.nodes[edge];
            if (before != header && routes_dominate(routes, header, before) &&
                g_hash_table_add(seen, GINT_TO_POINTER(before)))
                g_array_append_val(body, before);
        }
    }
    return steps;
}

static bool is_on_stack(const Machine *machine, const MemoryOperand *operand)
{
    const char *base = operand->base ? machine->registers[operand->base].name : "";
    return operand->base == machine->stack_pointer    ? operand->base != NO_REGISTER
           : g_str_has_prefix(machine->arch, "riscv") ? g_str_equal(base, "X2")
                                                      : g_str_equal(base, "SP");
}

/* A kernel is one path through its loop. What another path adds depends on the data. */
static void forget_partial_counts(const Source *source, const GArray *others, LaneContext context,
                                  Workload *work)
{
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    g_autoptr(Kernel) code = listing_lower(source->listing, (const Step *)others->data,
                                           (int)others->len, unsupported, NULL);
    if (!code || unsupported->len > 0)
        work->flops = work->bytes_loaded = work->bytes_stored = NAN;
    for (int i = 0; code && i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        Lanes lanes = reader_for(source->target)(instruction, &context);
        const Arithmetic *each = &lanes.per_lane;
        if (lanes.hides_flops || each->additions + each->multiplications + each->divisions > 0)
            work->flops = NAN;
        for (int m = 0; m < instruction->memory_operand_count; m++) {
            const MemoryOperand *operand = &instruction->memory_operands[m];
            if (is_on_stack(context.machine, operand) || operand->is_pc_relative)
                continue;
            work->bytes_loaded = operand->loads ? NAN : work->bytes_loaded;
            work->bytes_stored = operand->stores ? NAN : work->bytes_stored;
        }
    }
}

static bool is_found_loop(const Fragment *fragment)
{
    return !fragment->marked && g_str_has_prefix(fragment->origin, "loop");
}

/* An outer loop or a whole function is simulated with one trip of each loop in it. */
static bool is_one_loop_body(const Fragment *fragment)
{
    return !g_str_has_prefix(fragment->origin, "outer") &&
           !g_str_has_prefix(fragment->origin, "function");
}

static bool streams_words(const Survey *survey)
{
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = &g_array_index(survey->accesses, DataAccess, i);
        if (access->bytes == sizeof(uint64_t) && access->address.motion == MOTION_EVEN)
            return true;
    }
    return false;
}

static LoopCopy count_fragment(const Source *source, Routes *routes, const Fragment *fragment,
                               Kernel *kernel, bool is_thorough)
{
    LaneReader *reader = reader_for(source->target);
    LaneContext context = context_of(source->target, fragment);
    Approach approach = {0};
    int entry = routes->graph ? find_entry(routes, fragment, &approach.entry) : UNREACHED;
    Provenance provenance = {.is_in_function = is_found_loop(fragment),
                             .is_compiled = source->source_lines != NULL,
                             .branches = fragment->branches};
    g_auto(Survey) survey = survey_loop(kernel, approach, reader, context);
    double elements = count_elements(&survey, provenance);
    /* Most loops are plainly scalar, and need not pay for lowering the way to them. Nor need
     * a region of straight scalar code, of which a file may have thousands. */
    bool may_gain = kernel->is_loop || !fragment->marked || survey.has_vectors || survey.flop_bytes;
    if (entry > 0 && may_gain &&
        (is_thorough || elements != 1 || survey.flop_bytes || streams_words(&survey) ||
         survey.has_vectors || survey.hides_bytes)) {
        g_autoptr(Kernel) code = lower_approach(routes, entry, &approach.is_whole);
        approach.code = code;
        survey_clear(&survey);
        survey = survey_loop(kernel, approach, reader, context);
        elements = count_elements(&survey, provenance);
    }
    LoopCopy loop = sum_up(kernel, &survey, is_one_loop_body(fragment) ? elements : NAN);
    loop.node = entry;
    loop.knows_approach = approach.is_whole;
    loop.branches = fragment->branches;
    g_autoptr(GArray) others = fragment->branches && entry != UNREACHED && is_found_loop(fragment)
                                   ? steps_off_path(routes, fragment, entry)
                                   : NULL;
    if (others && others->len > 0)
        forget_partial_counts(source, others, context, &kernel->workload);
    return loop;
}

/* NULL if the model lacks some of it. */
static Kernel *lower_unchosen(const Source *source, const Fragment *fragment)
{
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    g_autoptr(Kernel) kernel = listing_lower(source->listing, (const Step *)fragment->steps->data,
                                             (int)fragment->steps->len, unsupported, NULL);
    for (int i = 0; kernel && i < kernel->count; i++)
        kernel->instructions[i].line = user_line(source, kernel->instructions[i].line);
    return unsupported->len ? NULL : g_steal_pointer(&kernel);
}

/* The loop that was skipped may be the main one, with instructions too wide for the CPU. */
static void doubt_main_loops(const GArray *loops)
{
    for (guint i = 0; i < loops->len; i++) {
        Kernel *kernel = g_array_index(loops, LoopCopy, i).kernel;
        if (kernel->workload.role == ROLE_MAIN)
            doubts_add(&kernel->doubts, DOUBT_WORK, NO_INSTRUCTION,
                       "the model lacks an instruction of another loop in its function, so this "
                       "may be only that loop's remainder");
    }
}

static void count_function(const Source *source, Fragment *const *fragments, guint count,
                           GHashTable *kernels)
{
    const Fragment *leader = fragments[0];
    g_auto(Routes) routes =
        leader->name && leader->function_end ? routes_of(source, leader) : (Routes){0};
    g_autoptr(GArray) loops = g_array_new(false, false, sizeof(LoopCopy));
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    bool has_wide_loop = false, has_skipped_loop = false;
    g_autoptr(GPtrArray) unchosen = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    for (guint i = 0; i < count; i++) {
        Kernel *kernel = g_hash_table_lookup(kernels, fragments[i]);
        if (!kernel && is_found_loop(fragments[i]) &&
            (kernel = lower_unchosen(source, fragments[i])))
            g_ptr_array_add(unchosen, kernel);
        if (!kernel || kernel->count == 0) {
            has_skipped_loop |= is_found_loop(fragments[i]);
            continue;
        }
        LoopCopy loop = count_fragment(source, &routes, fragments[i], kernel, false);
        if (loop.node == UNREACHED || !is_found_loop(fragments[i]))
            continue;
        if (g_hash_table_contains(kernels, fragments[i]))
            find_rows(&routes, fragments[i], kernel);
        g_array_append_val(loops, loop);
        g_ptr_array_add(origins, fragments[i]);
        has_wide_loop |= loop.has_vectors || kernel->workload.elements > 1;
    }
    /* To tell a remainder from another loop like it, its arrays must be known. */
    for (guint i = 0; has_wide_loop && i < loops->len; i++) {
        LoopCopy *loop = &g_array_index(loops, LoopCopy, i);
        if (!loop->knows_approach && loop->kernel->workload.elements == 1 && !loop->has_vectors)
            *loop = count_fragment(source, &routes, origins->pdata[i], loop->kernel, true);
    }
    assign_roles(routes.graph, (const LoopCopy *)loops->data, (int)loops->len);
    if (has_skipped_loop)
        doubt_main_loops(loops);
}

void count_work(const Source *source, const GPtrArray *fragments, const GPtrArray *chosen,
                const GPtrArray *kernels)
{
    g_autoptr(GHashTable) lowered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < chosen->len; i++)
        g_hash_table_insert(lowered, chosen->pdata[i], kernels->pdata[i]);
    Fragment *const *all = (Fragment *const *)fragments->pdata;
    for (guint first = 0, end = 0; reader_for(source->target) && first < fragments->len;
         first = end) {
        bool is_wanted = false;
        for (; end < fragments->len && all[end]->function_end == all[first]->function_end; end++)
            is_wanted |= g_hash_table_contains(lowered, all[end]);
        if (is_wanted)
            count_function(source, all + first, end - first, lowered);
    }
}
