#include "replay/pass.h"

#include <string.h>

#include "sim/warming/branch_predictor.h"

/* An entry of the micro-op cache begins at a taken branch's target, or where the last one ended. */
enum { UOP_CACHE_ENTRY = 8, UOP_CACHE_WAYS = 8 };

/* All that a pass needs of a step, in one place. */
typedef struct {
    Branch end; /* its last instruction, which need not be a branch */
    uint64_t address;
    const RecordedAccess *accesses;
    uint32_t access_count;
    uint32_t count;
    uint32_t block;
    uint32_t latency;
} StepFacts;

struct Pass {
    const Program *program;
    Mechanisms geometry;
    PassScope scope;
    StepFacts *facts;
    Executed *executed; /* by site */
    SiteEvents *sites;
    const StopFlag *stop;
    Failure failure;
    const GArray *places; /* of the windows; NULL if they are the whole run */
    guint windows;        /* handed out */

    ChunkReader *reader;
    uint32_t chunks; /* read */
    const uint32_t *step;
    const uint32_t *steps_end;
    const uint64_t *address;

    const StepFacts *previous;
    uint64_t fetched_line;
    Hierarchy hierarchy;
    BranchPredictor predictor;
    Lru uop_cache; /* without entries if there is none, or no limit */
    uint32_t entry_room;
    bool entry_is_missing;
    EventCounts events; /* but for those of the caches */
};

static StepFacts facts_of(const Kernel *kernel, const RecordedStep *step)
{
    const Program *program = kernel->program;
    const CodeBlock *block = &program->recording->blocks[step->block];
    const uint32_t *indices = program->instructions + program->first_sites[step->block];
    const Instruction *last = &kernel->instructions[indices[block->count - 1]];
    const uint64_t next = block->address + block->bytes;
    StepFacts facts = {
        .end = {next - block->lengths[block->count - 1], next, last->operation, last->is_indirect},
        .address = block->address,
        .accesses = step->accesses,
        .access_count = step->access_count,
        .count = block->count,
        .block = step->block};
    for (uint32_t i = 0; i < block->count; i++)
        facts.latency += (uint32_t)kernel->instructions[indices[i]].latency;
    return facts;
}

static Executed *describe_sites(const Program *program)
{
    const Recording *recording = program->recording;
    Executed *executed = g_new(Executed, program->first_sites[recording->block_count]);
    for (uint32_t b = 0, site = 0; b < recording->block_count; b++) {
        const CodeBlock *block = &recording->blocks[b];
        uint64_t address = block->address;
        for (uint32_t i = 0; i < block->count; address += block->lengths[i++], site++)
            executed[site] = (Executed){program->instructions[site], .address = (uint8_t)address};
    }
    return executed;
}

Pass *pass_new(const Kernel *kernel, const Mechanisms *geometry, PassScope scope, SiteEvents *sites,
               const StopFlag *stop)
{
    static const StepFacts nothing;
    const Recording *recording = kernel->program->recording;
    Pass *pass = g_new(Pass, 1);
    *pass = (Pass){.program = kernel->program,
                   .geometry = *geometry,
                   .scope = scope,
                   .facts = g_new(StepFacts, recording->step_count),
                   .executed = describe_sites(kernel->program),
                   .sites = sites,
                   .stop = stop,
                   .reader = chunk_reader_new(recording, NULL),
                   .previous = &nothing,
                   .fetched_line = UINT64_MAX,
                   .predictor = branch_predictor_new(geometry),
                   .entry_is_missing = geometry->uop_cache_size == 0};
    pass->failure = pass->reader ? FAILURE_NONE : FAILURE_UNREADABLE;
    if (sampled_windows(kernel->program))
        pass->places = place_windows(kernel->program, stop, &pass->failure);
    pass->hierarchy = hierarchy_new(&pass->geometry);
    if (geometry->uop_cache_size && geometry->uop_cache_size != UNLIMITED)
        pass->uop_cache = lru_new(geometry->uop_cache_size / UOP_CACHE_ENTRY, UOP_CACHE_WAYS);
    for (uint32_t s = 0; s < recording->step_count; s++)
        pass->facts[s] = facts_of(kernel, &recording->steps[s]);
    return pass;
}

void pass_free(Pass *pass)
{
    g_clear_pointer(&pass->reader, chunk_reader_free);
    hierarchy_clear(&pass->hierarchy);
    branch_predictor_clear(&pass->predictor);
    g_free(pass->uop_cache.entries);
    g_free(pass->executed);
    g_free(pass->facts);
    g_free(pass);
}

Failure pass_failure(const Pass *pass)
{
    return pass->failure;
}

