#include "sim/units.h"

#include <string.h>

enum { MAX_CACHE_BITS = 12 };

static int count_bits(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

static Selector *add_selector(Units *units, UnitMask all)
{
    Selector *selector = &units->selectors[units->selector_count++];
    selector->all = all;
    return selector;
}

static bool lay_out_fields(Units *units, ResourceMask resources)
{
    int next = 0;
    for (int r = units->machine->resource_count - 1; r >= 0; r--) {
        if (!(resources & bit(r)))
            continue;
        const Resource *resource = &units->machine->resources[r];
        const int width = resource->members ? 1 : resource->units;
        if (width < 1 || next + width > MAX_UNITS)
            return false;
        const UnitMask flag = bit(next + width - 1);
        const UnitMask field = (flag | (flag - 1)) & -bit(next);
        for (int number = width - 1; number >= 0; number--)
            units->units[next++] =
                (Unit){.field = field, .flag = flag, .resource = r, .number = number};
        units->field[r] = field;
        units->all |= field;
        units->flags |= flag;
        if (units->machine->sizes[SIZE_BUFFER + r] == 0)
            units->hazards |= field;
    }
    return true;
}

static void add_selectors(Units *units, ResourceMask chosen_from)
{
    FOR_EACH_BIT (group, chosen_from) {
        FOR_EACH_BIT (flag, units->members[group])
            FOR_EACH_BIT (unit, units->units[flag].field)
                units->units[unit].groups |= bit(units->selector_count);
        units->group_selector[group] = add_selector(units, units->members[group]);
    }
    units->group_selector_count = units->selector_count;
    FOR_EACH_BIT (flag, units->flags) {
        const UnitMask field = units->units[flag].field;
        if (field == bit(flag))
            continue;
        Selector *selector = add_selector(units, field);
        FOR_EACH_BIT (unit, field)
            units->units[unit].selector = selector;
    }
}

static bool lay_out(Units *units, const Machine *machine, const Kernel *kernel)
{
    memset(units, 0, sizeof *units);
    units->machine = machine;
    ResourceMask with_bits = 0;
    ResourceMask chosen_from = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        for (int u = 0; u < instruction->use_count; u++) {
            const ResourceUse *use = &instruction->uses[u];
            const ResourceMask members = machine->resources[use->resource].members;
            const bool chooses = members && !use->reserved;
            with_bits |= chooses ? members : bit(use->resource);
            chosen_from |= chooses ? bit(use->resource) : 0;
        }
    }
    if (!lay_out_fields(units, with_bits))
        return false;
    FOR_EACH_BIT (group, chosen_from)
        FOR_EACH_BIT (member, machine->resources[group].members)
            units->members[group] |= units->field[member] & units->flags;
    add_selectors(units, chosen_from);
    return true;
}

bool units_load(Units *units, Arena *arena, const Machine *machine, const Kernel *kernel)
{
    const bool fits = lay_out(units, machine, kernel);
    units->classes = ARENA_ARRAY(arena, UnitClass, kernel->count);
    return fits;
}

bool can_ever_issue(const Machine *machine, Instruction *instruction)
{
    Units idle;
    if (!lay_out(&idle, machine, &(Kernel){.instructions = instruction, .count = 1}))
        return false;
    units_reset(&idle);
    return !units_blocking(&idle, instruction);
}

static bool need_the_same(const Instruction *a, const Instruction *b)
{
    if (a->use_count != b->use_count || a->groups != b->groups ||
        a->overlapping_groups != b->overlapping_groups)
        return false;
    for (int u = 0; u < a->use_count; u++)
        if (a->uses[u].resource != b->uses[u].resource || a->uses[u].units != b->uses[u].units ||
            a->uses[u].reserved != b->uses[u].reserved)
            return false;
    return true;
}

int units_classify(Units *units, const Instruction *instruction)
{
    for (int c = 0; c < units->class_count; c++)
        if (need_the_same(units->classes[c].example, instruction))
            return c;
    units->classes[units->class_count].example = instruction;
    return units->class_count++;
}

static Claim make_claim(const Units *units, const ResourceUse *use)
{
    Selector *group = use->reserved ? NULL : units->group_selector[use->resource];
    return (Claim){.group = group,
                   .unit =
                       group ? NULL : &units->units[__builtin_ctzll(units->field[use->resource])],
                   .cycles = use->cycles,
                   .resource = use->resource,
                   .reserves = use->reserved};
}

static void add_long_hold(Claims *claims, Arena *arena, const Claim *claim)
{
    LongHold **hold = &claims->long_holds;
    while (*hold && (*hold)->cycles != claim->cycles)
        hold = &(*hold)->next;
    if (!*hold)
        *hold = ARENA_ARRAY(arena, LongHold, 1);
    (*hold)->fields |= claim->unit->field;
    (*hold)->cycles = claim->cycles;
}

