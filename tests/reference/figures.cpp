#include "figures.h"

#include <llvm/Support/FormatVariadic.h>

std::vector<Figure> figures_of(const Statistics &statistics, const RunOptions &options,
                               const Applied &applied)
{
    std::vector<Figure> figures;
    auto add = [&](const char *name, const auto *values, int count) {
        for (int i = 0; i < count; i++)
            figures.push_back({name, i, double(values[i])});
    };
#define SCALAR(field) add(#field, &statistics.field, 1)
#define ARRAY(field, count) add(#field, statistics.field, count)
    int files = applied.machine.file_count;
    int resources = applied.machine.resource_count;
    SCALAR(iterations);
    SCALAR(cycles);
    SCALAR(instructions);
    SCALAR(uops);
    ARRAY(stalls, STALL_KINDS);
    if (options.level >= LEVEL_EVENTS) {
        ARRAY(dispatch_histogram, options.histogram_bins);
        ARRAY(issue_histogram, options.histogram_bins);
        ARRAY(retire_histogram, options.histogram_bins);
        ARRAY(mappings_created, files);
        ARRAY(mappings_peak, files);
        ARRAY(buffer_occupancy, resources);
        ARRAY(buffer_peak, resources);
        SCALAR(rob_occupancy);
        SCALAR(rob_peak);
        ARRAY(resource_cycles, resources);
    }
    if (options.level == LEVEL_FULL) {
        ARRAY(pressure_cycles, PRESSURE_KINDS);
        ARRAY(resource_pressure_cycles, resources);
        ARRAY(instruction_wait, applied.kernel->count * WAIT_KINDS);
        ARRAY(instruction_resource_cycles, applied.kernel->count * resources);
    }
    if (options.top_down) {
        SCALAR(slots);
        ARRAY(top_down, SLOT_USES);
        ARRAY(front_end_slots, FRONT_END_LIMITS);
        ARRAY(fetch_slots, 2);
        SCALAR(load_queue_occupancy);
        SCALAR(store_queue_occupancy);
        SCALAR(load_queue_peak);
        SCALAR(store_queue_peak);
    }
    return figures;
}

std::string compare_figures(const std::vector<Figure> &ours, const std::vector<Figure> &theirs)
{
    for (size_t i = 0; i < ours.size(); i++)
        if (ours[i].value != theirs[i].value)
            return llvm::formatv("{0}[{1}] is {2:f0}, the reference has {3:f0}", ours[i].name,
                                 ours[i].index, ours[i].value, theirs[i].value);
    return "";
}

std::string compare_statistics(const Statistics &ours, const Statistics &theirs,
                               const RunOptions &options, const Applied &applied)
{
    if (ours.status != theirs.status)
        return llvm::formatv("status is {0}, the reference has {1}", int(ours.status),
                             int(theirs.status));
    if (ours.status != STATUS_GOOD)
        return "";
    return compare_figures(figures_of(ours, options, applied),
                           figures_of(theirs, options, applied));
}

std::array<int32_t, SIZE_COUNT> covered_sizes(const Outcome &outcome, const Machine &machine,
                                              Random &random)
{
    std::array<int32_t, SIZE_COUNT> sizes{};
    for (int i = 0; i < SIZE_COUNT; i++) {
        int32_t size = sizes[i] = machine.sizes[i];
        int least = i >= SIZE_BUFFER ? 2 : 1;
        bool keeps_its_kind =
            size >= least && ((i < SIZE_BUFFER && i != SIZE_SCHEDULER) || size != UNLIMITED);
        if (keeps_its_kind && outcome.needs[i] <= std::min<int32_t>(size, MAX_SIZE))
            sizes[i] = std::max(least, outcome.needs[i]) + random.pick<int>({0, 0, 1, 50});
    }
    return sizes;
}
