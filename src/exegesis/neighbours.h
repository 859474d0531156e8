/* A k-d tree that finds the points within a fixed distance of another. */
#ifndef MCA_SWEEP_EXEGESIS_NEIGHBOURS_H
#define MCA_SWEEP_EXEGESIS_NEIGHBOURS_H

#include <glib.h>

typedef struct Neighbours Neighbours;

double squared_distance(const double *a, const double *b, int dimensions);

/* Points that are NULL are left out. The array must outlive the tree. */
Neighbours *neighbours_new(const double *const *points, int count, int dimensions, double radius);
void neighbours_free(Neighbours *tree);

/* How many points are near, those already taken included; it stops counting at `enough`. */
int neighbours_count(const Neighbours *tree, const double *centre, int enough);

/* Appends the indices of the near points that no earlier call took, in rising order. */
void neighbours_take(Neighbours *tree, const double *centre, GArray *indices);

#endif
