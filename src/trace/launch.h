/* Works out how QEMU is to run a command. It knows nothing of PATH or of scripts itself. */
#ifndef MCA_SWEEP_TRACE_LAUNCH_H
#define MCA_SWEEP_TRACE_LAUNCH_H

#include "support/error.h"
#include "trace/arch.h"

typedef struct {
    const Arch *arch;
    char *qemu;
    char *program; /* the ELF file */
    char *sysroot; /* may be NULL */
    GPtrArray *arguments;
} Launch;

/* `qemu` and `sysroot` are the user's choice, or NULL. */
Launch *launch_new(char *const *command, const char *qemu, const char *sysroot, GError **error);
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

/* QEMU's arguments, from its own path on. Free with g_strfreev. */
char **launch_command(const Launch *launch, const char *plugin, int ring_id);

#endif
