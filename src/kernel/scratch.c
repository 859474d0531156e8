#include "kernel/scratch.h"

#include <glib/gstdio.h>

#include "support/error.h"

const char *scratch_folder(Scratch *scratch, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!scratch->folder)
        scratch->folder = g_dir_make_tmp("mca-sweep-XXXXXX", &problem);
    if (problem)
        fail(error, ERROR_JOB, "%s; set TMPDIR to a folder that can be written", problem->message);
    return scratch->folder;
}

void scratch_clear(Scratch *scratch)
{
    if (!scratch->folder)
        return;
    g_autoptr(GDir) files = g_dir_open(scratch->folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(scratch->folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(scratch->folder);
    g_clear_pointer(&scratch->folder, g_free);
}
