#include "sample.h"

#include <stdio.h>
#include <string.h>

static char *outline_of(const GPtrArray *kernels)
{
    GString *outline = g_string_new(NULL);
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        g_string_append_printf(outline, "%s%s", i ? " " : "", kernel->name);
        for (int j = 0; j < kernel->count; j++)
            g_string_append_printf(outline, "%c%s", j ? ',' : '=',
                                   kernel->instructions[j].mnemonic);
    }
    return g_string_free(outline, false);
}

const Sample *load_file(const char *cpu, const char *path, const char *text, LoadOptions options)
{
    static Sample sample;
    g_clear_pointer(&sample.kernels, g_ptr_array_unref);
    g_free(sample.outline);
    g_free(sample.warnings);
    if (!sample.target || strcmp(target_machine(sample.target)->cpu, cpu) != 0) {
        target_close(sample.target);
        sample.target = target_open(&(TargetOptions){.cpu = cpu}, NULL);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    sample.kernels =
        load_kernels_from_text(sample.target, path, text, strlen(text), &options, warnings, &error);
    sample.outline = sample.kernels ? outline_of(sample.kernels) : g_strdup(error->message);
    g_ptr_array_add(warnings, NULL);
    sample.warnings = g_strjoinv("\n", (char **)warnings->pdata);
    return &sample;
}

const Sample *load(const char *cpu, const char *text)
{
    return load_file(cpu, "k.s", text, (LoadOptions){0});
}

const Kernel *first_kernel(const Sample *sample)
{
    if (!sample->kernels)
        printf("\nno kernel: %s\n", sample->outline);
    CU_ASSERT_PTR_NOT_NULL_FATAL(sample->kernels);
    return sample->kernels->pdata[0];
}

bool has(const char *text, const char *part)
{
    if (!strstr(text, part))
        printf("\n'%s' is not in '%s'\n", part, text);
    return strstr(text, part) != NULL;
}

bool is(const char *text, const char *expected)
{
    if (strcmp(text, expected) != 0)
        printf("\n'%s' should be '%s'\n", text, expected);
    return strcmp(text, expected) == 0;
}
