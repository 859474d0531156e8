#include "store/range.h"

enum { MIN_SEGMENT_ROWS = 64 };

GArray *ranges_new(void)
{
    return g_array_new(false, false, sizeof(RowRange));
}

static void add_range(GArray *ranges, int series, int64_t first, int64_t end)
{
    if (first >= end)
        return;
    RowRange *last = ranges->len ? &g_array_index(ranges, RowRange, ranges->len - 1) : NULL;
    if (last && last->series == series && last->end == first)
        last->end = end;
    else
        g_array_append_vals(ranges, &(RowRange){series, first, end}, 1);
}

GArray *ranges_of_layout(const RowLayout *layout)
{
    GArray *ranges = ranges_new();
    for (int series = 0; series < layout->series_count; series++)
        add_range(ranges, series, 0, layout->series[series].length);
    return ranges;
}

static int compare_ranges(const void *left, const void *right)
{
    const RowRange *a = left, *b = right;
    if (a->series != b->series)
        return a->series - b->series;
    return (a->first > b->first) - (a->first < b->first);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
}

GArray *ranges_without(const GArray *ranges, const GArray *removed)
{
    GArray *rest = ranges_new();
    guint next = 0;
    for (guint i = 0; i < ranges->len; i++) {
        RowRange range = g_array_index(ranges, RowRange, i);
        for (; next < removed->len; next++) {
            RowRange gap = g_array_index(removed, RowRange, next);
            if (gap.series < range.series)
                continue;
            if (gap.series > range.series || gap.first >= range.end)
                break;
            add_range(rest, range.series, range.first, gap.first);
            range.first = MAX(range.first, gap.end);
            if (gap.end > range.end)
                break;
        }
        add_range(rest, range.series, range.first, range.end);
    }
    return rest;
}

GArray *ranges_in_both(const GArray *a, const GArray *b)
{
    g_autoptr(GArray) only_a = ranges_without(a, b);
    return ranges_without(a, only_a);
}

static int64_t count_rows(const GArray *ranges)
{
    int64_t rows = 0;
    for (guint i = 0; i < ranges->len; i++)
        rows += g_array_index(ranges, RowRange, i).end - g_array_index(ranges, RowRange, i).first;
    return rows;
}

static GArray *ranges_of_section(const RowLayout *layout, const GArray *ranges, Section section)
{
    GArray *chosen = ranges_new();
    for (guint i = 0; i < ranges->len; i++)
        if (layout->series[g_array_index(ranges, RowRange, i).series].section == section)
            g_array_append_val(chosen, g_array_index(ranges, RowRange, i));
    return chosen;
}

int64_t ranges_points(const RowLayout *layout, const GArray *ranges)
{
    g_autoptr(GArray) points = ranges_of_section(layout, ranges, SECTION_POINTS);
    return count_rows(points);
}

static GArray *ranges_of_recordings(const RowLayout *layout, const GArray *ranges)
{
    GArray *chosen = ranges_new();
    for (guint i = 0; i < ranges->len; i++) {
        const RowSeries *series = &layout->series[g_array_index(ranges, RowRange, i).series];
        if (description_is_recording(layout->description, series->kernel))
            g_array_append_val(chosen, g_array_index(ranges, RowRange, i));
    }
    return chosen;
}

static int compare_kernel_lengths(const void *a, const void *b, void *context)
{
    const RowLayout *layout = context;
    const int *lengths = layout->description->kernel_lengths;
    return lengths[layout->series[((const RowRange *)b)->series].kernel] -
           lengths[layout->series[((const RowRange *)a)->series].kernel];
}

/* Shares are most even if each has a part of every kernel. But every cut loses some reuse, and
 * reuse answers most points of a grid. */
static int64_t count_rounds(const RowLayout *layout, int64_t rows, int shares)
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

/* Lays the ranges end to end, longest kernel first, and cuts that line into equal segments. These
 * are dealt back and forth, so a share with a long kernel also gets a short one. */
static void deal(const RowLayout *layout, GArray *line, int index, int count, GArray *share)
{
    g_array_sort_with_data(line, compare_kernel_lengths, (void *)layout);
    int64_t rows = count_rows(line), rounds = count_rounds(layout, rows, count);
    int64_t start = 0; /* of the range at `next`, along the line */
    guint next = 0;
    for (int64_t round = 0; round < rounds; round++) {
        int64_t segment = round * count + (round % 2 ? count - 1 - index : index);
        int64_t from = cut_at(rows, segment, rounds * count);
        int64_t to = cut_at(rows, segment + 1, rounds * count);
        for (; next < line->len; next++) {
            RowRange range = g_array_index(line, RowRange, next);
            int64_t length = range.end - range.first;
            add_range(share, range.series, range.first + MAX(from - start, 0),
                      range.first + MIN(to - start, length));
            if (start + length > to)
                break;
            start += length;
        }
    }
}

GArray *ranges_share(const RowLayout *layout, const GArray *ranges, int index, int count)
{
    GArray *share = ranges_new();
    for (Section section = 0; section <= SECTION_DESIGN; section++) {
        g_autoptr(GArray) line = ranges_of_section(layout, ranges, section);
        /* A recording's row costs as much as hundreds of a loop's, so each kind is dealt apart. */
        g_autoptr(GArray) recordings = ranges_of_recordings(layout, line);
        g_autoptr(GArray) loops = ranges_without(line, recordings);
        deal(layout, recordings, index, count, share);
        deal(layout, loops, index, count, share);
    }
    ranges_sort(share);
    return share;
}
