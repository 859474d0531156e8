// Seeded random recordings, and machines with caches and predictors to run them on.
#ifndef MCA_SWEEP_TESTS_RECORDINGS_H
#define MCA_SWEEP_TESTS_RECORDINGS_H

#include <map>

#include "cases.h"

// An instruction of a pool, as machine code.
struct Piece {
    std::vector<uint8_t> bytes;
    Operation operation = OPERATION_OTHER;
    bool loads = false;
    bool stores = false;
    bool is_indirect = false;
    bool is_alike_in_loops = false; // docs/memory.md has no rule for it that loops lack
};

class RecordingPool
{
  public:
    explicit RecordingPool(Target *target);
    RecordingPool(const RecordingPool &) = delete;
    ~RecordingPool();

    // These write to one file, so a case lasts until the next is made.
    Case random_program(Random &random, int instructions) const;

    // A loop and its recording, with the same settings, none of which is a mechanism.
    std::pair<Case, Case> random_loop(Random &random) const;

  private:
    Target *target;
    std::string path;
    std::vector<Piece> straight;
    std::vector<Piece> for_mechanisms;
    std::map<Operation, std::vector<Piece>> branches;
};

// Runs all of the recording on the stock machine.
Case recorded_case(Target *target, const std::string &path);

// Replaces the case's settings.
void draw_machine_with_caches(Case &test, Random &random);

#endif