/* A claim on a plain resource is worked out in advance. It stays open if the groups hear of it only
 * when its last unit goes, or if an earlier open claim also changes a selector, since selectors
 * must hear of claims in the order of the list. */
static void split_claims(Units *units, Arena *arena, Claims *claims)
{
    Claim *open = ARENA_RAW_ARRAY(arena, Claim, claims->count);
    Notice **notice = &claims->notices;
    claims->open = open;
    int groups = 0;
    for (const Claim *claim = claims->all; claim < claims->all + claims->count; claim++) {
        const Unit *unit = claim->unit;
        if (claim->group || (unit->groups && (unit->selector || open != claims->open))) {
            *open++ = *claim;
            groups += claim->group != NULL;
            continue;
        }
        claims->plain |= lowest_bit(unit->field);
        if (claim->cycles != 1)
            add_long_hold(claims, arena, claim);
        FOR_EACH_BIT (group, unit->groups) {
            *notice = ARENA_ARRAY(arena, Notice, 1);
            **notice = (Notice){.selector = &units->selectors[group], .member = unit->flag};
            notice = &(*notice)->next;
        }
    }
    claims->open_end = open;
    claims->open_overlap = claims->overlap && groups > 0 && !(groups == 1 && open[-1].group);
}

static bool is_among_ports(const Units *units, const Claim *claim)
{
    bool are_ports = claim->group != NULL;
    FOR_EACH_BIT (flag, are_ports ? claim->group->all : 0)
        are_ports &= !units->units[flag].selector;
    return are_ports;
}

/* Only those at the head of the open claims become port claims, which keeps the list's order. */
static void find_port_claims(const Units *units, Arena *arena, Claims *claims)
{
    PortClaim *last = &claims->ports;
    while (!claims->open_overlap && claims->open != claims->open_end &&
           is_among_ports(units, claims->open)) {
        const Claim *claim = claims->open++;
        if (last->group) {
            last->next = ARENA_ARRAY(arena, PortClaim, 1);
            last = last->next;
        }
        *last = (PortClaim){.group = claim->group,
                            .other_groups = ~bit(claim->group - units->selectors),
                            .cycles = claim->cycles};
    }
    if (claims->open == claims->open_end)
        claims->open = NULL;
}

Claims units_claims(Units *units, Arena *arena, const Instruction *instruction)
{
    Claim *all = ARENA_RAW_ARRAY(arena, Claim, instruction->use_count);
    for (int u = 0; u < instruction->use_count; u++)
        all[u] = make_claim(units, &instruction->uses[u]);
    Claims claims = {
        .all = all, .count = instruction->use_count, .overlap = instruction->overlapping_groups};
    split_claims(units, arena, &claims);
    find_port_claims(units, arena, &claims);
    return claims;
}

void units_make_cache(Units *units, Arena *arena)
{
    const int bits = (int)larger(count_bits(units->all), 1);
    const int cache_bits = (int)smaller(bits, MAX_CACHE_BITS);
    units->class_words = (units->class_count + 63) / 64;
    units->cache_shift = 64 - cache_bits;
    units->cache_multiplier = bits == cache_bits ? bit(units->cache_shift) : GOLDEN_RATIO;
    units->cache = ARENA_ARRAY(arena, uint64_t, bit(cache_bits) * (1 + units->class_words));
    /* A zeroed entry would pass for that of the state 0, so that state's entry gets another key. */
    units->cache[0] = 1;
}

void units_make_partial_cache(Units *units, Arena *arena)
{
    FOR_EACH_BIT (unit, units->all & ~units->flags)
        units->unkeyed |= units->units[unit].groups ? 0 : bit(unit);
    units->partial_cache = ARENA_ARRAY(arena, PartialState, bit(64 - units->cache_shift));
}

void units_reset(Units *units)
{
    units->free = units->free_next = units->all;
    for (int s = 0; s < units->selector_count; s++)
        units->selectors[s].round = units->selectors[s].next_round = units->selectors[s].all;
}

static ResourceMask resources_of(const Units *units, UnitMask mask)
{
    ResourceMask resources = 0;
    FOR_EACH_BIT (unit, mask)
        resources |= bit(units->units[unit].resource);
    return resources;
}

/* A plain resource needs a free unit. A group must not be reserved, and needs as many free members
 * as its entry says, although it will occupy only one. */
