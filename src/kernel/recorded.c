#include "kernel/recorded.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/inspect.h"
#include "kernel/recorded_code.h"
#include "model/program.h"
#include "support/text.h"

enum { MOST_DISTINCT_INSTRUCTIONS = 1 << 22, NAMED_STAND_INS = 3 };

/* From this share of the instructions on, stand-ins put the figures in doubt. */
static const double DOUBTFUL_SHARE = 0.01;

static guint hash_code(const void *pointer)
{
    const RecordedCode *code = pointer;
    guint hash = 0;
    for (int i = 0; i < code->length; i++)
        hash = hash * 1000003 + code->bytes[i] + 1;
    return hash;
}

static gboolean same_code(const void *one, const void *other)
{
    const RecordedCode *a = one, *b = other;
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* Fills `codes`, which has room for every site, and leaves each site's index in it. */
static int collect_codes(Program *program, RecordedCode *codes)
{
    const Recording *recording = program->recording;
    g_autoptr(GHashTable) known = g_hash_table_new(hash_code, same_code);
    uint32_t *site = program->instructions;
    int count = 0;
    for (uint32_t b = 0; b < recording->block_count; b++) {
        const CodeBlock *block = &recording->blocks[b];
        const uint8_t *bytes = block->code;
        for (uint32_t i = 0; i < block->count; bytes += block->lengths[i++]) {
            codes[count] = (RecordedCode){bytes, .length = block->lengths[i]};
            const RecordedCode *same = g_hash_table_lookup(known, &codes[count]);
            *site++ = (uint32_t)(same ? same - codes : count);
            if (!same)
                g_hash_table_add(known, &codes[count++]);
        }
    }
    for (const RecordedStep *step = recording->steps;
         step < recording->steps + recording->step_count; step++)
        for (uint32_t a = 0; a < step->access_count; a++) {
            const RecordedAccess *access = &step->accesses[a];
            RecordedCode *code =
                &codes[program
                           ->instructions[program->first_sites[step->block] + access->instruction]];
            *(access->stores ? &code->stores : &code->loads) = true;
        }
    return count;
}

static bool sets_flags_for_fusion(const Instruction *instruction)
{
    return instruction->operation >= OPERATION_TEST;
}

/* Whether a branch fuses depends on the instruction before it in the kernel. So each pair that may
 * is laid down as a pair, and the branches that come alone are put first. */
static Kernel *arrange(Program *program, const Kernel *distinct)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Instruction));
    g_autofree uint32_t *places = g_new(uint32_t, distinct->count);
    for (int is_rest = 0; is_rest < 2; is_rest++)
        for (int i = 0; i < distinct->count; i++)
            if ((distinct->instructions[i].operation != OPERATION_BRANCH) == is_rest)
                places[i] = g_array_append_val(all, distinct->instructions[i])->len - 1;

    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t b = 0; b < program->recording->block_count; b++) {
        uint32_t *site = program->instructions + program->first_sites[b];
        uint32_t *last = program->instructions + program->first_sites[b + 1] - 1;
        const bool is_pair = site < last &&
                             distinct->instructions[*last].operation == OPERATION_BRANCH &&
                             sets_flags_for_fusion(&distinct->instructions[last[-1]]);
        for (; site <= last - 2 * is_pair; site++)
            *site = places[*site];
        if (!is_pair)
            continue;
        const int64_t key = (int64_t)site[0] * distinct->count + site[1];
        guint end = GPOINTER_TO_UINT(g_hash_table_lookup(pairs, &key));
        if (!end) {
            g_array_append_val(all, distinct->instructions[site[0]]);
            end = g_array_append_val(all, distinct->instructions[site[1]])->len;
            g_hash_table_insert(pairs, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(end));
        }
        site[0] = end - 2;
        site[1] = end - 1;
    }
    return kernel_copy(&(Kernel){.instructions = (Instruction *)all->data, .count = (int)all->len});
}

static void count_runs(Program *program, int instruction_count)
{
    const Recording *recording = program->recording;
    program->runs = g_new0(int64_t, instruction_count);
    for (const RecordedStep *step = recording->steps;
         step < recording->steps + recording->step_count; step++)
        for (uint32_t site = program->first_sites[step->block];
             site < program->first_sites[step->block + 1]; site++) {
            program->runs[program->instructions[site]] += (int64_t)step->runs;
            program->executed += (int64_t)step->runs;
        }
}

/* Names those that ran most. */
static void warn_of_stand_ins(Kernel *kernel, const char *cpu, GPtrArray *warnings)
{
    const Program *program = kernel->program;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    int64_t total = 0;
    for (int named = 0; named < NAMED_STAND_INS; named++) {
        int most = -1;
        for (int i = 0; i < kernel->count; i++) {
            const Instruction *instruction = &kernel->instructions[i];
            if (!instruction->is_stand_in ||
                g_ptr_array_find_with_equal_func(names, instruction->text, g_str_equal, NULL))
                continue;
            total += named ? 0 : program->runs[i];
            most = most < 0 || program->runs[i] > program->runs[most] ? i : most;
        }
        if (most >= 0)
            g_ptr_array_add(names, kernel->instructions[most].text);
    }
    if (!total)
        return;
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    const double share = (double)total / (double)program->executed;
    g_autofree char *text = g_strdup_printf(
        "the model of %s lacks %" PRId64 " of the instructions that ran (%.2g%%), such as %s; each "
        "has a stand-in that costs one addition, load or store",
        cpu, total, 100 * share, list);
    if (share >= DOUBTFUL_SHARE)
        doubts_add(&kernel->doubts, DOUBT_EXTENSION, NO_INSTRUCTION, text);
    if (warnings)
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s", kernel->file, text));
}