EventCounts pass_events(const Pass *pass)
{
    EventCounts events = pass->events;
    events.caches = pass->hierarchy.counts;
    return events;
}

static bool read_chunk(Pass *pass)
{
    if (pass->stop && *pass->stop)
        pass->failure = FAILURE_STOPPED;
    if (pass->failure || pass->chunks == pass->program->recording->chunk_count)
        return false;
    RecordedChunk chunk;
    if (!chunk_reader_read(pass->reader, pass->chunks++, &chunk, NULL)) {
        pass->failure = FAILURE_UNREADABLE;
        return false;
    }
    pass->step = chunk.steps;
    pass->steps_end = chunk.steps + chunk.step_count;
    pass->address = chunk.addresses;
    return true;
}

HOT bool has_step(Pass *pass)
{
    while (RARELY(pass->step == pass->steps_end))
        if (!read_chunk(pass))
            return false;
    return true;
}

HOT SiteEvents *site_of(const Pass *pass, const StepFacts *step, uint32_t instruction)
{
    return &pass->sites[pass->program->first_sites[step->block] + instruction];
}

/* Returns the gate that the branch before this step leaves. */
HOT unsigned follow_branch(Pass *pass, const StepFacts *step, bool *is_target, bool profiles)
{
    const StepFacts *previous = pass->previous;
    *is_target = false;
    if (!is_branch(previous->end.operation))
        return 0;
    const unsigned gate = branch_predictor_follow(&pass->predictor, &previous->end, step->address);
    *is_target = is_taken(&previous->end, step->address);
    pass->events.branches++;
    pass->events.mispredicts += gate == GATE_MISPREDICT;
    pass->events.unknown_targets += gate == GATE_TARGET;
    if (profiles)
        site_of(pass, previous, previous->count - 1)->mispredicts += gate == GATE_MISPREDICT;
    return gate;
}

HOT void look_up_uops(Pass *pass, const StepFacts *step, bool is_target, uint8_t *marks)
{
    uint32_t room = is_target ? 0 : pass->entry_room;
    for (uint32_t i = 0; i < step->count;) {
        if (!room && pass->uop_cache.entries) {
            pass->entry_is_missing = !lru_touch_address(&pass->uop_cache, step->address + i);
            pass->events.uop_cache_misses += pass->entry_is_missing;
        }
        room = room ? room : UOP_CACHE_ENTRY;
        const uint32_t taken = MIN(room, step->count - i);
        for (uint32_t j = i; marks && pass->entry_is_missing && j < i + taken; j++)
            marks[j] |= MARK_DECODED;
        i += taken;
        room -= taken;
    }
    pass->entry_room = room;
}

HOT void fetch_block(Pass *pass, const StepFacts *step)
{
    Hierarchy *hierarchy = &pass->hierarchy;
    const uint64_t first = line_of(hierarchy, step->address);
    const uint64_t last = line_of(hierarchy, step->end.next - 1);
    for (uint64_t line = first + (first == pass->fetched_line); line <= last; line++) {
        hierarchy->counts.accesses[CACHE_L1I]++;
        if (pass->geometry.caches[CACHE_L1I].size != UNLIMITED)
            hierarchy_access_line(hierarchy, ACCESS_FETCH, line);
    }
    pass->fetched_line = last;
}

static void write_instructions(const Pass *pass, const StepFacts *step, bool is_target,
                               DetailedWindow *window)
{
    const uint32_t first_site = pass->program->first_sites[step->block];
    Executed *executed = window->path.executed + window->path.count;
    memcpy(executed, pass->executed + first_site, step->count * sizeof *executed);
    executed->is_target = is_target;
    for (uint32_t i = 0; window->sites && i < step->count; i++)
        window->sites[window->path.count + i] = first_site + i;
    window->path.count += step->count;
}

static void charge_misses(SiteEvents *site, const CacheCounts *before, const CacheCounts *after)
{
    for (int level = CACHE_L1D; level < CACHE_LEVELS; level++)
        site->misses[level] += after->misses[level] - before->misses[level];
}

/* `writer` is NULL between windows. */
HOT void warm_branches(Pass *pass, const StepFacts *step, WindowWriter *writer, bool profiles)
{
    uint8_t *marks = writer ? writer->window.misses.marks + writer->window.path.count : NULL;
    bool is_target;
    const unsigned gate = follow_branch(pass, step, &is_target, profiles);
    if (writer) {
        *marks = (uint8_t)gate;
        write_instructions(pass, step, is_target, &writer->window);
    }
    if (writer || pass->uop_cache.entries)
        look_up_uops(pass, step, is_target, marks);
}

