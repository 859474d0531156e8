// The caches of docs/memory.md: what they hold, and when the lines that they lack arrive.
#ifndef MCA_SWEEP_TESTS_PLAIN_CACHES_H
#define MCA_SWEEP_TESTS_PLAIN_CACHES_H

#include <array>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

extern "C" {
#include "sim/stretch.h"
}

namespace plain
{

// Sets of keys, each with the most recently used first.
class LruTable
{
  public:
    struct Entry {
        uint64_t key;
        bool is_dirty = false;
        bool is_prefetched = false;
    };

    struct Lookup {
        bool hits;
        Entry *entry;
        std::optional<Entry> victim{};
    };

    LruTable(int64_t capacity, int64_t most_ways);

    // A key that is missing is put in.
    Lookup use(uint64_t key);

  private:
    size_t ways;
    uint64_t set_count;
    std::map<uint64_t, std::list<Entry>> sets;
};

struct Request {
    uint64_t line;
    int64_t place;            // of the instruction that caused it
    std::vector<int> lacking; // the levels without the line, from the top
    int source = LEVEL_MEMORY;
    std::vector<int> write_backs{};      // the level that each goes to
    Request *filling_source = nullptr;   // which may still be on its way there
    std::vector<Request *> companions{}; // prefetches that set out with it
    std::optional<int64_t> arrival{};
};

struct Need {
    AccessKind kind;
    Request *request;
};

// Takes accesses in program order.
class Caches
{
  public:
    explicit Caches(const Mechanisms &on);

    // Returns the requests that the instruction at this place has to send or to wait for.
    std::vector<Need> access(int64_t at, AccessKind kind, uint64_t address, int bytes);

    // From here on, every line that has been asked for is there.
    void settle();

    std::array<int64_t, CACHE_LEVELS> accesses{}, misses{};

  private:
    struct Stream {
        uint64_t line = 0;
        int64_t move = 0;
        int64_t lead = 0;
    };

    LruTable::Lookup use(int level, uint64_t line);
    void write_back(int level, const std::optional<LruTable::Entry> &victim, Request &request);
    Request *latest_request(uint64_t line, int level);
    Request &fetch(int level, uint64_t line, const LruTable::Lookup &miss, bool stores);
    std::vector<uint64_t> lines_ahead_of(uint64_t line);
    void prefetch_after(uint64_t line);
    void access_line(AccessKind kind, uint64_t line);

    const Mechanisms &on;
    std::map<int, LruTable> tables; // of the levels that are there and can miss
    LruTable::Entry nowhere{};      // stands for a line in any other level
    std::list<Stream> streams;
    std::deque<Request> requests;

    // Of the access in hand.
    int64_t place = 0;
    std::vector<Need> needs;
    std::set<int> reached, missed;
};

// Takes requests in the order of time.
class Traffic
{
  public:
    explicit Traffic(const Mechanisms &on) : on(on) {}

    // Sends those of one kind that have not set out. Returns when the last is there, or 0.
    int64_t send(const std::vector<Need> &needs, AccessKind kind, int64_t now);

    int64_t last_arrival = 0;

  private:
    int64_t take_turn(int level, int64_t cycle);
    int64_t send(Request &request, int64_t now);

    const Mechanisms &on;
    std::map<int, std::multiset<int64_t>> held_until; // the miss registers, by level
    std::map<int, int64_t> next_byte;                 // that a level has time for, since cycle 0
};

} // namespace plain

#endif
