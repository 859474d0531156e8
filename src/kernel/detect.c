/* Tells an object file, a disassembler's listing and assembly apart, and reads each in its way. */
#include <string.h>

#include "kernel/pastes.h"

enum { SNIFFED_BYTES = 512 };

/* UTF-16 has NULs too, but never two in a row among ASCII. */
bool is_binary(const char *bytes, size_t length)
{
    for (size_t i = 1; i < MIN(length, SNIFFED_BYTES); i++)
        if (!bytes[i - 1] && !bytes[i])
            return true;
    return false;
}

/* clang -g writes an occasional NUL into a comment. */
static char *text_of(const char *bytes, size_t length, const char *path, GError **error)
{
    g_autoptr(GString) copy = g_string_new_len(bytes, (gssize)length);
    bool in_comment = false;
    for (char *at = copy->str; at < copy->str + length; at++) {
        in_comment = *at != '\n' && (in_comment || (*at && strchr("#/;@", *at)));
        if (!*at && in_comment)
            *at = ' ';
    }
    return text_from_bytes(copy->str, length, path, error);
}

bool read_source(Source *source, const char *bytes, size_t length, const ReadOptions *options,
                 GError **error)
{
    if (is_binary(bytes, length)) {
        source->form = FORM_DISASSEMBLY;
        source->listing = listing_read_object(source->target, source->path, bytes, length,
                                              options->filter, error);
        return source->listing != NULL;
    }
    g_autofree char *coloured = text_of(bytes, length, source->path, error);
    if (!coloured)
        return false;
    g_autofree char *text = g_regex_replace(regex_of("\x1b\\[[\\d;]*m|\\b(0X)(?=[[:xdigit:]]+\\b)"),
                                            coloured, -1, 0, "\\L\\1", 0, NULL);
    source->text = source->is_selected_from ? g_strdup(text) : NULL;
    const Paste *paste = find_paste(text);
    if (paste)
        return read_paste(source, paste, text, options, error);
    return looks_like_disassembly(text) ? read_disassembly(source, text, options, error)
                                        : read_assembly(source, text, options, error);
}
