/* Fragments to kernels. */
#include <string.h>

#include "kernel/addresses.h"
#include "kernel/recorded.h"
#include "kernel/source.h"
#include "kernel/work/rows.h"

static bool is_instruction(const Source *source, int index)
{
    return index >= 0 && index < listing_count(source->listing) &&
           statement_at(source, index)->kind == STATEMENT_INSTRUCTION;
}

/* Where a branch lands on a refused line, the graph goes on with the next instruction. */
static bool check_landing(const Source *source, const Statement *branch, int next, GError **error)
{
    for (int i = next - 1; branch->target && i >= 0 && !is_instruction(source, i); i--)
        if (statement_at(source, i)->kind == STATEMENT_LABEL &&
            g_str_equal(statement_at(source, i)->text, branch->target))
            return check_statements(source, i, next, error);
    return true;
}

/* What lies between a fragment's instructions must be sound too, or some would go missing unseen.
 */
static bool check_gaps(const Source *source, const Fragment *fragment, GError **error)
{
    int count = listing_count(source->listing);
    bool is_whole = !fragment->name && !fragment->marked;
    if (is_whole && source->form != FORM_ASSEMBLY && !check_statements(source, 0, count, error))
        return false;
    for (guint i = 0; i < fragment->steps->len; i++) {
        int index = g_array_index(fragment->steps, Step, i).index;
        Flow flow = statement_at(source, index)->flow;
        int next = g_array_index(fragment->steps, Step, (i + 1) % fragment->steps->len).index;
        if (source->form != FORM_ASSEMBLY &&
            !check_landing(source, statement_at(source, index), next, error))
            return false;
        if (i + 1 == fragment->steps->len || (flow != FLOW_NEXT && flow != FLOW_BRANCH))
            continue;
        int end = index + 1;
        for (; end < count && !is_instruction(source, end); end++)
            if (statement_at(source, end)->kind == STATEMENT_DATA)
                note(source->notes, user_line(source, statement_at(source, end)->line),
                     "bytes among the instructions are left out");
        if (source->form != FORM_ASSEMBLY && !check_statements(source, index, end, error))
            return false;
    }
    return true;
}

static void note_unsupported(const Source *source, const Fragment *fragment, const GArray *indices,
                             OnUnsupported policy, Notes *notes)
{
    const char *cpu = target_machine(source->target)->cpu;
    for (guint i = 0; i < indices->len; i++) {
        int index = g_array_index(indices, int, i);
        int line = user_line(source, statement_at(source, index)->line);
        g_autofree char *text = g_strdelimit(listing_print(source->listing, index), "\t\n", ' ');
        if (policy != UNSUPPORTED_SKIPS_FRAGMENT)
            note(notes, line, "unsupported instruction: the model of %s lacks '%s'; %s", cpu, text,
                 policy == UNSUPPORTED_FAILS ? "choose a CPU that has it" : "skipped");
        else
            note(notes, line, "%s skipped: the model of %s lacks %.*s",
                 fragment->function ? fragment->name : fragment->origin, cpu,
                 (int)strcspn(text, " "), text);
    }
}

static Kernel *lower_fragment(const Source *source, const Fragment *fragment, GArray *unsupported,
                              GError **error)
{
    if (fragment->steps->len > MAX_KERNEL_INSTRUCTIONS) {
        g_autofree char *place = place_text(source->path, fragment->line);
        fail(error, ERROR_USAGE,
             "%s: a kernel of %u instructions passes the limit of %d; mark a smaller region", place,
             fragment->steps->len, MAX_KERNEL_INSTRUCTIONS);
        return NULL;
    }
    if (!check_gaps(source, fragment, error))
        return NULL;
    Kernel *kernel = listing_lower(source->listing, (const Step *)fragment->steps->data,
                                   (int)fragment->steps->len, unsupported, error);
    if (!kernel)
        return NULL;
    analyze_addresses(kernel);
    kernel->origin = terminal_text(fragment->origin);
    for (int i = 0; i < kernel->count; i++)
        kernel->instructions[i].line = user_line(source, kernel->instructions[i].line);
    return kernel;
}

