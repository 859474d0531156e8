/* Cycles per element of each function's main loop, for variants against CPUs. */
#ifndef MCA_SWEEP_REPORT_STANDINGS_H
#define MCA_SWEEP_REPORT_STANDINGS_H

#include <stdio.h>

#include "report/doubts.h"

/* One CPU's study at its baseline. Its arrays are by kernel. */
typedef struct {
    const Description *study;
    Doubts *doubts;
    double *cycles; /* per iteration */
    GStrv limits;   /* or NULL */
} Entrant;

/* The results must outlive the entrant. */
bool entrant_read(Entrant *entrant, Results *results, GError **error);
void entrant_clear(void *pointer); /* to an Entrant, as an array passes it */

typedef struct {
    int entrant;
    int variant; /* an index in Standings.variants */
    int loop;    /* likewise, in Standings.loops */
    int kernel;
    double work;   /* of an iteration; NaN if unknown */
    double cycles; /* per unit of it */
    bool is_best;  /* among this loop's variants on this CPU */
    Remarks *doubts;
} Standing;

typedef struct {
    const Entrant *entrants;
    int entrant_count;
    GPtrArray *variants; /* names, and NULL for code that has none */
    GPtrArray *loops;    /* a name for each loop of the sources */
    GArray *rows;        /* of Standing, by loop, then CPU, then variant */
} Standings;

/* The entrants must outlive it. */
Standings *standings_new(const Entrant *entrants, int count);
void standings_free(Standings *standings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standings, standings_free)

/* Whether memory or a cache limits every loop of the variant on that CPU. */
bool waits_for_memory(const Standings *standings, int entrant, int variant);

/* A CPU's variants by their geometric mean over the loops that all of them have figures for. */
typedef struct {
    int loop_count;
    GArray *best;  /* of int: the variants that tie for first; empty if there is no such loop */
    int runner_up; /* or NOWHERE */
    double margin; /* its cycles over theirs, less 1 */
    bool is_doubted;
} Podium;

Podium podium_of(const Standings *standings, int entrant);
void podium_clear(Podium *podium);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Podium, podium_clear)

void print_standings(const Standings *standings, FILE *out);
void print_standings_json(const Standings *standings, FILE *out);

#endif
