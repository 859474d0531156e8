#include "trace/functions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"
#include "trace/elf_file.h"

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status); // NOLINT

/* A segment of a file, or memory that has no file. */
typedef struct {
    uint64_t start, end;
    uint64_t bias; /* from the file's addresses to those at run time */
    const char *path;
    GArray *starts;   /* FunctionStart, sorted; the best name is the first at its address */
    GHashTable *seen; /* from an index in `starts` to its Function */
} Segment;

struct Functions {
    const char *pattern;
    GPtrArray *segments; /* the latest mapped is the last */
    GPtrArray *seen_names;
    GStringChunk *names;
};

static void segment_free(void *data)
{
    Segment *segment = data;
    g_array_unref(segment->starts);
    g_hash_table_unref(segment->seen);
    g_free(segment);
}

Functions *functions_new(const char *pattern)
{
    Functions *functions = g_new(Functions, 1);
    *functions = (Functions){pattern, g_ptr_array_new_with_free_func(segment_free),
                             g_ptr_array_new(), g_string_chunk_new(1 << 16)};
    return functions;
}

void functions_free(Functions *functions)
{
    g_ptr_array_unref(functions->segments);
    g_ptr_array_unref(functions->seen_names);
    g_string_chunk_free(functions->names);
    g_free(functions);
}

/* Of several names, users know the plainest: "malloc", not "__libc_malloc". */
static int compare_starts(const void *a, const void *b)
{
    const FunctionStart *left = a, *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    if (!left->name || !right->name)
        return !left->name - !right->name;
    int order = (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
    order = order ? order : (int)strlen(left->name) - (int)strlen(right->name);
    return order ? order : strcmp(left->name, right->name);
}

/* Leaves starts that divide the whole segment: none without a name inside a function of known size,
 * and one where each such function ends. */
static GArray *divide(GArray *found, uint64_t first, uint64_t end)
{
    g_array_append_vals(found, &(FunctionStart){.address = first}, 1);
    for (guint i = 0, count = found->len; i < count; i++) {
        FunctionStart start = g_array_index(found, FunctionStart, i);
        if (start.bytes)
            g_array_append_vals(found, &(FunctionStart){.address = start.address + start.bytes}, 1);
    }
    g_array_sort(found, compare_starts);
    GArray *starts = g_array_new(false, false, sizeof(FunctionStart));
    uint64_t covered_until = first;
    for (guint i = 0; i < found->len; i++) {
        const FunctionStart *start = &g_array_index(found, FunctionStart, i);
        if (start->address < (start->name ? first : covered_until) || start->address >= end)
            continue;
        g_array_append_vals(starts, start, 1);
        covered_until = MAX(covered_until, start->address + MAX(start->bytes, 1));
    }
    return starts;
}

/* Makes a segment that is known already the latest. */
static bool map_again(Functions *functions, const Segment *wanted)
{
    for (guint i = 0; i < functions->segments->len; i++) {
        const Segment *known = functions->segments->pdata[i];
        if (known->path == wanted->path && known->start == wanted->start &&
            known->end == wanted->end && known->bias == wanted->bias) {
            g_ptr_array_add(functions->segments, g_ptr_array_steal_index(functions->segments, i));
            return true;
        }
    }
    return false;
}

void functions_add_mapping(Functions *functions, const MappingMessage *mapping)
{
    const char *path = *mapping->path ? mapping->path : "[anonymous]";
    Segment segment = {.start = mapping->start,
                       .end = mapping->end,
                       .bias = mapping->start - mapping->offset,
                       .path = g_string_chunk_insert_const(functions->names, path)};
    g_autoptr(ElfFile) elf = elf_open(mapping->path);
    const Elf64_Phdr *loaded = elf ? elf_segment_at(elf, mapping->address - segment.bias) : NULL;
    if (loaded) {
        segment.start = segment.bias + loaded->p_offset;
        segment.end = segment.start + loaded->p_filesz;
        segment.bias = segment.start - loaded->p_vaddr;
    }
    if (segment.start >= segment.end ||
        segment.start - segment.bias >= segment.end - segment.bias ||
        map_again(functions, &segment))
        return;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(FunctionStart));
    if (loaded)
        elf_find_functions(elf, found, functions->names);
    segment.starts = divide(found, segment.start - segment.bias, segment.end - segment.bias);
    segment.seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_ptr_array_add(functions->segments, g_memdup2(&segment, sizeof segment));
}

/* A compiler's copies of `f`, such as `f.constprop.0`, go by its name. So does `f@plt`, which
 * is all that leads to a function such as `memcpy` that the library picks for the CPU. */
static bool name_matches(const char *pattern, const char *name)
{
    g_autofree char *original = g_strndup(name, strcspn(name, ".@"));
    if (g_pattern_match_simple(pattern, name) || g_pattern_match_simple(pattern, original))
        return true;
    g_autofree char *source =
        g_str_has_prefix(name, "_Z") ? __cxa_demangle(original, NULL, NULL, NULL) : NULL;
    if (!source)
        return false;
    g_autofree char *with_arguments = g_strconcat(pattern, "(*", NULL);
    return g_pattern_match_simple(pattern, source) ||
           g_pattern_match_simple(with_arguments, source);
}

/* `last` is the last of the starts at its address. */
static Function *new_function(Functions *functions, const Segment *segment, guint last)
{
    const FunctionStart *starts = (const FunctionStart *)segment->starts->data;
    guint first = last;
    while (first && starts[first - 1].address == starts[last].address)
        first--;
    uint64_t address = starts[first].address + segment->bias;
    uint64_t end =
        last + 1 < segment->starts->len ? starts[last + 1].address + segment->bias : segment->end;
    const char *module = strrchr(segment->path, '/');
    module = module ? module + 1 : segment->path;
    const char *name = starts[first].name;
    if (!name) {
        g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, module, starts[first].address);
        name = g_string_chunk_insert(functions->names, place);
    }
    g_ptr_array_add(functions->seen_names, (char *)name);

    Function *function = g_new0(Function, 1);
    function->symbol = (RecordedSymbol){address, end - address, name, module};
    for (guint i = first; i <= last && functions->pattern; i++)
        function->chosen |= name_matches(functions->pattern, i == first ? name : starts[i].name);
    return function;
}

static Function *function_in(Functions *functions, Segment *segment, uint64_t address)
{
    guint low = 0;
    for (guint high = segment->starts->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(segment->starts, FunctionStart, middle).address <=
            address - segment->bias)
            low = middle;
        else
            high = middle;
    }
    Function *function = g_hash_table_lookup(segment->seen, GUINT_TO_POINTER(low));
    if (!function) {
        function = new_function(functions, segment, low);
        g_hash_table_insert(segment->seen, GUINT_TO_POINTER(low), function);
    }
    return function;
}

Function *function_at(Functions *functions, uint64_t address)
{
    for (guint i = functions->segments->len; i-- > 0;) {
        Segment *segment = functions->segments->pdata[i];
        if (address >= segment->start && address < segment->end)
            return function_in(functions, segment, address);
    }
    return NULL;
}

const char *functions_nearest_name(const Functions *functions)
{
    return nearest_spelling(functions->pattern, (const char *const *)functions->seen_names->pdata,
                            functions->seen_names->len);
}
