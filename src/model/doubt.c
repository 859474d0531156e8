#include "model/doubt.h"

const char *const DOUBT_NAMES[DOUBT_KINDS] = {
    [DOUBT_BORROWED_MODEL] = "borrowed-model",
    [DOUBT_CALL] = "call",
    [DOUBT_PLACEHOLDER] = "placeholder",
    [DOUBT_PATH] = "path",
    [DOUBT_MEMORY] = "memory",
    [DOUBT_GATHER] = "gather",
    [DOUBT_ATOMIC] = "atomic",
    [DOUBT_REPEAT] = "repeat",
    [DOUBT_EXTENSION] = "extension",
    [DOUBT_VECTOR_STATE] = "vector-state",
    [DOUBT_UNSTEADY] = "unsteady",
    [DOUBT_RANGE] = "range",
    [DOUBT_WORK] = "work",
};

void doubts_add(GArray **doubts, DoubtKind kind, int instruction, const char *text)
{
    if (!*doubts)
        *doubts = g_array_new(FALSE, FALSE, sizeof(Doubt));
    g_array_append_vals(*doubts, &(Doubt){kind, instruction, g_intern_string(text)}, 1);
}
