/* Execution units: which are free, what an instruction needs, and which it gets.
 *
 * The units that a kernel can touch are the bits of one word. Each plain resource is a field of it,
 * and each group that can be reserved is one more bit. The order is the reverse of the model's, so
 * that the selectors' "highest first" is the lowest set bit. */
#ifndef MCA_SWEEP_SIM_UNITS_H
#define MCA_SWEEP_SIM_UNITS_H

#include "sim/arena.h"
#include "sim/bits.h"
#include "sim/events.h"

enum { MAX_UNITS = 64 };

typedef uint64_t UnitMask;

/* A round-robin choice among units, which passes over those that were used out of turn. */
typedef struct {
    UnitMask all;
    UnitMask round;      /* those that have not had their turn */
    UnitMask next_round; /* all but those that were used out of turn */
} Selector;

/* What a bit stands for. */
typedef struct {
    UnitMask field;     /* all units of its resource */
    UnitMask flag;      /* the field's top bit, which stands for the resource in a group */
    uint64_t groups;    /* the selectors that hear when the resource's last free unit goes */
    Selector *selector; /* among the field's units, if there are several */
    int resource;
    int number;
} Unit;

/* One entry of an instruction's resource list. */
typedef struct {
    Selector *group;  /* NULL for a plain resource or a reservation */
    const Unit *unit; /* otherwise, one of its bits */
    int64_t cycles;
    int resource;
    bool reserves;
} Claim;

/* The usual claim on a group: each member is a port, which has one unit. */
typedef struct PortClaim {
    Selector *group;
    uint64_t other_groups; /* a bit for every selector but that */
    int64_t cycles;
    struct PortClaim *next;
} PortClaim;

/* Plain resources of which an instruction holds a unit for as long, and for more than a cycle. */
typedef struct LongHold {
    UnitMask fields;
    int64_t cycles;
    struct LongHold *next;
} LongHold;

/* Tells a group's selector that one of its members has been taken. */
typedef struct Notice {
    Selector *selector;
    UnitMask member;
    struct Notice *next;
} Notice;

typedef struct {
    const Claim *all;
    int count;
    bool overlap;

    /* The same, sorted by how little work they need at issue. They are served in this order. */
    UnitMask plain; /* the lowest bit of each field that gives a unit without a choice */
    LongHold *long_holds;
    Notice *notices;
    PortClaim ports;   /* the first, which has no group if there are none */
    const Claim *open; /* the rest, or NULL */
    const Claim *open_end;
    bool open_overlap;
} Claims;

/* Instructions of one class can issue in exactly the same states of the units. */
typedef struct {
    const Instruction *example;
} UnitClass;

typedef struct {
    UnitMask key;
    uint64_t asked; /* classes */
    uint64_t issuable;
} PartialState;

typedef struct {
    UnitMask free;
    UnitMask free_next; /* also those held for this cycle alone, which skip the timing wheel */

    UnitMask all;
    UnitMask flags; /* the top bit of each field */
    Unit units[MAX_UNITS];
    UnitMask field[MAX_RESOURCES];   /* a plain resource's units, or a group's reservation */
    UnitMask members[MAX_RESOURCES]; /* the flags of a group's members */
    UnitMask hazards;                /* of resources whose buffer has size 0 */
    Selector *group_selector[MAX_RESOURCES];
    Selector selectors[MAX_RESOURCES]; /* those of groups come first */
    int group_selector_count;
    int selector_count;
    const Machine *machine;

    UnitClass *classes;
    int class_count;
    int class_words; /* in a set of classes */

    /* Remembers, for states of `free`, the set of classes that can issue. A program has too many
     * states and classes for that, so it works out only those that are asked about. */
    uint64_t *cache;
    PartialState *partial_cache;
    UnitMask unkeyed; /* of a resource in no group, all but the flag: any free unit will do */
    uint64_t cache_multiplier;
    int cache_shift;
} Units;

/* False if the kernel can touch more than MAX_UNITS. */
bool units_load(Units *units, Arena *arena, const Machine *machine, const Kernel *kernel);
/* False for the few to which a model gives more ports than even an idle core can deal out. */
bool can_ever_issue(const Machine *machine, Instruction *instruction);
int units_classify(Units *units, const Instruction *instruction);
Claims units_claims(Units *units, Arena *arena, const Instruction *instruction);
void units_make_cache(Units *units, Arena *arena);
void units_make_partial_cache(Units *units, Arena *arena);
void units_reset(Units *units);

/* The resources that keep the instruction from issuing now; 0 if it can. */
ResourceMask units_blocking(const Units *units, const Instruction *instruction);
void units_fill_cache(const Units *units, uint64_t *entry);
void units_fill_partial_cache(const Units *units, PartialState *entry, UnitMask key,
                              uint64_t wanted);

