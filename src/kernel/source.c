#include "kernel/source.h"

void source_clear(Source *source)
{
    g_clear_pointer(&source->text, g_free);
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

Fragment *fragment_new(char *name, char *origin)
{
    Fragment *fragment = g_new0(Fragment, 1);
    fragment->name = name;
    fragment->origin = origin;
    fragment->labels = g_ptr_array_new_with_free_func(g_free);
    fragment->steps = g_array_new(false, false, sizeof(Step));
    return fragment;
}

void fragment_free(Fragment *fragment)
{
    g_free(fragment->name);
    g_free(fragment->symbol_name);
    g_free(fragment->origin);
    g_free(fragment->source_name);
    g_clear_pointer(&fragment->body, g_array_unref);
    g_ptr_array_unref(fragment->labels);
    g_array_unref(fragment->steps);
    g_free(fragment);
}

GPtrArray *fragment_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fragment_free);
}

void fragment_add(Fragment *fragment, int index)
{
    Step step = {.index = index};
    g_array_append_val(fragment->steps, step);
}
