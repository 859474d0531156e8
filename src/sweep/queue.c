#include "sweep/queue.h"

struct Queue {
    const Layout *layout;
    GMutex lock;
    GArray *spans; /* the most work first, so that little is left to split at the end */
    guint next;
    Span *owned; /* by thread */
    int threads;
};

static int64_t work_of(const Layout *layout, const Span *span)
{
    const Lane *lane = &layout->lanes[span->lane];
    int64_t rows = span->end - span->first;
    if (lane->section == SECTION_DESIGN)
        return rows;
    return rows * layout->description->kernel_lengths[lane->kernel];
}

static int compare_work(const void *left, const void *right, void *layout)
{
    int64_t a = work_of(layout, left), b = work_of(layout, right);
    return (a < b) - (a > b);
}

Queue *queue_new(const Layout *layout, const GArray *spans, int threads)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){.layout = layout,
                     .spans = g_array_copy((GArray *)spans),
                     .owned = g_new0(Span, threads),
                     .threads = threads};
    g_mutex_init(&queue->lock);
    g_array_sort_with_data(queue->spans, compare_work, (void *)layout);
    return queue;
}

void queue_free(Queue *queue)
{
    g_mutex_clear(&queue->lock);
    g_array_unref(queue->spans);
    g_free(queue->owned);
    g_free(queue);
}

/* Cuts between slabs if it can, since a slab in pieces must be compressed again. */
static Span steal(Queue *queue)
{
    Span *victim = queue->owned;
    for (int i = 1; i < queue->threads; i++)
        if (work_of(queue->layout, &queue->owned[i]) > work_of(queue->layout, victim))
            victim = &queue->owned[i];
    int slab = queue->layout->lanes[victim->lane].slab;
    int64_t middle = (victim->first + victim->end) / 2;
    if (victim->end - victim->first >= 2 * (int64_t)slab)
        middle = (middle + slab / 2) / slab * slab;
    Span taken = {victim->lane, middle, victim->end};
    victim->end = middle;
    return taken;
}

bool queue_take(Queue *queue, int thread, int rows, Span *batch)
{
    g_mutex_lock(&queue->lock);
    Span *own = &queue->owned[thread];
    if (own->first == own->end)
        *own = queue->next < queue->spans->len ? g_array_index(queue->spans, Span, queue->next++)
                                               : steal(queue);
    int64_t limit = MIN(own->end, slab_end(&queue->layout->lanes[own->lane], own->first));
    *batch = (Span){own->lane, own->first, MIN(own->first + rows, limit)};
    own->first = batch->end;
    g_mutex_unlock(&queue->lock);
    return batch->first < batch->end;
}
