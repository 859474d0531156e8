#include "replay/window.h"

#include <math.h>

enum { GRANULE_BYTES = 8 };

typedef struct {
    uint64_t address;
    uint32_t bytes;
    uint32_t place;
} Store;

void path_clear(Path *path)
{
    g_clear_pointer(&path->executed, g_free);
    g_clear_pointer(&path->dependences, g_free);
}

void window_clear(DetailedWindow *window)
{
    path_clear(&window->path);
    misses_clear(&window->misses);
    g_clear_pointer(&window->sites, g_free);
}

WindowWriter *window_writer_new(int64_t capacity, bool has_marks, bool has_sites)
{
    WindowWriter *writer = g_new0(WindowWriter, 1);
    writer->capacity = capacity;
    writer->window.path.executed = g_new(Executed, capacity + 1);
    writer->window.misses.marks = has_marks ? g_new0(uint8_t, capacity + 1) : NULL;
    writer->window.sites = has_sites ? g_new(uint32_t, capacity) : NULL;
    writer->log = miss_log_new();
    writer->dependences = g_array_new(false, false, sizeof(StoreDependence));
    writer->stores = g_array_new(false, false, sizeof(Store));
    return writer;
}

#define FOR_EACH_GRANULE(granule, address, bytes)                                                  \
    for (uint64_t granule = (address) / GRANULE_BYTES;                                             \
         (granule) <= ((address) + (uint64_t)(bytes)-1) / GRANULE_BYTES; (granule)++)

void window_add_store(WindowWriter *writer, uint64_t address, int bytes)
{
    g_array_append_vals(writer->stores, &(Store){address, (uint32_t)bytes, writer->log->place}, 1);
    FOR_EACH_GRANULE(granule, address, bytes)
    writer->youngest[granule % STORE_GRANULES] = writer->stores->len;
}

static const Store *youngest_overlap(const WindowWriter *writer, uint64_t address, int bytes)
{
    const uint32_t place = writer->log->place;
    uint32_t number = 0;
    FOR_EACH_GRANULE(granule, address, bytes)
    number = MAX(number, writer->youngest[granule % STORE_GRANULES]);
    for (; number > 0; number--) {
        const Store *store = &g_array_index(writer->stores, Store, number - 1);
        if (store->place + STORE_REACH < place)
            break;
        if (store->place < place && store->address < address + (uint64_t)bytes &&
            address < store->address + store->bytes)
            return store;
    }
    return NULL;
}

/* An instruction with several loads has one dependence, on the youngest of their stores. */
void window_add_load(WindowWriter *writer, uint64_t address, int bytes)
{
    const Store *store = youngest_overlap(writer, address, bytes);
    if (!store)
        return;
    const uint32_t place = writer->log->place;
    const StoreDependence found = {place, (uint16_t)(place - store->place),
                                   store->address <= address &&
                                       address + (uint64_t)bytes <= store->address + store->bytes};
    GArray *all = writer->dependences;
    StoreDependence *last = all->len ? &g_array_index(all, StoreDependence, all->len - 1) : NULL;
    if (last && last->load == place)
        *last = (StoreDependence){place, MIN(last->distance, found.distance),
                                  last->forwards && found.forwards};
    else
        g_array_append_val(all, found);
}

DetailedWindow window_writer_finish(WindowWriter *writer)
{
    DetailedWindow window = writer->window;
    window.path.executed[window.path.count] = (Executed){0};
    g_array_append_vals(writer->dependences, &(StoreDependence){.load = END_OF_LIST}, 1);
    window.path.dependences = (StoreDependence *)g_array_free(writer->dependences, false);
    window.misses = miss_log_finish(writer->log, window.misses.marks);
    g_array_unref(writer->stores);
    g_free(writer);
    return window;
}

void report_caches(Statistics *statistics, const Machine *machine, const CacheCounts *counts,
                   double scale)
{
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (!machine->mechanisms.caches[level].size)
            continue;
        statistics->cache_accesses[level] = llround(scale * (double)counts->accesses[level]);
        statistics->cache_misses[level] = llround(scale * (double)counts->misses[level]);
    }
}
