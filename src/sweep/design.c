/* A method proposes candidates by index, and those that `where` keeps are the points. */
#include "sweep/design.h"

#include <inttypes.h>
#include <string.h>

#include "sweep/sampler.h"

/* A sampled design replaces what `where` drops, within this many draws. */
enum { LEAST_DRAWS = 2000 * 1000, DRAWS_PER_SAMPLE = 100 };

enum { BLOCK_WORDS = 7, BLOCK_BITS = 64 * BLOCK_WORDS };

typedef struct {
    int64_t kept_before;
    uint64_t kept[BLOCK_WORDS]; /* a bit for each candidate */
} Block;

typedef struct {
    int axis;
    int level;
} Move;

struct Design {
    const Study *study;
    int64_t count;
    Sampler *sampler;
    GArray *blocks; /* NULL without `where` */
    GArray *curves; /* of Move */
    GArray *moves;  /* of one-at-a-time: the curves without the baseline's own values */
    double *adopted;
};

static void move_from_baseline(const Study *study, const Move *move, double *point)
{
    for (int axis = 0; axis < study->axis_count; axis++)
        point[axis] = study->columns[axis].baseline;
    if (move)
        point[move->axis] = study->columns[move->axis].values[move->level];
}

static void grid_cell(const Study *study, uint32_t cell, double *point)
{
    for (int axis = study->axis_count; axis-- > 0;) {
        const Column *column = &study->columns[axis];
        point[axis] = column->values[cell % (uint32_t)column->count];
        cell /= (uint32_t)column->count;
    }
}

static void candidate_point(const Design *design, int64_t candidate, double *point)
{
    const Study *study = design->study;
    if (study->method == METHOD_GRID) {
        grid_cell(study, (uint32_t)candidate, point);
    } else if (study->method == METHOD_ONE_AT_A_TIME) {
        move_from_baseline(
            study, candidate ? &g_array_index(design->moves, Move, candidate - 1) : NULL, point);
    } else if (study->method == METHOD_LIST) {
        memcpy(point, study->listed + candidate * study->axis_count,
               study->axis_count * sizeof *point);
    } else {
        int levels[MAX_COLUMNS];
        sampler_levels(design->sampler, candidate, levels);
        for (int axis = 0; axis < study->axis_count; axis++)
            point[axis] = study->columns[axis].values[levels[axis]];
    }
    study_derive(study, point);
}

static int64_t candidate_of_point(const Design *design, int64_t index)
{
    const Block *blocks = (const Block *)design->blocks->data;
    int64_t low = 0;
    for (int64_t high = design->blocks->len; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        *(blocks[middle].kept_before <= index ? &low : &high) = middle;
    }
    int64_t skipped = index - blocks[low].kept_before;
    int64_t word = 0;
    while (skipped >= __builtin_popcountll(blocks[low].kept[word]))
        skipped -= __builtin_popcountll(blocks[low].kept[word++]);
    uint64_t bits = blocks[low].kept[word];
    while (skipped-- > 0)
        bits &= bits - 1;
    return low * BLOCK_BITS + word * 64 + __builtin_ctzll(bits);
}

int64_t design_count(const Design *design)
{
    return design->count;
}

void design_point(const Design *design, int64_t index, double *point)
{
    int width = design->study->column_count;
    if (design->adopted)
        memcpy(point, design->adopted + index * width, width * sizeof *point);
    else
        candidate_point(design, design->blocks ? candidate_of_point(design, index) : index, point);
}

int design_curve_count(const Design *design)
{
    return design->study->curves ? (int)design->curves->len : 0;
}

int design_curve(const Design *design, int index, double *point)
{
    const Move *move = &g_array_index(design->curves, Move, index);
    move_from_baseline(design->study, move, point);
    study_derive(design->study, point);
    return move->axis;
}

void design_adopt(Design *design, double *points, int64_t count)
{
    g_free(design->adopted);
    design->adopted = points;
    design->count = count;
}

static void list_moves(Design *design)
{
    const Study *study = design->study;
    design->curves = g_array_new(FALSE, FALSE, sizeof(Move));
    design->moves = g_array_new(FALSE, FALSE, sizeof(Move));
    for (int axis = 0; axis < study->axis_count; axis++) {
        const Column *column = &study->columns[axis];
        for (Move move = {axis, 0}; move.level < column->count; move.level++) {
            g_array_append_val(design->curves, move);
            if (column->values[move.level] != column->baseline)
                g_array_append_val(design->moves, move);
        }
    }
}

