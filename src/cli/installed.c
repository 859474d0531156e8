#include "cli/installed.h"

char *program_path(GError **error)
{
    return g_file_read_link("/proc/self/exe", error);
}

char *installed_path(const char *name, GError **error)
{
    g_autofree char *program = program_path(error);
    if (!program)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *built = g_build_filename(folder, name, NULL);
    if (g_file_test(built, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&built);
    g_autofree char *prefix = g_path_get_dirname(folder);
    g_autofree char *installed = g_build_filename(prefix, name, NULL);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&installed);
    fail(error, ERROR_JOB, "%s: missing from this installation; install mca-sweep again",
         installed);
    return NULL;
}
