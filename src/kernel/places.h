/* Words of `select` that say where code is: 0x401234 or dot.c:12. */
#ifndef MCA_SWEEP_KERNEL_PLACES_H
#define MCA_SWEEP_KERNEL_PLACES_H

#include "kernel/source.h"

typedef struct Place Place;

Place *place_new(const char *word); /* NULL if the word is no place */
void place_free(Place *place);

/* Forgets the last file. The other functions are about this one. */
void place_enter_file(Place *place, const char *bytes, size_t length);
bool place_is_within(const Place *place, uint64_t address, size_t size);

/* Adds to the set the smallest of the fragments that hold an instruction of the place. */
void place_find_fragments(const Place *place, const Source *source, const GPtrArray *fragments,
                          GHashTable *found);

#endif
