/* Pieces to kernels. */
#include "kernel/source.h"

static bool is_instruction(const Source *source, int index)
{
    return index >= 0 && index < listing_count(source->listing) &&
           statement_at(source, index)->kind == STATEMENT_INSTRUCTION;
}

/* What lies between a piece's instructions must be sound too, or some would go missing unseen. */
static bool check_gaps(const Source *source, const Piece *piece, GError **error)
{
    int count = listing_count(source->listing);
    bool is_whole = !piece->name && !piece->marked;
    if (is_whole && source->form != FORM_ASSEMBLY && !check_statements(source, 0, count, error))
        return false;
    for (guint i = 0; i < piece->steps->len; i++) {
        int index = g_array_index(piece->steps, Step, i).index;
        Flow flow = statement_at(source, index)->flow;
        if (i + 1 == piece->steps->len || (flow != FLOW_NEXT && flow != FLOW_BRANCH))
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

static void note_unsupported(const Source *source, const GArray *indices, const char *advice,
                             Notes *notes)
{
    for (guint i = 0; i < indices->len; i++) {
        int index = g_array_index(indices, int, i);
        g_autofree char *text = listing_print(source->listing, index);
        note(notes, user_line(source, statement_at(source, index)->line),
             "unsupported instruction: the model of %s lacks '%s'; %s",
             target_machine(source->target)->cpu, g_strdelimit(text, "\t\n", ' '), advice);
    }
}

static Kernel *lower_piece(const Source *source, const Piece *piece, GArray *unsupported,
                           GError **error)
{
    if (piece->steps->len > MAX_KERNEL_INSTRUCTIONS) {
        g_autofree char *place = place_text(source->path, piece->line);
        fail(error, ERROR_USAGE,
             "%s: a kernel of %u instructions passes the limit of %d; mark a smaller region", place,
             piece->steps->len, MAX_KERNEL_INSTRUCTIONS);
        return NULL;
    }
    if (!check_gaps(source, piece, error))
        return NULL;
    Kernel *kernel = listing_lower(source->listing, (const Step *)piece->steps->data,
                                   (int)piece->steps->len, unsupported, error);
    if (!kernel)
        return NULL;
    kernel->origin = terminal_text(piece->origin);
    for (int i = 0; i < kernel->count; i++)
        kernel->instructions[i].line = user_line(source, kernel->instructions[i].line);
    return kernel;
}

static void drop_steps(Piece *piece, const GArray *unsupported)
{
    guint kept = 0;
    for (guint i = 0, dropped = 0; i < piece->steps->len; i++) {
        Step step = g_array_index(piece->steps, Step, i);
        if (dropped < unsupported->len && g_array_index(unsupported, int, dropped) == step.index)
            dropped++;
        else
            g_array_index(piece->steps, Step, kept++) = step;
    }
    g_array_set_size(piece->steps, kept);
}

GPtrArray *lower_pieces(const Source *source, GPtrArray *pieces, const char *skips, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    g_autoptr(Notes) refusals = notes_new(source->path);
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < pieces->len; i++) {
        g_array_set_size(unsupported, 0);
        Kernel *kernel = lower_piece(source, pieces->pdata[i], unsupported, error);
        if (!kernel)
            return NULL;
        g_ptr_array_add(kernels, kernel);
        note_unsupported(source, unsupported, skips ? skips : "choose a CPU that has it",
                         skips ? source->notes : refusals);
        drop_steps(pieces->pdata[i], unsupported);
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    notes_append_to(refusals, lines);
    if (lines->len == 0)
        return g_steal_pointer(&kernels);
    g_ptr_array_add(lines, NULL);
    g_autofree char *message = g_strjoinv("\n", (char **)lines->pdata);
    fail(error, ERROR_USAGE, "%s", message);
    return NULL;
}
