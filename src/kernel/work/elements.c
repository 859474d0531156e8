/* A loop that was unrolled or vectorised does everything once for each element. So the number of
 * elements divides the step of each stream, the count of each operation, and the factor by which
 * the trip count was divided. It is taken to be their greatest common divisor, where enough of them
 * are known. A divisor of 0 stands for no evidence. */
#include "kernel/work/elements.h"

#include <math.h>

#include "support/hash.h"

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static const DataAccess *access_at(const Survey *survey, guint index)
{
    return &g_array_index(survey->accesses, DataAccess, index);
}

static int element_bytes(const Survey *survey, const DataAccess *access)
{
    return access->element_bytes || survey->has_vectors ? access->element_bytes : access->bytes;
}

static void add_to(GHashTable *counts, uint64_t key, int count)
{
    void *place = GSIZE_TO_POINTER(key);
    g_hash_table_insert(
        counts, place,
        GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, place)) + count));
}

static int64_t gcd_of_counts(GHashTable *counts)
{
    int64_t divisor = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (void *count; g_hash_table_iter_next(&each, NULL, &count);)
        divisor = gcd(divisor, GPOINTER_TO_INT(count));
    return divisor;
}

/* Of the accesses that move evenly. */
typedef struct {
    int64_t in_bytes;
    int64_t in_elements; /* of those whose type is known */
} Steps;

static Steps steps_of_streams(const Survey *survey)
{
    Steps steps = {0};
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = access_at(survey, i);
        int64_t step = access->address.step;
        if (access->address.motion != MOTION_EVEN)
            continue;
        steps.in_bytes = gcd(steps.in_bytes, step);
        int size = element_bytes(survey, access);
        if (size)
            steps.in_elements = gcd(steps.in_elements, step / gcd(step, size));
        int scale = access->operand->index ? access->operand->scale : 1;
        if (scale > 1)
            steps.in_elements = gcd(steps.in_elements, step / gcd(step, scale));
    }
    return steps;
}

/* A stream with gaps touches fewer elements than it steps over. Places are counted within one step,
 * since unrolled trips share their loads. Streams with a vector in them are left out. */
static int64_t places_touched(const Survey *survey)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) with_vectors = g_ptr_array_new();
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = access_at(survey, i);
        const Course *address = &access->address;
        if (address->motion != MOTION_EVEN)
            continue;
        uint64_t kind = 2 * (uint64_t)address->step + access->stores;
        int64_t offset = (address->constant % address->step + address->step) % address->step;
        if (element_bytes(survey, access) != access->bytes)
            g_ptr_array_add(with_vectors, GSIZE_TO_POINTER(kind));
        else if (g_hash_table_add(seen,
                                  GSIZE_TO_POINTER(scramble(address->family + scramble(kind)) +
                                                   (uint64_t)offset)))
            add_to(counts, kind, 1);
    }
    for (guint i = 0; i < with_vectors->len; i++)
        g_hash_table_remove(counts, with_vectors->pdata[i]);
    return gcd_of_counts(counts);
}

/* Of gathers, columns and chases. Unrolled copies of one may differ in their displacements. */
static int64_t uneven_accesses(const Survey *survey, bool by_displacement)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = access_at(survey, i);
        if (access->address.motion != MOTION_OTHER)
            continue;
        int size = element_bytes(survey, access);
        if (!size)
            return 0;
        uint64_t displacement = by_displacement ? (uint64_t)access->operand->displacement : 0;
        add_to(counts, scramble(displacement) + access->stores, MAX(access->bytes / size, 1));
    }
    return gcd_of_counts(counts);
}

static int64_t operations(const Arithmetic *counts, bool tells_signs)
{
    int64_t divisor = gcd(llround(counts->additions), llround(counts->multiplications));
    divisor = gcd(divisor, llround(counts->divisions));
    return tells_signs ? gcd(divisor, llround(counts->subtractions)) : divisor;
}

/* Of the counters that decide a branch. */
typedef struct {
    int64_t step;
    int64_t share;      /* how much of the count that the loop was given one iteration uses up */
    bool is_rounded;    /* that count was rounded to whole iterations */
    bool may_be_length; /* it may be the bytes between two pointers */
} Counting;

static void read_bound(const BranchTest *test, Counting *counting)
{
    unsigned traits = 0;
    for (int i = 0; i < test->value.count; i++)
        traits |= test->value.terms[i].traits;
    int used = 0;
    for (int i = 0; i < test->value.count; i++) {
        const Term *term = &test->value.terms[i];
        double share = (double)test->course.step / fabs(term->factor);
        if (term->traits & TERM_OBSCURE || (traits & ~term->traits & TERM_ROUNDED) || share < 1 ||
            share > G_MAXINT || share != floor(share))
            continue;
        counting->share = gcd(counting->share, (int64_t)share);
        counting->is_rounded |= (traits & (TERM_ROUNDED | TERM_LEFT_OVER)) != 0;
        counting->may_be_length |= term->traits & TERM_LENGTH || used++ > 0;
    }
}

static Counting counting_of(const Survey *survey)
{
    Counting counting = {0};
    for (guint i = 0; i < survey->tests->len; i++) {
        const BranchTest *test = &g_array_index(survey->tests, BranchTest, i);
        if (test->course.motion != MOTION_EVEN)
            continue;
        counting.step = gcd(counting.step, test->course.step);
        read_bound(test, &counting);
    }
    return counting;
}

