#include "kernel/source.h"

void source_clear(Source *source)
{
    g_clear_pointer(&source->listing, listing_free);
    g_clear_pointer(&source->source_lines, g_array_unref);
}

const Statement *statement_at(const Source *source, int index)
{
    return &listing_statements(source->listing)[index];
}

int user_line(const Source *source, int line)
{
    if (!source->source_lines)
        return line;
    return line < (int)source->source_lines->len ? g_array_index(source->source_lines, int, line)
                                                 : 0;
}

Piece *piece_new(char *name, char *origin)
{
    Piece *piece = g_new0(Piece, 1);
    piece->name = name;
    piece->origin = origin;
    piece->labels = g_ptr_array_new_with_free_func(g_free);
    piece->steps = g_array_new(false, false, sizeof(Step));
    return piece;
}

void piece_free(Piece *piece)
{
    g_free(piece->name);
    g_free(piece->origin);
    g_ptr_array_unref(piece->labels);
    g_array_unref(piece->steps);
    g_free(piece);
}

GPtrArray *piece_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)piece_free);
}

void piece_add(Piece *piece, int index)
{
    Step step = {.index = index};
    g_array_append_val(piece->steps, step);
}
