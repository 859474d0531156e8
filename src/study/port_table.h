/* A machine's ports against the kinds of work that they take. */
#ifndef MCA_SWEEP_STUDY_PORT_TABLE_H
#define MCA_SWEEP_STUDY_PORT_TABLE_H

#include "model/apply.h"
#include "model/work_kind.h"
#include "llvm/bridge.h"

extern const char *const WORK_NAMES[WORK_KINDS];

typedef struct {
    Machine machine;            /* with the settings applied */
    char *examples[WORK_KINDS]; /* the mnemonic that stands for each; NULL if the CPU lacks it */
    ResourceMask takes[WORK_KINDS]; /* the plain resources that it may take */
    ResourceMask behind_ports;      /* those that work takes only together with a port */
} PortTable;

void port_table_make(PortTable *table, Target *target, const Setting *settings, int count);
void port_table_clear(PortTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PortTable, port_table_clear)

#endif
