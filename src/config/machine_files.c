#include "config/machine_files.h"

static const char GENERIC_FILE[] = "machines/generic.ini";

typedef struct {
    GPtrArray *configs;
    GError *error; /* of the first file that could not be parsed */
} Catalogue;

static void *parse_files(void *catalogue)
{
    Catalogue *parsed = catalogue;
    parsed->configs = g_ptr_array_new();
    for (const MachineText *file = MACHINE_TEXTS; file->path && !parsed->error; file++) {
        Config *config = config_parse((const char *)file->text, file->path, NULL, &parsed->error);
        if (config)
            g_ptr_array_add(parsed->configs, config);
    }
    return parsed;
}

static const Catalogue *catalogue(void)
{
    static Catalogue parsed;
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, parse_files, &parsed);
}

static const Config *file_at(const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    const GPtrArray *configs = catalogue()->configs;
    for (guint i = 0; i < configs->len; i++)
        if (g_str_equal(((const Config *)configs->pdata[i])->path, plain + 1))
            return configs->pdata[i];
    return NULL;
}

static const Config *own_file(const Machine *machine)
{
    const GPtrArray *configs = catalogue()->configs;
    for (guint i = 0; i < configs->len; i++)
        if (config_names_cpu(configs->pdata[i], machine->cpu) ||
            config_names_cpu(configs->pdata[i], machine->llvm_cpu))
            return configs->pdata[i];
    return NULL;
}

static bool add_file(GPtrArray *layers, const Config *file, guint depth, GError **error)
{
    const Entry *overlay = config_entry(file, "machine", "overlay");
    if (depth > catalogue()->configs->len)
        return fail_at(error, overlay, "this file builds on itself");
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_auto(GStrv) names = entry_items(overlay);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        const Config *base = file_at(path);
        if (!base)
            return fail_at(error, overlay, "there is no %s", path);
        if (!add_file(layers, base, depth + 1, error))
            return false;
    }
    g_ptr_array_add(layers, (void *)file);
    return true;
}

bool add_machine_files(GPtrArray *layers, const Machine *machine, GError **error)
{
    if (catalogue()->error) {
        g_propagate_error(error, g_error_copy(catalogue()->error));
        return false;
    }
    const Config *own = own_file(machine);
    return machine->in_order || add_file(layers, own ? own : file_at(GENERIC_FILE), 0, error);
}

static bool sets(const Setting *settings, int count, ParameterKind kind)
{
    for (int i = 0; i < count; i++)
        if (settings[i].parameter.kind == kind)
            return true;
    return false;
}

char *missing_file_doubt(const Machine *machine, const Setting *settings, int count)
{
    if (machine->in_order)
        return g_strdup_printf("%s is in-order, and model = hardware describes only out-of-order "
                               "cores, so these are the figures of model = llvm",
                               machine->cpu);
    if (own_file(machine))
        return NULL;
    /* The stack pointer is known on just those architectures whose addresses are followed. */
    if (machine->stack_pointer == NO_REGISTER)
        return g_strdup_printf("model = hardware has no file for %s, and its addresses are not "
                               "followed, so no load waits for a store",
                               machine->cpu);
    const bool has_front_end = sets(settings, count, MECHANISM_KIND(fetch_bytes)) ||
                               sets(settings, count, MECHANISM_KIND(decode_width)) ||
                               sets(settings, count, MECHANISM_KIND(taken_branches));
    const bool has_fusion = sets(settings, count, MECHANISM_KIND(macro_fusion));
    if (has_front_end && has_fusion)
        return NULL;
    return g_strdup_printf("model = hardware has no file for %s, so it gets only what is true of "
                           "every core: %s",
                           machine->cpu,
                           has_front_end ? "no macro-fusion"
                           : has_fusion  ? "no front end"
                                         : "no front end and no macro-fusion");
}
