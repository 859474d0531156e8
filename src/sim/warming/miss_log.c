#include "sim/warming/miss_log.h"

#include "sim/bits.h"

/* A line is taken to have arrived once so many later ones have set out, and for a hit in the first
 * level also once so many instructions have followed. */
enum { RECENT_TRANSFERS = 1024, RECENT_PLACES = 2048 };

/* LineWaits can count no further. */
enum { MOST_WAITS = UINT16_MAX };

typedef struct {
    uint64_t line;
    uint32_t place;
    uint32_t earlier; /* in its chain */
} Origin;

MissLog *miss_log_new(void)
{
    MissLog *log = g_new0(MissLog, 1);
    log->transfers = g_array_new(false, false, sizeof(Transfer));
    log->waits = g_array_new(false, false, sizeof(LineWait));
    log->origins = g_array_new(false, false, sizeof(Origin));
    return log;
}

Misses miss_log_finish(MissLog *log, uint8_t *marks)
{
    g_array_append_vals(log->waits, &(LineWait){.instruction = END_OF_LIST}, 1);
    Misses misses = {.marks = marks, .transfer_count = log->transfers->len};
    misses.transfers = (Transfer *)g_array_free(log->transfers, false);
    misses.waits = (LineWait *)g_array_free(log->waits, false);
    g_array_unref(log->origins);
    g_free(log);
    return misses;
}

void misses_clear(Misses *misses)
{
    g_free(misses->marks);
    g_free(misses->waits);
    g_free(misses->transfers);
    *misses = (Misses){0};
}

static uint32_t *chain_of(MissLog *log, uint64_t line)
{
    return &log->chains[(line * GOLDEN_RATIO >> 32) % LOG_CHAINS];
}

/* 1 + the latest recent transfer that put the line into this level, or 0. */
static uint32_t find_transfer(MissLog *log, uint64_t line, int level)
{
    uint32_t number = *chain_of(log, line);
    while (number && number + RECENT_TRANSFERS > log->transfers->len) {
        const Origin *origin = &g_array_index(log->origins, Origin, number - 1);
        const Transfer *transfer = &g_array_index(log->transfers, Transfer, number - 1);
        const bool passes = level >= CACHE_L2 && transfer->to < level && level < transfer->from;
        if (origin->line == line && (transfer->to == level || passes))
            return number;
        number = origin->earlier;
    }
    return 0;
}

static void add_wait(MissLog *log, AccessKind kind, uint32_t transfer)
{
    GArray *waits = log->waits;
    if (waits->len < MOST_WAITS ||
        g_array_index(waits, LineWait, waits->len - MOST_WAITS).instruction != log->place)
        g_array_append_vals(waits, &(LineWait){log->place, transfer, kind}, 1);
}

static uint32_t add_transfer(MissLog *log, Transfer transfer, uint64_t line)
{
    uint32_t *chain = chain_of(log, line);
    transfer.after = transfer.from == LEVEL_MEMORY ? 0 : find_transfer(log, line, transfer.from);
    g_array_append_val(log->transfers, transfer);
    g_array_append_vals(log->origins, &(Origin){line, log->place, *chain}, 1);
    *chain = log->transfers->len;
    return *chain - 1;
}

void log_hit(MissLog *log, AccessKind kind, uint64_t line)
{
    const uint32_t number = find_transfer(log, line, CACHE_L1D);
    if (number &&
        g_array_index(log->origins, Origin, number - 1).place + RECENT_PLACES > log->place)
        add_wait(log, kind, number - 1);
}

void log_miss(MissLog *log, AccessKind kind, Transfer transfer, uint64_t line)
{
    add_wait(log, kind, add_transfer(log, transfer, line));
}

void log_prefetch(MissLog *log, Transfer transfer, uint64_t line, int earlier)
{
    const uint32_t first = add_transfer(log, transfer, line) - (uint32_t)earlier;
    if (earlier)
        g_array_index(log->transfers, Transfer, first).prefetches++;
    else
        add_wait(log, ACCESS_PREFETCH, first);
}