/* A counter that steps through a rounded count tells the trips outright. The arithmetic could only
 * mislead then, since some of it may be done once for all trips. */
static bool counts_trips(const Counting *counting)
{
    return counting->is_rounded && !counting->may_be_length && counting->share == counting->step;
}

static bool has_motion(const Survey *survey, Motion motion)
{
    for (guint i = 0; i < survey->accesses->len; i++)
        if (access_at(survey, i)->address.motion == motion)
            return true;
    return false;
}

/* As in a product of matrices, whose lanes belong to an outer loop. */
static bool broadcasts_a_stream(const Survey *survey)
{
    for (guint i = 0; i < survey->accesses->len; i++)
        if (access_at(survey, i)->is_broadcast &&
            access_at(survey, i)->address.motion == MOTION_EVEN)
            return true;
    return false;
}

/* Without vectors, gcc packs small elements into a register. That looks like a loop over words
 * whose count was divided. */
static bool may_pack_elements(const Survey *survey, const Counting *counting, int64_t elements)
{
    bool moves_words = survey->accesses->len > 0 && !survey->flop_bytes;
    for (guint i = 0; i < survey->accesses->len; i++)
        moves_words &= access_at(survey, i)->bytes == sizeof(uint64_t) &&
                       access_at(survey, i)->address.motion != MOTION_OTHER;
    return moves_words && counting->is_rounded && counting->share > elements &&
           steps_of_streams(survey).in_bytes % counting->share == 0;
}

static int64_t scalar_elements(const Survey *survey, Provenance provenance)
{
    Counting counting = counting_of(survey);
    int64_t streams = steps_of_streams(survey).in_elements;
    int64_t repeats = 0;
    if (!provenance.branches) {
        repeats = places_touched(survey);
        if (!counts_trips(&counting))
            repeats = gcd(repeats, operations(&survey->arithmetic, !counting.is_rounded));
        if (!streams)
            repeats = gcd(repeats, uneven_accesses(survey, !counting.step));
    }
    if (!provenance.is_in_function && !streams && !has_motion(survey, MOTION_OTHER))
        return 0;
    int64_t elements = gcd(gcd(streams, repeats), gcd(counting.step, counting.share));
    /* Without a counter, each unrolled trip would keep its own test. */
    if (!counting.step && survey->tests->len)
        elements = gcd(elements, survey->tests->len);
    bool is_confirmed = (streams && (repeats || counting.share)) || counting.is_rounded ||
                        (repeats && counting.step);
    if (may_pack_elements(survey, &counting, elements))
        return 0;
    return elements == 1 || is_confirmed ? elements : 0;
}

static int64_t vector_elements(const Survey *survey, Provenance provenance)
{
    Counting counting = counting_of(survey);
    Steps steps = steps_of_streams(survey);
    int64_t lanes = steps.in_elements;
    if (!provenance.branches) {
        lanes = gcd(lanes, places_touched(survey));
        if ((lanes || counting.share) && !counts_trips(&counting))
            lanes = gcd(lanes, operations(&survey->arithmetic, !counting.is_rounded));
    }
    if (!lanes && !counting.is_rounded) {
        /* A column, or no memory at all: the counter must agree with the arithmetic. */
        int64_t repeats =
            gcd(operations(&survey->arithmetic, true), uneven_accesses(survey, false));
        bool agrees =
            repeats && (steps.in_bytes || (counting.step > 1 && !(repeats % counting.step)));
        lanes = agrees ? gcd(repeats, steps.in_bytes ? steps.in_bytes : counting.step) : 0;
    }
    lanes = lanes ? gcd(lanes, steps.in_bytes) : 0;
    if (counting.is_rounded) {
        bool is_count = lanes || !counting.may_be_length || counting.share < steps.in_bytes;
        return is_count ? gcd(gcd(lanes, steps.in_bytes), counting.share) : 0;
    }
    if (lanes > 1 && broadcasts_a_stream(survey) && (!provenance.is_compiled || !counting.share))
        return 0;
    if (!provenance.is_compiled || !counting.share || (lanes && counting.share % lanes == 0))
        return lanes;
    /* The vector holds the parts of one element, unless it is an outer loop that was vectorised. */
    if (counting.share == 1)
        return has_motion(survey, MOTION_OTHER) || !steps.in_bytes ? 0 : 1;
    return counting.may_be_length ? lanes : gcd(gcd(lanes, steps.in_bytes), counting.share);
}

double count_elements(const Survey *survey, Provenance provenance)
{
    int64_t elements = survey->has_vectors ? vector_elements(survey, provenance)
                                           : scalar_elements(survey, provenance);
    return elements ? (double)elements : NAN;
}

bool has_rounded_count(const Survey *survey)
{
    return counting_of(survey).is_rounded;
}

bool may_have_idle_lanes(const Survey *survey)
{
    int64_t most = 0;
    for (guint i = 0; i < survey->accesses->len; i++) {
        const DataAccess *access = access_at(survey, i);
        if (access->address.motion == MOTION_OTHER ||
            (access->address.motion == MOTION_EVEN && access->bytes >= 16 &&
             !access->element_bytes))
            return false;
        if (access->address.motion == MOTION_EVEN)
            most =
                MAX(most,
                    access->address.step /
                        MAX(access->element_bytes ? access->element_bytes : survey->flop_bytes, 1));
    }
    return most > 0 && survey->most_flop_lanes > most;
}
