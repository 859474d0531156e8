#include "sim/warming/branch_predictor.h"

#include "sim/stretch.h"

enum {
    TARGET_WAYS = 8,
    INDIRECT_TABLES = 5,          /* one with no history, then those of 2 to 16 taken branches */
    BYTES_FOR_INDIRECT_ENTRY = 64 /* of predictor_size, for an entry in each table */
};

BranchPredictor branch_predictor_new(const Mechanisms *geometry)
{
    BranchPredictor predictor = {.is_perfect = geometry->predictor_size == UNLIMITED};
    if (geometry->btb_size != UNLIMITED)
        predictor.targets = lru_new(geometry->btb_size, TARGET_WAYS);
    if (predictor.is_perfect)
        return predictor;
    predictor.tage = tage_new(geometry->predictor_size);
    predictor.indirect_entries =
        (uint64_t)larger(geometry->predictor_size / BYTES_FOR_INDIRECT_ENTRY, 1);
    predictor.indirect = g_new0(IndirectEntry, INDIRECT_TABLES * predictor.indirect_entries);
    return predictor;
}

void branch_predictor_clear(BranchPredictor *predictor)
{
    tage_clear(&predictor->tage);
    g_free(predictor->targets.entries);
    g_free(predictor->indirect);
}

/* As with directions, the longest history that knows the branch decides, and a mistake takes an
 * entry with a longer one. An entry that has been right gets a second chance. */
static bool guess_indirect(BranchPredictor *predictor, uint64_t branch, uint64_t target)
{
    IndirectEntry *entries[INDIRECT_TABLES];
    uint16_t tags[INDIRECT_TABLES];
    int longest = -1;
    for (int t = 0; t < INDIRECT_TABLES; t++) {
        const uint64_t hash = hash_with_history(branch, t ? predictor->history.latest[t - 1] : 0);
        entries[t] = &predictor->indirect[t * predictor->indirect_entries +
                                          entry_of_hash(hash, predictor->indirect_entries)];
        tags[t] = (uint16_t)(hash >> 16);
        longest = entries[t]->tag == tags[t] ? t : longest;
    }
    if (longest >= 0) {
        IndirectEntry *provider = entries[longest];
        const bool is_right = provider->target == target;
        provider->target = provider->is_confirmed ? provider->target : target;
        provider->is_confirmed = is_right;
        if (is_right)
            return true;
    }
    for (int t = longest + 1; t < INDIRECT_TABLES; t++) {
        if (!entries[t]->is_confirmed) {
            *entries[t] = (IndirectEntry){.target = target, .tag = tags[t]};
            break;
        }
        entries[t]->is_confirmed = false;
    }
    return false;
}

static bool guess(BranchPredictor *predictor, const Branch *branch, uint64_t target)
{
    if (branch->operation == OPERATION_BRANCH)
        return tage_guess(&predictor->tage, &predictor->history, branch->address,
                          is_taken(branch, target));
    if (branch->operation == OPERATION_RETURN)
        return predictor->returns[--predictor->depth % RETURN_STACK] == target;
    if (branch->operation == OPERATION_CALL)
        predictor->returns[predictor->depth++ % RETURN_STACK] = branch->next;
    return !branch->is_indirect || guess_indirect(predictor, branch->address, target);
}

unsigned branch_predictor_follow(BranchPredictor *predictor, const Branch *branch, uint64_t target)
{
    const bool is_right = predictor->is_perfect || guess(predictor, branch, target);
    bool is_known = true;
    if (is_taken(branch, target)) {
        if (!predictor->is_perfect)
            history_add(&predictor->history, branch->address, target);
        is_known =
            !predictor->targets.entries || lru_touch_address(&predictor->targets, branch->address);
    }
    return !is_right ? GATE_MISPREDICT : is_known ? 0 : GATE_TARGET;
}
