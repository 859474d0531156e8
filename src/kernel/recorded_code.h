/* Lowers the machine code of a recording. Instructions that differ only in constants that no timing
 * depends on become one, which leaves a large program a few thousand. */
#ifndef MCA_SWEEP_KERNEL_RECORDED_CODE_H
#define MCA_SWEEP_KERNEL_RECORDED_CODE_H

#include "llvm/bridge.h"

/* One instruction's bytes, and what it was seen to do. */
typedef struct {
    const uint8_t *bytes;
    uint8_t length;
    bool loads;
    bool stores;
    int lowered; /* is set to its index in the kernel */
} RecordedCode;

/* An instruction's own bytes, or those of a no-op for ENDBR64. That begins most functions on many
 * systems, and costs a core nothing, but the models give it a placeholder of 100 cycles. */
const uint8_t *bytes_to_time(const Target *target, const uint8_t *bytes, size_t length);

/* The kernel is unnamed, and its instructions are in no useful order. What does not decode, or is
 * not in the model, gets a stand-in. */
Kernel *lower_recorded_code(Target *target, const char *path, RecordedCode *codes, int count,
                            GError **error);

#endif