/* All the lines of a block's code are fetched as it begins. */
HOT void warm_caches(Pass *pass, const StepFacts *step, WindowWriter *writer, bool profiles)
{
    Hierarchy *hierarchy = &pass->hierarchy;
    const uint32_t place = writer ? writer->log->place : 0;
    const int64_t code_misses = hierarchy->counts.misses[CACHE_L1I];
    fetch_block(pass, step);
    if (profiles)
        site_of(pass, step, 0)->misses[CACHE_L1I] +=
            hierarchy->counts.misses[CACHE_L1I] - code_misses;

    const bool all_hit = !writer && pass->geometry.caches[CACHE_L1D].size == UNLIMITED;
    hierarchy->counts.accesses[CACHE_L1D] += all_hit ? step->access_count : 0;
    for (uint32_t a = 0; !all_hit && a < step->access_count; a++) {
        const RecordedAccess *access = &step->accesses[a];
        const uint64_t address = pass->address[a];
        const CacheCounts before = profiles ? hierarchy->counts : (CacheCounts){0};
        if (writer) {
            writer->log->place = place + access->instruction;
            (access->stores ? window_add_store : window_add_load)(writer, address, access->bytes);
        }
        hierarchy_access(hierarchy, access->stores ? ACCESS_STORE : ACCESS_LOAD, address,
                         access->bytes);
        if (profiles)
            charge_misses(site_of(pass, step, access->instruction), &before, &hierarchy->counts);
    }
}

HOT void run_step(Pass *pass, WindowWriter *writer, PassScope scope, bool profiles)
{
    const StepFacts *step = &pass->facts[*pass->step++];
    if (writer)
        writer->log->place = (uint32_t)writer->window.path.count;
    if (scope != PASS_CACHES)
        warm_branches(pass, step, writer, profiles);
    if (scope != PASS_BRANCHES)
        warm_caches(pass, step, writer, profiles);
    pass->previous = step;
    pass->address += step->access_count;
    pass->events.instructions += step->count;
    pass->events.latency += step->latency;
}

HOT void run_steps_until(Pass *pass, int64_t position, PassScope scope, bool profiles)
{
    while (pass->events.instructions < position && has_step(pass))
        run_step(pass, NULL, scope, profiles);
}

/* Nearly all of a pass is spent here, so each scope has a loop of its own. */
static void keep_warm_until(Pass *pass, int64_t position)
{
    if (pass->scope == PASS_BRANCHES)
        run_steps_until(pass, position, PASS_BRANCHES, false);
    else if (pass->scope == PASS_CACHES)
        run_steps_until(pass, position, PASS_CACHES, false);
    else
        run_steps_until(pass, position, PASS_BOTH, pass->sites != NULL);
}

/* Returns the length of the path. */
static int64_t write_more(Pass *pass, WindowWriter *writer, int64_t instructions)
{
    const int64_t end = pass->events.instructions + instructions;
    pass->hierarchy.log = writer->log;
    while (pass->events.instructions < end && has_step(pass))
        run_step(pass, writer, PASS_BOTH, pass->sites != NULL);
    pass->hierarchy.log = NULL;
    return writer->window.path.count;
}

static DetailedWindow write_window(Pass *pass, int64_t lead_in, int64_t measured, int64_t tail)
{
    WindowWriter *writer = window_writer_new(
        lead_in + measured + tail + INT64_C(3) * MAX_BLOCK_INSTRUCTIONS, true, pass->sites != NULL);
    DetailedWindow *window = &writer->window;
    window->path.first = write_more(pass, writer, lead_in);
    const EventCounts before = pass_events(pass);
    window->path.end = write_more(pass, writer, measured);
    window->events = pass_events(pass);
    add_events(&window->events, &before, -1);
    write_more(pass, writer, tail);
    return window_writer_finish(writer);
}

bool pass_next_window(Pass *pass, DetailedWindow *window)
{
    const WindowPlace *place = pass->places && pass->windows < pass->places->len
                                   ? &g_array_index(pass->places, WindowPlace, pass->windows++)
                                   : NULL;
    if (pass->places)
        keep_warm_until(pass, place ? place->position : INT64_MAX);
    if (!has_step(pass))
        return false;
    *window = place ? write_window(pass, WINDOW_LEAD_IN, WINDOW_MEASURED, WINDOW_TAIL)
                    : write_window(pass, 0, WHOLE_WINDOW, 0);
    window->share = place ? place->share : 1;
    /* Only a recording whose tables disagree with its chunks can end within a window's lead-in. */
    if (!window->events.instructions && !pass->failure)
        pass->failure = FAILURE_UNREADABLE;
    if (pass->failure)
        window_clear(window);
    return !pass->failure;
}