/* A mask that depends only on how many units of each resource `mask` has, and not on which. */
UnitMask units_anonymous(const Units *units, UnitMask mask);

/* The flags of the resources that have a unit in the mask: any lower bit carries into the flag. */
HOT UnitMask units_flags_of(const Units *units, UnitMask mask)
{
    const UnitMask rest = units->all ^ units->flags;
    return (((mask & rest) + rest) | mask) & units->flags;
}

HOT UnitMask units_open(const Units *units)
{
    return units_flags_of(units, units->free);
}

HOT uint64_t units_cache_place(const Units *units, UnitMask key)
{
    return key * units->cache_multiplier >> units->cache_shift;
}

HOT const uint64_t *units_issuable_classes(Units *units, int class_words)
{
    uint64_t *entry =
        units->cache + units_cache_place(units, units->free) * (uint64_t)(1 + class_words);
    if (RARELY(entry[0] != units->free))
        units_fill_cache(units, entry);
    return entry + 1;
}

/* Those of the wanted classes, among the first 64, that can issue now. */
HOT uint64_t units_issuable_among(Units *units, uint64_t wanted)
{
    const UnitMask unkeyed = units->unkeyed;
    const UnitMask key = (((units->free & unkeyed) + unkeyed) | units->free) & ~unkeyed;
    PartialState *entry = &units->partial_cache[units_cache_place(units, key)];
    if (RARELY((entry->key ^ key) | (wanted & ~entry->asked)))
        units_fill_partial_cache(units, entry, key, wanted);
    return entry->issuable & wanted;
}

/* Begins a cycle, in which these long holds end. Returns all the units that come free. */
HOT UnitMask units_release(Units *units, UnitMask released)
{
    const UnitMask was_free = units->free;
    units->free = units->free_next |= released;
    return units->free ^ was_free;
}

/* Take the first free member of the round. Failing that, start the next round, and failing that, a
 * full one. Members that were passed over leave the round. */
HOT UnitMask selector_choose(Selector *selector, UnitMask free)
{
    UnitMask round = selector->round;
    if (RARELY(!(round & free))) {
        round = selector->next_round & free ? selector->next_round : selector->all;
        selector->next_round = selector->all;
    }
    const UnitMask choice = lowest_bit(round & free);
    selector->round = round & -choice;
    return choice;
}

/* The next round begins when no member is left in this one. */
HOT void selector_go_on(Selector *selector, UnitMask left, UnitMask next_round)
{
    const UnitMask over = mask_if(!left);
    selector->round = left | (next_round & over);
    selector->next_round = next_round | (selector->all & over);
}

/* A member that is used leaves this round, and one that is used after its turn leaves the next. */
HOT void selector_notice(Selector *selector, UnitMask member)
{
    const UnitMask round = selector->round, next_round = selector->next_round;
    const bool is_late = !(round & (2 * member - 1));
    selector_go_on(selector, round & ~member, next_round & ~(member & mask_if(is_late)));
}

HOT void notice_all(Units *units, uint64_t groups, UnitMask member)
{
    FOR_EACH_BIT (group, groups)
        selector_notice(&units->selectors[group], member);
}

/* Takes a unit for the claim and returns its bit, or 0 if none is free. Which of a resource's own
 * units is taken changes no timing, so it follows the selector only if `by_turn` asks for it. */
HOT UnitMask units_take(Units *units, const Claim *claim, bool by_turn)
{
    const Unit *resource = claim->unit;
    if (claim->group) {
        const UnitMask member = selector_choose(claim->group, units_open(units));
        if (RARELY(!member))
            return 0;
        resource = &units->units[__builtin_ctzll(member)];
    }
    const UnitMask free = units->free & resource->field;
    UnitMask unit = lowest_bit(free);
    if (by_turn && resource->selector && free) {
        unit = selector_choose(resource->selector, free);
        selector_notice(resource->selector, unit);
    }
    units->free ^= unit;
    notice_all(units, free == unit ? resource->groups : 0, resource->flag);
    return unit;
}

/* The same, where a port is known to be free. */
HOT UnitMask units_take_port(Units *units, const PortClaim *claim)
{
    Selector *group = claim->group;
    const UnitMask port = selector_choose(group, units->free);
    units->free ^= port;
    selector_go_on(group, group->round ^ port, group->next_round);
    notice_all(units, units->units[__builtin_ctzll(port)].groups & claim->other_groups, port);
    return port;
}

/* Serves claims whose groups overlap, scarcest first. Writes the claims in the order served, and
 * what each got. */
void units_take_overlapping(Units *units, const Claim *claims, int count, bool by_turn,
                            const Claim **served, UnitMask *taken);

#endif
