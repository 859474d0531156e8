/* Predicts the direction of branches with TAGE (Seznec and Michaud, 2006): a table of counters by
 * address, and tagged tables for ever longer histories, of which the longest that knows the branch
 * decides. */
#ifndef MCA_SWEEP_SIM_WARMING_TAGE_H
#define MCA_SWEEP_SIM_WARMING_TAGE_H

#include <stdbool.h>

#include "sim/warming/history.h"

typedef struct {
    uint16_t tag : 11;
    uint16_t useful : 2;
    uint16_t counter : 3;
} TageEntry;

typedef struct {
    uint8_t *base; /* counters of two bits */
    uint64_t base_entries;
    TageEntry *tagged; /* one table after the other */
    uint64_t entries;  /* in each */
    int distrust;      /* of new entries */
    unsigned mistakes;
} Tage;

Tage tage_new(int64_t bytes);
void tage_clear(Tage *tage);

/* Predicts, then learns. Returns whether it was right. */
bool tage_guess(Tage *tage, const History *history, uint64_t branch, bool taken);

#endif