static ResourceMask short_resources(const Units *units, const Instruction *instruction)
{
    const UnitMask open = units_open(units);
    ResourceMask blocking = 0;
    for (int u = 0; u < instruction->use_count; u++) {
        const ResourceUse *use = &instruction->uses[u];
        const UnitMask field = units->field[use->resource];
        const ResourceMask members = units->machine->resources[use->resource].members;
        if (!members) {
            blocking |= units->free & field ? 0 : bit(use->resource);
            continue;
        }
        const bool reserved = field & ~units->free & ~units->hazards;
        const UnitMask free = open & units->members[use->resource];
        if (reserved ||
            (!use->reserved && (use->units == 1 ? !free : count_bits(free) < use->units)))
            blocking |= members;
    }
    return blocking;
}

/* Where groups overlap, deal one unit to each plain resource, and then to each group a unit of its
 * first member that has any left. */
static ResourceMask dry_run(const Units *units, const Instruction *instruction)
{
    UnitMask left = units->free;
    for (int u = 0; u < instruction->use_count; u++)
        if (!units->machine->resources[instruction->uses[u].resource].members)
            left ^= lowest_bit(left & units->field[instruction->uses[u].resource]);

    ResourceMask blocking = 0;
    for (int u = 0; u < instruction->use_count; u++) {
        const UnitMask members = units->members[instruction->uses[u].resource];
        if (!members || instruction->uses[u].reserved)
            continue;
        const UnitMask member = lowest_bit(units_flags_of(units, left) & members);
        if (member)
            left ^= lowest_bit(left & units->units[__builtin_ctzll(member)].field);
        else
            blocking |= resources_of(units, units_open(units) & members);
    }
    return blocking;
}

ResourceMask units_blocking(const Units *units, const Instruction *instruction)
{
    ResourceMask blocking = short_resources(units, instruction);
    if (blocking)
        return blocking;
    FOR_EACH_BIT (group, instruction->groups)
        blocking |= units->field[group] & ~units->free ? bit(group) : 0;
    return blocking || !instruction->overlapping_groups ? blocking : dry_run(units, instruction);
}

void units_fill_cache(const Units *units, uint64_t *entry)
{
    entry[0] = units->free;
    memset(entry + 1, 0, sizeof *entry * (size_t)units->class_words);
    for (int c = 0; c < units->class_count; c++)
        if (!units_blocking(units, units->classes[c].example))
            entry[1 + c / 64] |= bit(c % 64);
}

void units_fill_partial_cache(const Units *units, PartialState *entry, UnitMask key,
                              uint64_t wanted)
{
    if (entry->key != key)
        *entry = (PartialState){.key = key};
    FOR_EACH_BIT (c, wanted & ~entry->asked)
        if (!units_blocking(units, units->classes[c].example))
            entry->issuable |= bit(c);
    entry->asked |= wanted;
}

UnitMask units_anonymous(const Units *units, UnitMask mask)
{
    for (int s = units->group_selector_count; s < units->selector_count; s++) {
        const UnitMask field = units->selectors[s].all;
        if (mask & field)
            mask = (mask & ~field) | lowest_bit(field) * (uint64_t)count_bits(mask & field);
    }
    return mask;
}

static int free_members(const Units *units, const Claim *claim)
{
    return claim->group ? count_bits(units_open(units) & claim->group->all) : 0;
}

static void sort_scarcest_first(const Units *units, const Claim **claims, int count)
{
    int keys[MAX_RESOURCES];
    for (int i = 0; i < count; i++) {
        const Claim *claim = claims[i];
        const int key = free_members(units, claim) * MAX_RESOURCES + claim->resource;
        int place = i;
        for (; place > 0 && keys[place - 1] > key; place--) {
            keys[place] = keys[place - 1];
            claims[place] = claims[place - 1];
        }
        keys[place] = key;
        claims[place] = claim;
    }
}

/* The first pass, in list order, puts off every group that has a choice. Each later one sorts
 * those left, and serves the first and any that has no choice left when its turn comes. */
void units_take_overlapping(Units *units, const Claim *claims, int count, bool by_turn,
                            const Claim **served, UnitMask *taken)
{
    const Claim *waiting[MAX_RESOURCES];
    for (int i = 0; i < count; i++)
        waiting[i] = &claims[i];
    for (bool first_pass = true; count > 0; first_pass = false) {
        if (!first_pass && count > 1)
            sort_scarcest_first(units, waiting, count);
        int put_off = 0;
        for (int i = 0; i < count; i++) {
            const Claim *claim = waiting[i];
            const UnitMask choices = claim->group ? units_open(units) & claim->group->all : 0;
            if ((first_pass || i > 0) && choices != lowest_bit(choices)) {
                waiting[put_off++] = claim;
            } else {
                *served++ = claim;
                *taken++ = units_take(units, claim, by_turn);
            }
        }
        count = put_off;
    }
}
