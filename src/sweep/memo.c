/* A box's shape is the set of columns in which it is open upwards. Two runs of one shape that agree
 * in the other columns are the same run, so a hash of those columns finds the only candidate of
 * each shape, and a kernel has few shapes. */
#include "sweep/memo.h"

#include <math.h>
#include <string.h>

enum {
    OPEN_COLUMNS = 64, /* a bit each; later columns must match exactly */
    MAX_SHAPES = 128,
    FIRST_SLOTS = 256,

    /* Scattered points may share nothing. After a trial with few hits the memo rests. */
    TRIAL_LOOKUPS = 1024,
    ENOUGH_HITS = 16,
    REST_LOOKUPS = 16 * TRIAL_LOOKUPS
};

typedef struct {
    int32_t low;
    uint32_t extent; /* of the values above `low` */
} Interval;

typedef struct Box {
    const void *row;
    struct Box *successor; /* the box that was used after this one, last time */
    Interval intervals[];
} Box;

typedef struct {
    uint64_t hash;
    Box *box;
} Slot;

struct Memo {
    const Study *study;
    GPtrArray *boxes;
    Slot *slots;
    size_t slot_mask;
    uint64_t shapes[MAX_SHAPES]; /* the latest to be of use first */
    int shape_count;
    Box *last;
    int lookups, hits, resting;
};

Memo *memo_new(const Study *study)
{
    Memo *memo = g_new0(Memo, 1);
    memo->study = study;
    memo_clear(memo);
    return memo;
}

void memo_free(Memo *memo)
{
    g_ptr_array_unref(memo->boxes);
    g_free(memo->slots);
    g_free(memo);
}

void memo_clear(Memo *memo)
{
    g_clear_pointer(&memo->boxes, g_ptr_array_unref);
    g_free(memo->slots);
    *memo = (Memo){.study = memo->study,
                   .boxes = g_ptr_array_new_with_free_func(g_free),
                   .slots = g_new0(Slot, FIRST_SLOTS),
                   .slot_mask = FIRST_SLOTS - 1};
}

static size_t box_bytes(const Memo *memo)
{
    return sizeof(Box) + memo->study->column_count * sizeof(Interval);
}

size_t memo_bytes(const Memo *memo)
{
    enum { OVERHEAD = 32 }; /* of an allocation and its place in the list */
    return memo->boxes->len * (box_bytes(memo) + OVERHEAD) + (memo->slot_mask + 1) * sizeof(Slot);
}

static int32_t key_of(double value)
{
    if (value < UNLIMITED)
        return (int32_t)value;
    return isnan(value) ? INT32_MIN : UNLIMITED;
}

static bool box_holds(const Box *box, const int32_t *keys, int count)
{
    bool outside = false;
    for (int i = 0; i < count; i++)
        outside |= (uint32_t)keys[i] - (uint32_t)box->intervals[i].low > box->intervals[i].extent;
    return !outside;
}

static uint64_t mix(uint64_t bits)
{
    bits *= UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Returns the sum of the terms. */
static uint64_t hash_terms(const int32_t *keys, int count, uint64_t *terms)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += terms[i] = mix((uint64_t)(i + 1) << 32 | (uint32_t)keys[i]);
    return sum;
}

static uint64_t hash_outside(uint64_t shape, uint64_t sum, const uint64_t *terms)
{
    for (; shape; shape &= shape - 1)
        sum -= terms[__builtin_ctzll(shape)];
    return sum;
}

static Slot *slot_of(const Memo *memo, uint64_t hash)
{
    size_t index = hash >> 32 & memo->slot_mask;
    while (memo->slots[index].box && memo->slots[index].hash != hash)
        index = (index + 1) & memo->slot_mask;
    return &memo->slots[index];
}

static void promote_shape(Memo *memo, int index, uint64_t shape)
{
    memmove(memo->shapes + 1, memo->shapes, index * sizeof shape);
    memo->shapes[0] = shape;
}