static void drop_steps(Fragment *fragment, const GArray *unsupported)
{
    guint kept = 0;
    for (guint i = 0, dropped = 0; i < fragment->steps->len; i++) {
        Step step = g_array_index(fragment->steps, Step, i);
        if (dropped < unsupported->len && g_array_index(unsupported, int, dropped) == step.index)
            dropped++;
        else
            g_array_index(fragment->steps, Step, kept++) = step;
    }
    g_array_set_size(fragment->steps, kept);
}

GPtrArray *lower_fragments(const Source *source, GPtrArray *fragments, OnUnsupported policy,
                           GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    g_autoptr(Notes) refusals = notes_new(source->path);
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    guint whole_count = 0;
    for (guint i = 0; i < fragments->len; i++) {
        Fragment *fragment = fragments->pdata[i];
        g_array_set_size(unsupported, 0);
        Kernel *kernel = lower_fragment(source, fragment, unsupported, error);
        if (!kernel)
            return NULL;
        whole_count += unsupported->len == 0;
        note_unsupported(source, fragment, unsupported, UNSUPPORTED_FAILS, refusals);
        if (policy == UNSUPPORTED_SKIPS_INSTRUCTION ||
            (policy == UNSUPPORTED_SKIPS_FRAGMENT && fragments->len > 1))
            note_unsupported(source, fragment, unsupported, policy, source->notes);
        drop_steps(fragment, unsupported);
        if (unsupported->len && policy == UNSUPPORTED_SKIPS_FRAGMENT) {
            kernel_free(kernel);
            kernel = g_new0(Kernel, 1);
        }
        g_ptr_array_add(kernels, kernel);
    }
    if (whole_count == fragments->len || policy == UNSUPPORTED_SKIPS_INSTRUCTION ||
        (policy == UNSUPPORTED_SKIPS_FRAGMENT && whole_count > 0))
        return g_steal_pointer(&kernels);

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    notes_append_to(refusals, lines);
    g_ptr_array_add(lines, NULL);
    g_autofree char *message = g_strjoinv("\n", (char **)lines->pdata);
    fail(error, ERROR_USAGE, "%s", message);
    return NULL;
}

Kernel *restore_kernel(Target *target, const char *name, const char *text, const char *layout,
                       GError **error)
{
    if (g_str_has_prefix(text, RECORDING_TEXT)) {
        Kernel *recorded = restore_recorded_kernel(target, text, layout, error);
        if (recorded)
            recorded->name = g_strdup(name);
        return recorded;
    }
    const char *rows = rows_in_layout(layout);
    g_autofree char *plain = rows ? g_strndup(layout, (gsize)(rows - layout)) : g_strdup(layout);
    g_autoptr(Kernel) kernel = lower_stored_text(target, name, text, plain, error);
    if (!kernel)
        return NULL;
    analyze_addresses(kernel);
    if (rows && !restore_rows(kernel, rows)) {
        fail(error, ERROR_JOB, "the stored layout of kernel '%s' is damaged", name);
        return NULL;
    }
    return g_steal_pointer(&kernel);
}

Kernel *lower_whole_listing(const Listing *listing, GError **error)
{
    int count = listing_count(listing);
    g_autofree Step *steps = g_new(Step, count);
    Instruments instruments = {0};
    for (int i = 0; i < count; i++) {
        if (!listing_update_instruments(listing, i, &instruments, error))
            return NULL;
        steps[i] = (Step){i, instruments};
    }
    g_autoptr(GArray) unsupported = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(Kernel) kernel = listing_lower(listing, steps, count, unsupported, error);
    if (kernel && unsupported->len > 0) {
        fail(error, ERROR_USAGE, "the model lacks %s",
             listing_statements(listing)[g_array_index(unsupported, int, 0)].opcode);
        return NULL;
    }
    if (kernel)
        analyze_addresses(kernel);
    return g_steal_pointer(&kernel);
}

Kernel *lower_machine_code(Target *target, const char *path, int line, const GByteArray *code,
                           GError **error)
{
    g_autoptr(Listing) listing = listing_new(target, path);
    if (listing_add_code(listing, code->data, code->len, 0, line))
        return lower_whole_listing(listing, error);
    fail(error, ERROR_USAGE, "the code does not decode for %s", target_machine(target)->triple);
    return NULL;
}