static bool check_curves(const Design *design, GError **error)
{
    double point[MAX_COLUMNS];
    for (int i = 0; i < design_curve_count(design); i++) {
        design_curve(design, i, point);
        g_autoptr(GError) cause = NULL;
        if (!study_check_point(design->study, point, &cause))
            return fail(error, ERROR_USAGE,
                        "%s (this is on a curve, which 'where' does not filter)", cause->message);
    }
    return true;
}

/* Before `where` has its say. */
static double proposed_count(const Design *design)
{
    const Study *study = design->study;
    switch (study->method) {
    case METHOD_GRID:
        return space_size(study);
    case METHOD_ONE_AT_A_TIME:
        return 1.0 + design->moves->len;
    case METHOD_LIST:
        return (double)study->listed_count;
    case METHOD_SALTELLI:
        return (double)study->samples * (study->axis_count + 2);
    default:
        return (double)study->samples;
    }
}

static bool fail_on_size(const Study *study, double count, GError **error)
{
    const Entry *samples = config_entry(study->config, "design", "samples");
    bool sampled = method_takes_samples(study->method) && samples;
    char text[NUMBER_TEXT_SIZE];
    g_ascii_formatd(text, sizeof text, count < 1e15 ? "%.0f" : "%.3g", MIN(count, G_MAXDOUBLE));
    return fail_at(error, sampled ? samples : study->columns[study->axis_count - 1].entry,
                   "%s points are past the limit of %d; %s", text, MAX_POINTS,
                   sampled ? "take fewer samples"
                           : "take larger steps, or set [design] method to one-at-a-time, sobol or "
                             "search");
}

/* Counts the points, and checks each. */
static bool sift(Design *design, int64_t candidates, int64_t wanted, GError **error)
{
    const Study *study = design->study;
    if (study->where)
        design->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    double point[MAX_COLUMNS];
    for (int64_t candidate = 0; candidate < candidates && design->count < wanted; candidate++) {
        if (design->blocks && candidate % BLOCK_BITS == 0) {
            g_array_append_val(design->blocks, (Block){.kept_before = design->count});
            if (design->sampler)
                sampler_extend(design->sampler, MIN(candidate + BLOCK_BITS, candidates));
        }
        candidate_point(design, candidate, point);
        bool kept;
        if (!study_admit(study, point, &kept, error))
            return false;
        design->count += kept;
        if (design->blocks && kept)
            g_array_index(design->blocks, Block, candidate / BLOCK_BITS)
                .kept[candidate % BLOCK_BITS / 64] |= UINT64_C(1) << candidate % 64;
    }
    return true;
}

static void warn_of_sample(const Design *design, GPtrArray *warnings)
{
    const Study *study = design->study;
    if (design->count < study->samples)
        g_ptr_array_add(warnings, g_strdup_printf("'where' keeps so few points that only %" PRId64
                                                  " of %" PRId64 " samples were found",
                                                  design->count, study->samples));
    else if ((double)design->count > space_size(study))
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRId64 " samples of %.0f possible points repeat some; "
                                        "method = grid runs each once",
                                        design->count, space_size(study)));
}

static bool choose_points(Design *design, GPtrArray *warnings, GError **error)
{
    const Study *study = design->study;
    if (proposed_count(design) > MAX_POINTS)
        return fail_on_size(study, proposed_count(design), error);
    int64_t wanted = (int64_t)proposed_count(design);
    int64_t candidates = wanted;
    if (method_takes_samples(study->method)) {
        design->sampler = sampler_new(study, study->method);
        sampler_extend(design->sampler, wanted);
        candidates = CLAMP(wanted * DRAWS_PER_SAMPLE, LEAST_DRAWS, MAX_POINTS);
    }
    if (!study->where && !study->cost_given && study->column_count == study->axis_count)
        design->count = wanted;
    else if (!sift(design, candidates, wanted, error))
        return false;
    if (design->count == 0)
        return fail_at(error, config_entry(study->config, "design", "where"),
                       "'where' keeps no point; loosen it or widen the axes");
    if (design->sampler)
        warn_of_sample(design, warnings);
    return true;
}

Design *design_new(const Study *study, GPtrArray *warnings, GError **error)
{
    g_autoptr(Design) design = g_new0(Design, 1);
    design->study = study;
    list_moves(design);
    if (study->method != METHOD_SEARCH && !choose_points(design, warnings, error))
        return NULL;
    return check_curves(design, error) ? g_steal_pointer(&design) : NULL;
}

void design_free(Design *design)
{
    if (!design)
        return;
    sampler_free(design->sampler);
    g_clear_pointer(&design->blocks, g_array_unref);
    g_array_unref(design->curves);
    g_array_unref(design->moves);
    g_free(design->adopted);
    g_free(design);
}
