#include "fit/family.h"

#include <string.h>

/* What LLVM's name has after the operation: "32ri" of ADD32ri, "ri" of ADDXri. */
static const char *form_of(const char *opcode)
{
    while (g_ascii_isupper(*opcode))
        opcode++;
    return opcode;
}

/* What the members share, besides the knob's kind and value and their access to memory. */
typedef enum { SAME_TIMING, SAME_FORM } Likeness;

static char *family_key(const Knob *knob, const Instruction *instruction, Likeness likeness)
{
    GString *key = g_string_new(likeness == SAME_FORM ? form_of(instruction->opcode) : "");
    g_string_append_printf(key, " %d %g %d %d", knob->parameter.kind, knob->start,
                           instruction->may_load, instruction->may_store);
    if (likeness == SAME_TIMING) {
        g_string_append_printf(key, " %d %d", instruction->uops, instruction->latency);
        for (int i = 0; i < instruction->use_count; i++)
            g_string_append_printf(key, " %d:%d", instruction->uses[i].resource,
                                   instruction->uses[i].cycles);
    }
    return g_string_free(key, FALSE);
}

/* By opcode. Where there are several classes, as for a zero idiom, the slowest stands for it. */
static GHashTable *find_examples(const GPtrArray *kernels)
{
    GHashTable *examples = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint k = 0; k < kernels->len; k++) {
        const Kernel *kernel = kernels->pdata[k];
        for (int i = 0; i < kernel->count; i++) {
            Instruction *instruction = &kernel->instructions[i];
            const Instruction *known = g_hash_table_lookup(examples, instruction->opcode);
            if (!known || known->latency < instruction->latency)
                g_hash_table_insert(examples, (void *)instruction->opcode, instruction);
        }
    }
    return examples;
}

static const Instruction *example_of(const Knob *knob, GHashTable *examples)
{
    if (knob_is_broad(knob) || knob->parameter.match != MATCH_OPCODE)
        return NULL;
    return g_hash_table_lookup(examples, strrchr(knob->parameter.name, '.') + 1);
}

static bool is_listed(const GArray *families, const Knob *family)
{
    for (guint i = 0; i < families->len; i++) {
        const Knob *known = &g_array_index(families, Knob, i);
        bool same = parameter_equal(&known->parameter, &family->parameter) &&
                    known->kin->len == family->kin->len;
        for (guint k = 0; same && k < known->kin->len; k++)
            same = parameter_equal(&g_array_index(known->kin, Parameter, k),
                                   &g_array_index(family->kin, Parameter, k));
        if (same)
            return true;
    }
    return false;
}

static void gather(GArray *families, const GArray *knobs, GHashTable *examples, Likeness likeness)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < knobs->len; i++) {
        const Knob *knob = &g_array_index(knobs, Knob, i);
        const Instruction *example = example_of(knob, examples);
        if (!example)
            continue;
        g_autofree char *key = family_key(knob, example, likeness);
        Knob *family = g_hash_table_lookup(by_key, key);
        if (family) {
            g_array_append_val(family->kin, knob->parameter);
            continue;
        }
        family = g_memdup2(knob, sizeof *knob);
        family->kin = g_array_new(FALSE, FALSE, sizeof(Parameter));
        g_ptr_array_add(found, family);
        g_hash_table_insert(by_key, g_steal_pointer(&key), family);
    }
    for (guint i = 0; i < found->len; i++) {
        const Knob *family = found->pdata[i];
        if (family->kin->len > 0 && !is_listed(families, family))
            g_array_append_vals(families, family, 1);
        else
            g_array_unref(family->kin);
    }
}

void add_families(GArray *knobs, const GPtrArray *kernels)
{
    g_autoptr(GHashTable) examples = find_examples(kernels);
    g_autoptr(GArray) families = g_array_new(FALSE, FALSE, sizeof(Knob));
    gather(families, knobs, examples, SAME_FORM);
    gather(families, knobs, examples, SAME_TIMING);
    g_array_prepend_vals(knobs, families->data, families->len);
}
