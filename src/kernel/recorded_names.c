#include "kernel/recorded_names.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/function_names.h"

static char *shown_name(const char *symbol, NameStyle style)
{
    g_autofree char *name = readable_name(symbol, style);
    return terminal_text(name);
}

GStrv recorded_function_names(const Recording *recording)
{
    GStrv names = g_new0(char *, recording->symbol_count + 1);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t s = 0; s < recording->symbol_count; s++) {
        names[s] = shown_name(recording->symbols[s].name, NAME_SHORT);
        const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, names[s]));
        g_hash_table_insert(counts, g_strdup(names[s]), GINT_TO_POINTER(count + 1));
    }
    for (uint32_t s = 0; s < recording->symbol_count; s++) {
        if (GPOINTER_TO_INT(g_hash_table_lookup(counts, names[s])) == 1)
            continue;
        g_free(names[s]);
        names[s] = shown_name(recording->symbols[s].name, NAME_FULL);
    }
    return names;
}

char *recorded_place_name(const Recording *recording, char *const *names, uint64_t address)
{
    const RecordedSymbol *symbol = recording_symbol_at(recording, address);
    if (!symbol)
        return g_strdup_printf("0x%" PRIx64, address);
    const uint64_t offset = address - symbol->address;
    g_autofree char *in_file = g_strconcat(symbol->module, "+0x", NULL);
    if (g_str_has_prefix(symbol->name, in_file))
        return g_strdup_printf("%s%" PRIx64, in_file,
                               g_ascii_strtoull(symbol->name + strlen(in_file), NULL, 16) + offset);
    return g_strdup_printf("%s+0x%" PRIx64,
                           names ? names[symbol - recording->symbols] : symbol->name, offset);
}
