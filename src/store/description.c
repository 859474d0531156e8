#include "store/description.h"

#include <string.h>

#include "model/parameter.h"
#include "store/header.h"
#include "support/text.h"

const char *description_symbol_name(const Description *description, int kernel)
{
    return (description->kernel_symbols ? description->kernel_symbols
                                        : description->kernels)[kernel];
}

const char *description_kernel_layout(const Description *description, int kernel)
{
    return description->kernel_layouts ? description->kernel_layouts[kernel] : NULL;
}

bool description_is_recording(const Description *description, int kernel)
{
    return g_str_has_prefix(description->kernel_texts[kernel], RECORDING_TEXT);
}

bool description_has_recordings(const Description *description)
{
    for (int k = 0; k < description->kernel_count; k++)
        if (description_is_recording(description, k))
            return true;
    return false;
}

const char *const *dimension_labels(const Description *description, Dimension dimension)
{
    switch (dimension) {
    case DIMENSION_KERNEL:
        return (const char *const *)description->kernels;
    case DIMENSION_PARAMETER:
        return (const char *const *)description->baseline_names;
    case DIMENSION_REGISTER_FILE:
        return (const char *const *)description->register_files;
    case DIMENSION_BUFFER:
        return (const char *const *)description->buffers;
    case DIMENSION_RESOURCE:
        return (const char *const *)description->resources;
    default:
        return dimensions[dimension].labels;
    }
}

int64_t dimension_length(const Description *description, Dimension dimension)
{
    switch (dimension) {
    case DIMENSION_NONE:
        return 1;
    case DIMENSION_KERNEL:
        return description->kernel_count;
    case DIMENSION_POINT:
        return description->point_count;
    case DIMENSION_CURVE:
        return description->curve_count;
    case DIMENSION_INSTRUCTION:
        return description->instruction_count;
    case DIMENSION_COUNT:
        return description->histogram_bins;
    default: {
        GStrv labels = (GStrv)dimension_labels(description, dimension);
        return labels ? g_strv_length(labels) : 0;
    }
    }
}

bool description_has(const Description *description, const Variable *variable)
{
    if (variable->is_optional)
        return header_values(description, variable->name) != NULL;
    return variable->level <= description->level &&
           (description->top_down || !variable->is_top_down) &&
           (description->has_misses || !variable->is_of_misses);
}

bool dimension_is_used(const Description *description, Dimension dimension)
{
    for (int i = 0; i < variable_count; i++)
        if (description_has(description, &variables[i]) &&
            variable_is_along(&variables[i], dimension))
            return dimension != DIMENSION_NONE;
    return false;
}

static void hash_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A resolved config gives each parameter that it sets, sweeps or derives a line of its own. */
static bool names_mechanism(const char *resolved_config)
{
    for (int kind = PARAMETER_MECHANISM; kind < PARAMETER_KINDS; kind++) {
        g_autofree char *line = g_strdup_printf("\n%s = ", PARAMETER_TABLE[kind].name);
        if (strstr(resolved_config, line))
            return true;
    }
    return false;
}

/* Recordings are known by their hashes, so a study of them may find its files in other places. */
static void hash_config(GChecksum *checksum, const Description *description)
{
    g_autoptr(GString) text = g_string_new(description->resolved_config);
    const char *files = strstr(text->str, "\nfiles = ");
    if (files && description_has_recordings(description))
        g_string_erase(text, files - text->str, 1 + (gssize)strcspn(files + 1, "\n"));
    hash_text(checksum, text->str);
}

/* Only the mechanisms see a kernel's layout. That of a recording only says where it is. */
char *description_hash(const Description *description)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(checksum, description->llvm_version);
    hash_config(checksum, description);
    bool layout_matters = names_mechanism(description->resolved_config);
    bool has_recorded_weights = strstr(description->resolved_config, "\nhot_loops = ") != NULL;
    for (int i = 0; i < description->kernel_count; i++) {
        hash_text(checksum, description_symbol_name(description, i));
        hash_text(checksum, description->kernel_texts[i]);
        if (layout_matters && description_kernel_layout(description, i) &&
            !description_is_recording(description, i))
            hash_text(checksum, description_kernel_layout(description, i));
        char weight[NUMBER_TEXT_SIZE];
        if (has_recorded_weights)
            hash_text(checksum, format_number(weight, description->weights[i]));
    }
    return g_strdup(g_checksum_get_string(checksum));
}
