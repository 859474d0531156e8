#include "replay/program_windows.h"

#include "replay/weights.h"

enum { MOST_KEPT_INSTRUCTIONS = 8 << 20 }; /* of a program that is run whole */

bool keeps_windows(const Program *program)
{
    return sampled_windows(program) || program->executed <= MOST_KEPT_INSTRUCTIONS;
}

static Warming *warm(const Kernel *kernel, const Mechanisms *geometry, PassScope scope,
                     SiteEvents *sites, const StopFlag *stop)
{
    Warming *warming = warming_new();
    g_autoptr(Pass) pass = pass_new(kernel, geometry, scope, sites, stop);
    for (DetailedWindow window; pass_next_window(pass, &window);)
        g_array_append_val(warming->windows, window);
    warming->events = pass_events(pass);
    warming->failure = pass_failure(pass);
    return warming;
}

static Warming *warm_branches(const Kernel *kernel, const Mechanisms *geometry,
                              const StopFlag *stop)
{
    return warm(kernel, geometry, PASS_BRANCHES, NULL, stop);
}

static Warming *warm_caches(const Kernel *kernel, const Mechanisms *geometry, const StopFlag *stop)
{
    return warm(kernel, geometry, PASS_CACHES, NULL, stop);
}

/* Branches and caches do not act on each other, so each has a pass to itself. Points then share
 * whichever half they have in common, and a thread that finds one in the making takes the other. */
static void find_halves(ProgramWindows *found, WarmingStore *store, const Kernel *kernel,
                        const Mechanisms *mechanisms, const StopFlag *stop)
{
    Mechanisms of_branches = *mechanisms;
    for (int level = 0; level < CACHE_LEVELS; level++)
        of_branches.caches[level] = (Cache){.size = level < CACHE_L2 ? UNLIMITED : 0};
    of_branches.line_size = UNLIMITED; /* No machine has it, so the halves are never the same. */
    of_branches.prefetch_distance = 0;
    Mechanisms of_caches = *mechanisms;
    of_caches.uop_cache_size = of_caches.predictor_size = of_caches.btb_size = UNLIMITED;
    found->branches = warming_store_get(store, kernel, &of_branches, warm_branches, stop, false);
    found->caches = warming_store_get(store, kernel, &of_caches, warm_caches, stop, true);
    if (!found->branches)
        found->branches = warming_store_get(store, kernel, &of_branches, warm_branches, stop, true);
}

ProgramWindows program_windows(WarmingStore *store, const Kernel *kernel,
                               const Mechanisms *mechanisms, SiteEvents *sites,
                               const StopFlag *stop)
{
    ProgramWindows found = {0};
    if (sites) {
        found.caches = warm(kernel, mechanisms, PASS_BOTH, sites, stop);
        found.branches = g_atomic_rc_box_acquire(found.caches);
    } else {
        find_halves(&found, store, kernel, mechanisms, stop);
    }
    found.failure = found.caches->failure ? found.caches->failure : found.branches->failure;
    if (found.failure)
        return found;
    found.count = found.caches->windows->len;
    found.windows = g_new(DetailedWindow, found.count);
    for (int64_t w = 0; w < found.count; w++) {
        const DetailedWindow *caches = &g_array_index(found.caches->windows, DetailedWindow, w);
        DetailedWindow *window = &found.windows[w];
        *window = g_array_index(found.branches->windows, DetailedWindow, w);
        window->misses = (Misses){window->misses.marks, caches->misses.waits,
                                  caches->misses.transfers, caches->misses.transfer_count};
        window->events.caches = caches->events.caches;
        window->weight = WEIGHT_ONE;
    }
    found.events = found.branches->events;
    found.events.caches = found.caches->events.caches;
    if (sampled_windows(kernel->program))
        weigh_windows(found.windows, found.count, &found.events);
    return found;
}

void program_windows_clear(ProgramWindows *windows)
{
    g_clear_pointer(&windows->windows, g_free);
    g_clear_pointer(&windows->branches, warming_release);
    g_clear_pointer(&windows->caches, warming_release);
}
