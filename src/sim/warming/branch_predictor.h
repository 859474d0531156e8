/* Guesses where each branch leads: its direction, and a target from the target buffer, the return
 * stack or the tables of indirect branches. */
#ifndef MCA_SWEEP_SIM_WARMING_BRANCH_PREDICTOR_H
#define MCA_SWEEP_SIM_WARMING_BRANCH_PREDICTOR_H

#include "model/kernel.h"
#include "sim/warming/lru.h"
#include "sim/warming/tage.h"

enum { RETURN_STACK = 32 };

typedef struct {
    uint64_t target;
    uint16_t tag;
    bool is_confirmed;
} IndirectEntry;

typedef struct {
    bool is_perfect;
    History history;
    Tage tage;
    Lru targets; /* without entries if there is no limit */
    IndirectEntry *indirect;
    uint64_t indirect_entries; /* in each table */
    uint64_t returns[RETURN_STACK];
    unsigned depth;
} BranchPredictor;

typedef struct {
    uint64_t address;
    uint64_t next; /* of the instruction after it */
    Operation operation;
    bool is_indirect;
} Branch;

BranchPredictor branch_predictor_new(const Mechanisms *geometry);
void branch_predictor_clear(BranchPredictor *predictor);

static inline bool is_branch(Operation operation)
{
    return operation == OPERATION_BRANCH || operation == OPERATION_JUMP ||
           operation == OPERATION_CALL || operation == OPERATION_RETURN;
}

static inline bool is_taken(const Branch *branch, uint64_t target)
{
    return branch->operation != OPERATION_BRANCH || target != branch->next;
}

/* Predicts, then learns that the branch led to `target`. Returns GATE_MISPREDICT, GATE_TARGET or 0.
 */
unsigned branch_predictor_follow(BranchPredictor *predictor, const Branch *branch, uint64_t target);

#endif
