// Counts LLVM's events as llvm-mca's views define their figures.
#ifndef MCA_SWEEP_TESTS_OBSERVER_H
#define MCA_SWEEP_TESTS_OBSERVER_H

#include <llvm/MC/MCSchedule.h>
#include <llvm/MCA/HWEventListener.h>

#include "reference.h"

class Observer : public llvm::mca::HWEventListener
{
  public:
    Observer(const llvm::MCSchedModel &model, int kernel_size, int resource_count,
             const ReferenceOptions &options, ReferenceResult &result);

    int64_t quiet_cycles() const
    {
        return totals.cycles - last_event_cycle;
    }

    void onCycleEnd() override;
    void onEvent(const llvm::mca::HWInstructionEvent &event) override;
    void onEvent(const llvm::mca::HWStallEvent &event) override;
    void onEvent(const llvm::mca::HWPressureEvent &event) override;
    void onReservedBuffers(const llvm::mca::InstRef &, llvm::ArrayRef<unsigned> buffers) override;
    void onReleasedBuffers(const llvm::mca::InstRef &, llvm::ArrayRef<unsigned> buffers) override;

  private:
    void count_dispatch(const llvm::mca::HWInstructionDispatchedEvent &event);
    void count_issue(const llvm::mca::HWInstructionIssuedEvent &event);
    void count_retirement(const llvm::mca::HWInstructionRetiredEvent &event);
    void add_to_queues(const llvm::mca::Instruction &instruction, int entries);
    void add_to_buffers(llvm::ArrayRef<unsigned> buffers, int entries);
    void record(const llvm::mca::HWInstructionEvent &event);
    void record_issue(const llvm::mca::HWInstructionIssuedEvent &event);
    ResourceMask in_model_order(uint64_t mask) const;

    ReferenceResult &result;
    Statistics &totals;
    const int kernel_size;
    const int resource_count;
    const bool full;
    const unsigned load_queue;
    const unsigned store_queue;
    std::vector<uint64_t> masks;      // LLVM's, by its resource index
    std::array<int, 64> bit_owners{}; // the resource that each bit of those stands for

    int64_t last_event_cycle = 0;
    int64_t last_dispatched = -1;
    int dispatched = 0;
    int issued = 0;
    int retired = 0;
    int64_t rob = 0;
    std::array<int64_t, MAX_REGISTER_FILES> mappings{};
    std::array<int64_t, MAX_RESOURCES> buffered{};
    std::array<bool, PRESSURE_KINDS> pressed{};
};

#endif
