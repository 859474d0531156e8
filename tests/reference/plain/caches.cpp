#include "caches.h"

#include <algorithm>

namespace plain
{
namespace
{

constexpr int STREAMS = 32;
constexpr int64_t LONGEST_MOVE = 16;
constexpr int64_t SHORT_MOVE = 2;
constexpr size_t LINES_FOR_A_MISS = 4;

// After so many more of either, a line counts as there.
constexpr size_t REQUESTS_TO_ARRIVE = 1024;
constexpr int64_t INSTRUCTIONS_TO_ARRIVE = 2048;

int below(const Mechanisms &on, int level)
{
    for (int lower : {CACHE_L2, CACHE_L3})
        if (lower > level && on.caches[lower].size)
            return lower;
    return LEVEL_MEMORY;
}

} // namespace

LruTable::LruTable(int64_t capacity, int64_t most_ways)
    : ways(std::clamp<int64_t>(capacity, 1, most_ways)),
      set_count(std::max<uint64_t>(capacity / ways, 1))
{
}

LruTable::Lookup LruTable::use(uint64_t key)
{
    std::list<Entry> &set = sets[key % set_count];
    auto found = std::find_if(set.begin(), set.end(), [&](Entry &old) { return old.key == key; });
    if (found != set.end()) {
        set.splice(set.begin(), set, found);
        return {true, &set.front()};
    }
    set.push_front({key});
    Lookup miss{false, &set.front()};
    if (set.size() > ways) {
        miss.victim = set.back();
        set.pop_back();
    }
    return miss;
}

Caches::Caches(const Mechanisms &on) : on(on), streams(STREAMS)
{
    for (int level = 0; level < CACHE_LEVELS; level++)
        if (const Cache &cache = on.caches[level]; cache.size && cache.size != UNLIMITED)
            tables.emplace(level, LruTable(cache.size / on.line_size, cache.ways));
}

void Caches::settle()
{
    requests.clear();
    accesses = misses = {};
}

LruTable::Lookup Caches::use(int level, uint64_t line)
{
    if (tables.count(level))
        return tables.at(level).use(line);
    nowhere = {};
    return {level == LEVEL_MEMORY || on.caches[level].size == UNLIMITED, &nowhere};
}

void Caches::write_back(int level, const std::optional<LruTable::Entry> &victim, Request &request)
{
    if (!victim || !victim->is_dirty)
        return;
    int lower = below(on, level);
    request.write_backs.push_back(lower);
    LruTable::Lookup lookup = use(lower, victim->key);
    lookup.entry->is_dirty = true;
    write_back(lower, lookup.victim, request);
}

Request *Caches::latest_request(uint64_t line, int level)
{
    for (size_t age = 0; age < std::min(requests.size(), REQUESTS_TO_ARRIVE); age++) {
        Request &request = requests[requests.size() - 1 - age];
        if (request.line == line &&
            std::count(request.lacking.begin(), request.lacking.end(), level))
            return &request;
    }
    return nullptr;
}

// Without a first level, a store dirties the next.
Request &Caches::fetch(int level, uint64_t line, const LruTable::Lookup &miss, bool stores)
{
    Request request{line, place, {level}};
    for (request.source = below(on, level);; request.source = below(on, request.source)) {
        LruTable::Lookup lookup = use(request.source, line);
        lookup.entry->is_dirty |= stores && !tables.count(level) && request.lacking.size() == 1;
        if (lookup.hits)
            break;
        request.lacking.push_back(request.source);
        write_back(request.source, lookup.victim, request);
    }
    write_back(level, miss.victim, request);
    request.filling_source = latest_request(line, request.source);
    return requests.emplace_back(request);
}

std::vector<uint64_t> Caches::lines_ahead_of(uint64_t line)
{
    auto near = std::find_if(streams.begin(), streams.end(), [&](const Stream &stream) {
        return std::abs(int64_t(line - stream.line)) <= LONGEST_MOVE;
    });
    if (near == streams.end()) {
        streams.pop_back();
        streams.push_front({line});
        return {};
    }
    streams.splice(streams.begin(), streams, near);
    const Stream old = *near;
    const auto move = int64_t(line - old.line);
    if (move == 0)
        return {};
    *near = {line, move};
    bool creeps = std::max(std::abs(move), std::abs(old.move)) <= SHORT_MOVE && move * old.move > 0;
    if (!creeps && move != old.move)
        return {};
    int64_t stride = creeps ? move / std::abs(move) : move;
    int64_t steps = std::max<int64_t>((old.lead - move) / stride, 0);
    std::vector<uint64_t> lines;
    while (steps < on.prefetch_distance && lines.size() < LINES_FOR_A_MISS)
        lines.push_back(line + ++steps * stride);
    near->lead = steps * stride;
    return lines;
}

void Caches::prefetch_after(uint64_t line)
{
    bool into_first = on.caches[CACHE_L1D].size && !on.caches[CACHE_L2].size;
    int level = into_first ? CACHE_L1D : below(on, CACHE_L1D);
    Request *first = nullptr;
    for (uint64_t ahead : lines_ahead_of(line)) {
        LruTable::Lookup lookup = use(level, ahead);
        if (lookup.hits)
            continue;
        lookup.entry->is_prefetched = into_first;
        Request *request = &fetch(level, ahead, lookup, false);
        if (first)
            first->companions.push_back(request);
        else
            needs.push_back({ACCESS_PREFETCH, first = request});
    }
}

void Caches::access_line(AccessKind kind, uint64_t line)
{
    int top = kind == ACCESS_FETCH ? CACHE_L1I : CACHE_L1D;
    LruTable::Lookup lookup = use(top, line);
    bool trains = top == CACHE_L1D && (!lookup.hits || lookup.entry->is_prefetched);
    lookup.entry->is_dirty |= kind == ACCESS_STORE;
    lookup.entry->is_prefetched = false;
    reached.insert(top);
    if (!lookup.hits) {
        Request &request = fetch(top, line, lookup, kind == ACCESS_STORE);
        needs.push_back({kind, &request});
        missed.insert(request.lacking.begin(), request.lacking.end());
        reached.insert(request.lacking.begin(), request.lacking.end());
        reached.insert(request.source);
    } else if (kind == ACCESS_LOAD || kind == ACCESS_STORE) {
        Request *request = latest_request(line, top);
        if (request && place - request->place < INSTRUCTIONS_TO_ARRIVE)
            needs.push_back({kind, request});
    }
    if (trains)
        prefetch_after(line);
}

std::vector<Need> Caches::access(int64_t at, AccessKind kind, uint64_t address, int bytes)
{
    place = at;
    needs = {};
    reached = missed = {};
    for (uint64_t line = address / on.line_size; line * on.line_size < address + bytes; line++)
        access_line(kind, line);
    for (int level = 0; level < CACHE_LEVELS && kind != ACCESS_PREFETCH; level++) {
        accesses[level] += on.caches[level].size && reached.count(level);
        misses[level] += on.caches[level].size && missed.count(level);
    }
    return needs;
}

// Returns the cycle in which the level begins on the line.
int64_t Traffic::take_turn(int level, int64_t cycle)
{
    int64_t bandwidth = level == CACHE_L2   ? on.l2_bandwidth
                        : level == CACHE_L3 ? on.l3_bandwidth
                                            : on.memory_bandwidth;
    if (bandwidth == UNLIMITED)
        return cycle;
    while (next_byte[level] >= (cycle + 1) * bandwidth)
        cycle++;
    next_byte[level] = std::max(next_byte[level], cycle * bandwidth) + on.line_size;
    return cycle;
}

int64_t Traffic::send(Request &request, int64_t now)
{
    if (request.arrival)
        return *request.arrival;
    int64_t filled = request.filling_source ? send(*request.filling_source, now) : 0;
    int64_t cycle = now;
    for (int level : request.lacking) {
        std::multiset<int64_t> &held = held_until[level];
        if (on.caches[level].size && int64_t(held.size()) == on.caches[level].mshrs) {
            cycle = std::max(cycle, *held.begin());
            held.erase(held.begin());
        }
        cycle = take_turn(below(on, level), cycle);
    }
    cycle += request.source == LEVEL_MEMORY ? on.memory_latency : on.caches[request.source].latency;
    const int64_t arrival = request.arrival.emplace(std::max(cycle, filled));
    last_arrival = std::max(last_arrival, arrival);
    for (int level : request.lacking)
        held_until[level].insert(arrival);
    for (int level : request.write_backs)
        take_turn(level, now);
    for (Request *companion : request.companions)
        send(*companion, now);
    return arrival;
}

int64_t Traffic::send(const std::vector<Need> &needs, AccessKind kind, int64_t now)
{
    int64_t last = 0;
    for (const Need &need : needs)
        if (need.kind == kind)
            last = std::max(last, send(*need.request, now));
    return last;
}

} // namespace plain
