#include "store/manifest.h"

#include <errno.h>

#include "store/header.h"

bool manifest_write(const char *path, const Description *description, const Launch *launch)
{
    Handle file = hdf_create(path);
    if (file < 0)
        return false;
    bool written =
        header_write(file, description) && hdf_write_text(file, "command", launch->command) &&
        hdf_write_attribute(file, "shard_count", H5T_NATIVE_INT, -1, &launch->shard_count) &&
        hdf_write_attribute(file, "force", H5T_NATIVE_INT, -1, &(int){launch->force});
    int cause = errno;
    if (H5Fclose(file) < 0 && written)
        return false;
    errno = cause;
    return written;
}

Description *manifest_read(const char *path, Launch *launch, GError **error)
{
    g_auto(Handle) file = hdf_open(path, error);
    g_autoptr(Description) description = file < 0 ? NULL : header_read(file, path, error);
    if (!description)
        return NULL;
    int force = 0;
    if (hdf_read_number(file, "shard_count", H5T_NATIVE_INT, &launch->shard_count) &&
        hdf_read_number(file, "force", H5T_NATIVE_INT, &force))
        launch->command = hdf_read_text(file, "command");
    launch->force = force;
    if (launch->command)
        return g_steal_pointer(&description);
    fail_damaged(error, path, "command");
    return NULL;
}