static Box *search_shapes(Memo *memo, const int32_t *keys, int count)
{
    uint64_t terms[MAX_COLUMNS];
    uint64_t sum = hash_terms(keys, count, terms);
    for (int i = 0; i < memo->shape_count; i++) {
        Box *box = slot_of(memo, hash_outside(memo->shapes[i], sum, terms))->box;
        if (box && box_holds(box, keys, count)) {
            promote_shape(memo, i, memo->shapes[i]);
            return box;
        }
    }
    return NULL;
}

static void move_to(Memo *memo, Box *box)
{
    if (memo->last && memo->last != box)
        memo->last->successor = box;
    memo->last = box;
}

static Box *find_box(Memo *memo, const double *point)
{
    int32_t keys[MAX_COLUMNS];
    int count = memo->study->column_count;
    for (int i = 0; i < count; i++)
        keys[i] = key_of(point[i]);
    Box *last = memo->last;
    if (last && box_holds(last, keys, count))
        return last;
    if (last && last->successor && box_holds(last->successor, keys, count))
        return last->successor;
    return search_shapes(memo, keys, count);
}

static void judge_trial(Memo *memo, bool hit)
{
    memo->hits += hit;
    if (++memo->lookups < TRIAL_LOOKUPS)
        return;
    if (memo->hits < ENOUGH_HITS)
        memo->resting = REST_LOOKUPS;
    memo->lookups = memo->hits = 0;
}

const void *memo_find(Memo *memo, const double *point)
{
    if (memo->resting && --memo->resting)
        return NULL;
    Box *box = find_box(memo, point);
    if (memo->study->method != METHOD_GRID)
        judge_trial(memo, box);
    if (!box)
        return NULL;
    move_to(memo, box);
    return box->row;
}

/* The values of a parameter for which a run holds: they must also leave the lowering as it is. */
static Interval interval_of(const Parameter *parameter, double value, const int32_t *needs)
{
    int size = parameter_size_index(parameter);
    int32_t key = key_of(value);
    double kind = lowering_class(parameter, value);
    if (size < 0 || key == 0 || needs[size] > key || kind != lowering_class(parameter, MAX_SIZE))
        return (Interval){key, 0};
    int32_t low = MAX(needs[size], 1);
    while (lowering_class(parameter, low) != kind)
        low++;
    int32_t high = lowering_class(parameter, INFINITY) == kind ? UNLIMITED : MAX_SIZE;
    return (Interval){low, high - low};
}

static void grow_slots(Memo *memo)
{
    size_t count = memo->slot_mask + 1;
    g_autofree Slot *old = memo->slots;
    memo->slots = g_new0(Slot, 2 * count);
    memo->slot_mask = 2 * count - 1;
    for (size_t i = 0; i < count; i++)
        if (old[i].box)
            *slot_of(memo, old[i].hash) = old[i];
}

static void add_shape(Memo *memo, uint64_t shape)
{
    int index = 0;
    while (index < memo->shape_count && memo->shapes[index] != shape)
        index++;
    if (index == memo->shape_count)
        index = memo->shape_count < MAX_SHAPES ? memo->shape_count++ : MAX_SHAPES - 1;
    promote_shape(memo, index, shape);
}

void memo_add(Memo *memo, const double *point, const int32_t needs[SIZE_COUNT], const void *row)
{
    if (memo->resting)
        return;
    int count = memo->study->column_count;
    Box *box = g_malloc(box_bytes(memo));
    box->row = row;
    box->successor = NULL;
    int32_t keys[MAX_COLUMNS];
    uint64_t shape = 0, terms[MAX_COLUMNS];
    for (int i = 0; i < count; i++) {
        keys[i] = key_of(point[i]);
        box->intervals[i] = interval_of(&memo->study->columns[i].parameter, point[i], needs);
        if (box->intervals[i].extent && i < OPEN_COLUMNS)
            shape |= UINT64_C(1) << i;
    }
    g_ptr_array_add(memo->boxes, box);
    if (memo->boxes->len > memo->slot_mask / 4)
        grow_slots(memo);
    uint64_t hash = hash_outside(shape, hash_terms(keys, count, terms), terms);
    *slot_of(memo, hash) = (Slot){hash, box};
    add_shape(memo, shape);
    move_to(memo, box);
}