bool check_recorded_arch(const Recording *recording, const Machine *machine, GError **error)
{
    const char *arch = g_str_equal(machine->arch, "arm64")   ? "aarch64"
                       : g_str_equal(machine->arch, "amd64") ? "x86_64"
                                                             : machine->arch;
    if (!g_str_equal(recording->arch, arch))
        return fail(error, ERROR_USAGE,
                    "%s is a recording of %s code, and %s runs %s; choose a CPU for %s "
                    "('mca-sweep cpus' lists them)",
                    recording->path, recording->arch, machine->cpu, arch, recording->arch);
    return true;
}

static bool check_machine(const Recording *recording, const Machine *machine, GError **error)
{
    if (!check_recorded_arch(recording, machine, error))
        return false;
    return !machine->in_order ||
           fail(error, ERROR_USAGE,
                "%s: a recording needs an out-of-order core, and %s is in order; choose another, "
                "or take its loops with hot_loops",
                recording->path, machine->cpu);
}

static Kernel *lower_program(Target *target, Program *program, GError **error)
{
    const Recording *recording = program->recording;
    const uint32_t sites = program->first_sites[recording->block_count];
    g_autofree RecordedCode *codes = g_new(RecordedCode, sites);
    g_autoptr(Kernel) distinct =
        lower_recorded_code(target, recording->path, codes, collect_codes(program, codes), error);
    if (!distinct)
        return NULL;
    for (uint32_t site = 0; site < sites; site++)
        program->instructions[site] = (uint32_t)codes[program->instructions[site]].lowered;
    g_autoptr(Kernel) kernel = arrange(program, distinct);
    if (kernel->count <= MOST_DISTINCT_INSTRUCTIONS)
        return g_steal_pointer(&kernel);
    fail(error, ERROR_USAGE,
         "%s has more distinct instructions than the limit of %d; record a part, with --limit",
         recording->path, MOST_DISTINCT_INSTRUCTIONS);
    return NULL;
}

bool holds_recording(const char *path)
{
    return is_recording(path) || g_str_has_suffix(path, ".trace");
}

Kernel *load_recorded_kernel(Target *target, const char *path, int64_t windows, GPtrArray *warnings,
                             GError **error)
{
    Recording *recording = recording_open(path, error);
    if (!recording)
        return NULL;
    Program *program = program_new(recording);
    Kernel *kernel = check_machine(recording, target_machine(target), error)
                         ? lower_program(target, program, error)
                         : NULL;
    if (!kernel) {
        program_release(program);
        return NULL;
    }
    count_runs(program, kernel->count);
    program->windows = windows;
    kernel->program = program;
    kernel->text =
        g_strdup_printf(RECORDING_TEXT "%s\nwindows %" PRId64 "\n", recording->hash, windows);
    kernel->layout = g_filename_to_uri(recording->absolute_path, NULL, NULL);
    kernel->file = terminal_text(path);
    kernel->origin = g_strdup("recording");
    inspect_recorded_kernel(target, kernel);
    warn_of_stand_ins(kernel, target_machine(target)->cpu, warnings);
    for (uint32_t n = 0; warnings && n < recording->note_count; n++)
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s", kernel->file, recording->notes[n]));
    return kernel;
}

Kernel *restore_recorded_kernel(Target *target, const char *text, const char *layout,
                                GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text + strlen(RECORDING_TEXT), " \n", -1);
    g_autofree char *path = layout ? g_filename_from_uri(layout, NULL, NULL) : NULL;
    int64_t windows;
    if (!path || g_strv_length(words) < 3 || !parse_integer(words[2], &windows) ||
        windows < WINDOWS_ALL || windows > MOST_WINDOWS) {
        fail(error, ERROR_JOB, "the stored name of a recording is damaged");
        return NULL;
    }
    g_autofree char *nearby = g_path_get_basename(path);
    g_autofree char *shown = terminal_text(path);
    const char *found = is_recording(path) ? path : is_recording(nearby) ? nearby : NULL;
    if (!found) {
        fail(error, ERROR_USAGE,
             "the recording %s is needed and is no longer there; put it back, or into the working "
             "directory",
             shown);
        return NULL;
    }
    g_autoptr(Kernel) kernel = load_recorded_kernel(target, found, windows, NULL, error);
    if (!kernel || g_str_equal(kernel->program->recording->hash, words[0]))
        return g_steal_pointer(&kernel);
    fail(
        error, ERROR_USAGE,
        "%s is another recording than the one that the results were made with; run the study again",
        kernel->file);
    return NULL;
}
