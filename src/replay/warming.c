#include "replay/warming.h"

#include <string.h>

/* Beyond this, the warming that was used longest ago is dropped. */
enum { STORE_BYTES = 96 << 20 };

typedef struct {
    const Kernel *kernel; /* NULL for a program, of which there may be copies */
    Mechanisms geometry;
    Warming *warming; /* NULL while it is being made */
    size_t bytes;
} Entry;

struct WarmingStore {
    GMutex lock;
    GCond made;
    GQueue entries; /* the most recently used first */
    size_t bytes;
    GArray *paths; /* by window, if they are shared */
};

Warming *warming_new(void)
{
    Warming *warming = g_atomic_rc_box_new0(Warming);
    warming->windows = g_array_new(false, false, sizeof(DetailedWindow));
    return warming;
}

static void warming_clear(void *pointer)
{
    Warming *warming = pointer;
    for (guint w = 0; w < warming->windows->len; w++) {
        DetailedWindow *window = &g_array_index(warming->windows, DetailedWindow, w);
        if (warming->borrows_paths)
            window->path = (Path){0};
        window_clear(window);
    }
    g_array_unref(warming->windows);
}

void warming_release(Warming *warming)
{
    g_atomic_rc_box_release_full(warming, warming_clear);
}

Mechanisms geometry_of(const Kernel *kernel, const Mechanisms *mechanisms)
{
    Mechanisms geometry = {.line_size = mechanisms->line_size,
                           .prefetch_distance = mechanisms->prefetch_distance};
    for (int level = kernel->program ? CACHE_L1I : CACHE_L1D; level < CACHE_LEVELS; level++)
        geometry.caches[level] =
            (Cache){.size = mechanisms->caches[level].size, .ways = mechanisms->caches[level].ways};
    if (kernel->program) {
        geometry.uop_cache_size = mechanisms->uop_cache_size;
        geometry.predictor_size = mechanisms->predictor_size;
        geometry.btb_size = mechanisms->btb_size;
    } else {
        geometry.footprint = mechanisms->footprint;
    }
    return geometry;
}

WarmingStore *warming_store_new(bool shares_paths)
{
    WarmingStore *store = g_new0(WarmingStore, 1);
    g_mutex_init(&store->lock);
    g_cond_init(&store->made);
    if (shares_paths) {
        store->paths = g_array_new(false, false, sizeof(Path));
        g_array_set_clear_func(store->paths, (GDestroyNotify)path_clear);
    }
    return store;
}

static void entry_free(void *pointer)
{
    Entry *entry = pointer;
    g_clear_pointer(&entry->warming, warming_release);
    g_free(entry);
}

void warming_store_free(WarmingStore *store)
{
    g_queue_clear_full(&store->entries, entry_free);
    g_clear_pointer(&store->paths, g_array_unref);
    g_cond_clear(&store->made);
    g_mutex_clear(&store->lock);
    g_free(store);
}

static int compare_entries(const void *one, const void *other)
{
    const Entry *a = one, *b = other;
    return a->kernel != b->kernel || memcmp(&a->geometry, &b->geometry, sizeof a->geometry) != 0;
}

/* A program's windows have the same instructions under every geometry. */
static void share_paths(WarmingStore *store, Warming *warming)
{
    for (guint w = 0; w < warming->windows->len; w++) {
        Path *path = &g_array_index(warming->windows, DetailedWindow, w).path;
        if (w == store->paths->len)
            g_array_append_vals(store->paths, path, 1);
        else
            path_clear(path);
        *path = g_array_index(store->paths, Path, w);
    }
    warming->borrows_paths = true;
}

static size_t bytes_of(const Warming *warming)
{
    size_t bytes = sizeof(Entry);
    for (guint w = 0; w < warming->windows->len; w++) {
        const DetailedWindow *window = &g_array_index(warming->windows, DetailedWindow, w);
        bytes += (size_t)window->path.count * (warming->borrows_paths ? 1 : sizeof(Executed)) +
                 (size_t)window->misses.transfer_count * sizeof(Transfer);
        for (const LineWait *wait = window->misses.waits; wait->instruction != END_OF_LIST; wait++)
            bytes += sizeof *wait;
    }
    return bytes;
}

static void keep(WarmingStore *store, Entry *entry, Warming *warming)
{
    if (store->paths)
        share_paths(store, warming);
    entry->warming = g_atomic_rc_box_acquire(warming);
    entry->bytes = bytes_of(warming);
    store->bytes += entry->bytes;
    for (GList *link = store->entries.tail, *newer; link && store->bytes > STORE_BYTES;
         link = newer) {
        Entry *old = link->data;
        newer = link->prev;
        if (old == entry || !old->warming)
            continue;
        store->bytes -= old->bytes;
        entry_free(old);
        g_queue_delete_link(&store->entries, link);
    }
}

Warming *warming_store_get(WarmingStore *store, const Kernel *kernel, const Mechanisms *mechanisms,
                           WarmingMaker *make, const StopFlag *stop, bool waits)
{
    const Entry wanted = {kernel->program ? NULL : kernel,
                          .geometry = geometry_of(kernel, mechanisms)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    GList *link;
    while ((link = g_queue_find_custom(&store->entries, &wanted, compare_entries)) &&
           !((Entry *)link->data)->warming) {
        if (!waits)
            return NULL;
        g_cond_wait(&store->made, &store->lock);
    }
    if (link) {
        g_queue_unlink(&store->entries, link);
        g_queue_push_head_link(&store->entries, link);
        return g_atomic_rc_box_acquire(((Entry *)link->data)->warming);
    }

    Entry *entry = g_memdup2(&wanted, sizeof wanted);
    g_queue_push_head(&store->entries, entry);
    g_mutex_unlock(&store->lock);
    Warming *warming = make(kernel, &wanted.geometry, stop);
    g_mutex_lock(&store->lock);
    if (warming->failure) {
        g_queue_remove(&store->entries, entry);
        entry_free(entry);
    } else {
        keep(store, entry, warming);
    }
    g_cond_broadcast(&store->made);
    return warming;
}
