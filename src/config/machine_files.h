/* The files of machines/, which are compiled in. Their configs last as long as the program. */
#ifndef MCA_SWEEP_CONFIG_MACHINE_FILES_H
#define MCA_SWEEP_CONFIG_MACHINE_FILES_H

#include "config/config.h"
#include "model/apply.h"

typedef struct {
    const char *path; /* "machines/skylake.ini" */
    const unsigned char *text;
} MachineText;

/* Ends with a NULL path. */
extern const MachineText MACHINE_TEXTS[];

/* Appends the Configs of model = hardware, each after those that it builds on: the file whose `cpu`
 * names the machine, or else the generic one. An in-order core gets none. */
bool add_machine_files(GPtrArray *layers, const Machine *machine, GError **error);

/* What to tell of a CPU that has no file of its own, or NULL if it has one or the settings make up
 * for it. Free with g_free. */
char *missing_file_doubt(const Machine *machine, const Setting *settings, int count);

#endif
