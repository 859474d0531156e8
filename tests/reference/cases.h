// Seeded random kernels and machines.
#ifndef MCA_SWEEP_TESTS_CASES_H
#define MCA_SWEEP_TESTS_CASES_H

#include <memory>
#include <random>
#include <string>

#include "reference.h"

// The standard's distributions differ between libraries; these draws do not.
class Random
{
  public:
    explicit Random(uint64_t seed) : engine(seed) {}

    int between(int least, int most)
    {
        return least + int(engine() % uint64_t(most - least + 1));
    }

    bool chance(int percent)
    {
        return between(0, 99) < percent;
    }

    template <typename T> T pick(const std::vector<T> &choices)
    {
        return choices[engine() % choices.size()];
    }

  private:
    std::mt19937_64 engine;
};

template <typename T, void (*release)(T *)> struct Releaser {
    void operator()(T *object) const
    {
        release(object);
    }
};
using OwnedListing = std::unique_ptr<Listing, Releaser<Listing, listing_free>>;
using OwnedKernel = std::unique_ptr<Kernel, Releaser<Kernel, kernel_free>>;

struct Case {
    Code code;
    OwnedKernel kernel; // null if no instruction could be lowered
    std::vector<Setting> settings;
    int iterations = 100;
    int histogram_bins = 16;
};

// Instructions to draw from: the lines of pools/ARCHITECTURE.txt, and others decoded from noise.
// For cases with mechanisms, the lines of pools/ARCHITECTURE-mechanisms.txt are added.
class Pool
{
  public:
    Pool(Target *target, bool with_mechanisms);
    Case random_case(Random &random) const;

  private:
    void add_what_mechanisms_act_on(std::vector<int> &indices, Random &random) const;

    Target *target;
    bool with_mechanisms;
    OwnedListing listing;
    std::vector<int> written;
    std::vector<int> decoded;
    std::vector<int> for_mechanisms;
};

// The assembly of pools/ARCHITECTURE followed by the suffix.
std::string read_pool(const Target &target, const char *suffix, Random &random);

// The statements at these indices as a kernel, on the stock machine.
Case make_case(Target *target, const Listing *listing, const std::vector<int> &indices);

std::vector<Setting> random_settings(const Machine &machine, const Kernel &kernel,
                                     bool with_mechanisms, Random &random);

// Perhaps portable sizes, and perhaps other ports.
void add_random_edits(Case &test, bool with_mechanisms, Random &random);

// Ends the program if there is an error: a test cannot go on without its inputs.
void require_success(const GError *error);

#endif
