#include "store/span.h"

enum { MIN_SEGMENT_ROWS = 64 };

GArray *spans_new(void)
{
    return g_array_new(false, false, sizeof(Span));
}

static void add_span(GArray *spans, int lane, int64_t first, int64_t end)
{
    if (first >= end)
        return;
    Span *last = spans->len ? &g_array_index(spans, Span, spans->len - 1) : NULL;
    if (last && last->lane == lane && last->end == first)
        last->end = end;
    else
        g_array_append_vals(spans, &(Span){lane, first, end}, 1);
}

GArray *spans_of_layout(const Layout *layout)
{
    GArray *spans = spans_new();
    for (int lane = 0; lane < layout->lane_count; lane++)
        add_span(spans, lane, 0, layout->lanes[lane].length);
    return spans;
}

static int compare_spans(const void *left, const void *right)
{
    const Span *a = left, *b = right;
    if (a->lane != b->lane)
        return a->lane - b->lane;
    return (a->first > b->first) - (a->first < b->first);
}

void spans_sort(GArray *spans)
{
    g_array_sort(spans, compare_spans);
}

GArray *spans_without(const GArray *spans, const GArray *removed)
{
    GArray *rest = spans_new();
    guint next = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span span = g_array_index(spans, Span, i);
        for (; next < removed->len; next++) {
            Span gap = g_array_index(removed, Span, next);
            if (gap.lane < span.lane)
                continue;
            if (gap.lane > span.lane || gap.first >= span.end)
                break;
            add_span(rest, span.lane, span.first, gap.first);
            span.first = MAX(span.first, gap.end);
            if (gap.end > span.end)
                break;
        }
        add_span(rest, span.lane, span.first, span.end);
    }
    return rest;
}

GArray *spans_in_both(const GArray *a, const GArray *b)
{
    g_autoptr(GArray) only_a = spans_without(a, b);
    return spans_without(a, only_a);
}

static int64_t count_rows(const GArray *spans)
{
    int64_t rows = 0;
    for (guint i = 0; i < spans->len; i++)
        rows += g_array_index(spans, Span, i).end - g_array_index(spans, Span, i).first;
    return rows;
}

static GArray *spans_of_section(const Layout *layout, const GArray *spans, Section section)
{
    GArray *chosen = spans_new();
    for (guint i = 0; i < spans->len; i++)
        if (layout->lanes[g_array_index(spans, Span, i).lane].section == section)
            g_array_append_val(chosen, g_array_index(spans, Span, i));
    return chosen;
}

int64_t spans_points(const Layout *layout, const GArray *spans)
{
    g_autoptr(GArray) points = spans_of_section(layout, spans, SECTION_POINTS);
    return count_rows(points);
}

static int compare_kernel_lengths(const void *a, const void *b, void *context)
{
    const Layout *layout = context;
    const int *lengths = layout->description->kernel_lengths;
    return lengths[layout->lanes[((const Span *)b)->lane].kernel] -
           lengths[layout->lanes[((const Span *)a)->lane].kernel];
}

/* A slice of every kernel balances best, but each cut loses reuse, which is most of a grid. */
static int64_t count_rounds(const Layout *layout, int64_t rows, int shares)
{
    const Description *description = layout->description;
    int kernels = description->kernel_count;
    int64_t rounds = g_str_equal(description->method, "grid") ? MAX(2, kernels / shares) : kernels;
    return CLAMP(rows / shares / MIN_SEGMENT_ROWS, 1, rounds);
}

static int64_t cut_at(int64_t rows, int64_t segment, int64_t segments)
{
    return (int64_t)((__int128)rows * segment / segments);
}

/* Lays the spans end to end, longest kernel first, and cuts that line into equal segments. These
 * are dealt back and forth, so a share with a long kernel also gets a short one. */
static void deal(const Layout *layout, GArray *line, int index, int count, GArray *share)
{
    g_array_sort_with_data(line, compare_kernel_lengths, (void *)layout);
    int64_t rows = count_rows(line), rounds = count_rounds(layout, rows, count);
    int64_t start = 0; /* of the span at `next`, along the line */
    guint next = 0;
    for (int64_t round = 0; round < rounds; round++) {
        int64_t segment = round * count + (round % 2 ? count - 1 - index : index);
        int64_t from = cut_at(rows, segment, rounds * count);
        int64_t to = cut_at(rows, segment + 1, rounds * count);
        for (; next < line->len; next++) {
            Span span = g_array_index(line, Span, next);
            int64_t length = span.end - span.first;
            add_span(share, span.lane, span.first + MAX(from - start, 0),
                     span.first + MIN(to - start, length));
            if (start + length > to)
                break;
            start += length;
        }
    }
}

GArray *spans_share(const Layout *layout, const GArray *spans, int index, int count)
{
    GArray *share = spans_new();
    for (Section section = 0; section <= SECTION_DESIGN; section++) {
        g_autoptr(GArray) line = spans_of_section(layout, spans, section);
        deal(layout, line, index, count, share);
    }
    spans_sort(share);
    return share;
}
