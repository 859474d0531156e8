/* Work as ranges of rows. A list is a GArray of Span, in order of lane and row, with no overlap. */
#ifndef MCA_SWEEP_STORE_SPAN_H
#define MCA_SWEEP_STORE_SPAN_H

#include "store/layout.h"

typedef struct {
    int lane;
    int64_t first;
    int64_t end;
} Span;

GArray *spans_new(void);
GArray *spans_of_layout(const Layout *layout);
void spans_sort(GArray *spans);

/* `removed` must be in order, but may overlap itself. */
GArray *spans_without(const GArray *spans, const GArray *removed);
GArray *spans_in_both(const GArray *a, const GArray *b);

/* One of `count` even shares, cut so that neighbouring points stay together. */
GArray *spans_share(const Layout *layout, const GArray *spans, int index, int count);

/* How many simulations of points the list holds. */
int64_t spans_points(const Layout *layout, const GArray *spans);

#endif
