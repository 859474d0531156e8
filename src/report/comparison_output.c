/* A comparison as text and as JSON. */
#include <math.h>

#include "report/columns.h"
#include "report/comparison.h"
#include "report/json_stream.h"
#include "report/sampling.h"
#include "report/wording.h"

enum { CONTEST_ROWS = 16, UPSET_ROWS = 4, NOTED_ROWS = 3 };

static int slower_in_b_first(gconstpointer a, gconstpointer b)
{
    double left = ((const Contest *)a)->change, right = ((const Contest *)b)->change;
    left = isnan(left) ? INFINITY : left;
    right = isnan(right) ? INFINITY : right;
    return (left < right) - (left > right);
}

static const char *winner_of(double change)
{
    return isnan(change) ? "-" : change > 0 ? "A" : change < 0 ? "B" : "tie";
}

static void add_contest_row(Columns *table, const Comparison *comparison, const Contest *contest)
{
    g_autoptr(Remarks) doubts = doubts_of_contest(comparison, contest);
    Word wins[SIDES] = {{""}, {""}};
    for (int side = 0; comparison->shared_points > 0 && side < SIDES; side++)
        wins[side] = value_word((double)contest->wins[side].count);
    g_autofree char *work = g_strconcat(value_word(contest->work[SIDE_A]).text, " / ",
                                        value_word(contest->work[SIDE_B]).text, NULL);
    g_autofree char *change =
        g_strconcat(change_word(contest->change).text, contest->error != 0 ? " " : "",
                    error_word(contest->error).text, NULL);
    columns_add(table, contest->name, cycles_word(contest->cycles[SIDE_A]).text,
                cycles_word(contest->cycles[SIDE_B]).text, change, winner_of(contest->change),
                contest->has_work ? work : "", wins[SIDE_A].text, wins[SIDE_B].text,
                contest->weight == 0 ? "(weight 0)" : "", remarks_mark(doubts));
}

static void annotate(Columns *table, const Comparison *comparison, const Contest *contest,
                     bool whole)
{
    g_autoptr(Remarks) doubts = doubts_of_contest(comparison, contest);
    g_autofree char *text = remarks_text(doubts, ABOUT_ALTERNATIVE, whole);
    g_autofree char *line = g_strconcat("? ", text, NULL);
    if (*text)
        columns_annotate(table, line, whole ? G_MAXINT : 3);
}

static void print_contests(const Comparison *comparison, bool whole, FILE *out)
{
    g_autoptr(GArray) sorted = g_array_copy(comparison->contests);
    g_array_sort(sorted, slower_in_b_first);
    g_autoptr(Columns) table = columns_new("lrrrlRrrll", !whole);
    columns_add(table, "kernel", "A", "B", "change", "faster", "work A / B", "points A wins",
                "points B wins", "", "");
    guint wins[SIDES] = {0, 0}, notes = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const Contest *contest = &g_array_index(sorted, Contest, i);
        wins[SIDE_A] += contest->change > 0;
        wins[SIDE_B] += contest->change < 0;
        if (whole || i < CONTEST_ROWS / 2 || sorted->len - i <= CONTEST_ROWS / 2) {
            add_contest_row(table, comparison, contest);
            if (contest_is_doubted(comparison, contest) && (whole || notes++ < NOTED_ROWS))
                annotate(table, comparison, contest, whole);
        } else if (i == CONTEST_ROWS / 2) {
            columns_add(table, count_word(sorted->len - CONTEST_ROWS, "other").text, "", "", "", "",
                        "", "", "", "", "");
        }
    }
    g_autoptr(Remarks) doubts = doubts_of_contest(comparison, NULL);
    columns_add(table, "(geometric mean)", "", "", change_word(comparison->mean_change).text,
                winner_of(comparison->mean_change), "", "", "", "", remarks_mark(doubts));
    if (sorted->len > 1)
        annotate(table, comparison, NULL, whole);
    fputs("\nCycles per unit of work, at the baselines\n", out);
    columns_print(table, screen_of(out));
    fprintf(out, "\nOf %s, A wins %u and B wins %u.\n", count_word(sorted->len, "kernel").text,
            wins[SIDE_A], wins[SIDE_B]);
    if (comparison->side_loops > 0)
        fprintf(out, "Main loops are compared, which leaves out %s.\n",
                count_word(comparison->side_loops, "remainder or fallback loop").text);
}

/* Where the side that does not win a kernel's baseline leads most. */
static void print_upsets(const Comparison *comparison, bool whole, FILE *out)
{
    const Description *study = comparison->studies[SIDE_A];
    fprintf(out, "The studies share %s.\n", count_word(comparison->shared_points, "point").text);
    int count = 0;
    for (guint i = 0; i < comparison->contests->len; i++) {
        const Contest *contest = &g_array_index(comparison->contests, Contest, i);
        for (int side = 0; side < SIDES; side++) {
            const Wins *wins = &contest->wins[side];
            if (wins->count == 0 || wins->change * contest->change > 0 ||
                (!whole && count++ >= UPSET_ROWS))
                continue;
            g_autofree char *point =
                point_text(study->parameters, comparison->factors, study->axis_count, wins->point);
            print_wrapped(screen_of(out), whole ? G_MAXINT : 2,
                          "  %s: %c wins at %s, most (%s) at %s", contest->name, 'A' + side,
                          count_word(wins->count, "point").text, change_word(wins->change).text,
                          point);
        }
    }
    if (count > UPSET_ROWS)
        fprintf(out, "  and %d more\n", count - UPSET_ROWS);
}

void print_comparison(const Comparison *comparison, bool whole, FILE *out)
{
    for (int side = 0; side < SIDES; side++) {
        const char *variant = comparison->variants[side];
        const char *model = comparison->studies[side]->model;
        print_wrapped(screen_of(out), G_MAXINT, "%c: %s (%s%s%s%s%s)", 'A' + side,
                      results_path(comparison->results[side]), comparison->studies[side]->cpu,
                      model ? " with model = " : "", model ? model : "",
                      variant ? ", variant " : "", variant ? variant : "");
        g_autofree char *shared = remarks_text(comparison->doubts[side]->shared, ABOUT_MODEL, true);
        if (*shared)
            print_wrapped(screen_of(out), G_MAXINT, "  ? %s", shared);
    }
    print_contests(comparison, whole, out);
    if (comparison->shared_points > 0)
        print_upsets(comparison, whole, out);
}

static json_t *side_json(const Comparison *comparison, int side)
{
    json_t *unmatched = json_array();
    for (guint i = 0; i < comparison->unmatched[side]->len; i++)
        json_array_append_new(unmatched, text_json(comparison->unmatched[side]->pdata[i]));
    return json_pack("{so so so}", "file", text_json(results_path(comparison->results[side])),
                     "cpu", text_json(comparison->studies[side]->cpu), "unmatched", unmatched);
}

static json_t *wins_json(const Comparison *comparison, const Wins *wins)
{
    const Description *study = comparison->studies[SIDE_A];
    if (wins->count == 0)
        return json_null();
    return json_pack(
        "{sI so so}", "points", (json_int_t)wins->count, "most_at",
        point_json(study->parameters, comparison->factors, study->axis_count, wins->point),
        "change", number_json(wins->change));
}

static json_t *doubts_json(const Comparison *comparison, const Contest *contest)
{
    g_autoptr(Remarks) doubts = doubts_of_contest(comparison, contest);
    return remarks_json(doubts);
}

static json_t *contest_json(const Comparison *comparison, const Contest *contest)
{
    json_t *object = json_pack(
        "{so so so so so so so so}", "kernel", text_json(contest->name), "a",
        number_json(contest->cycles[SIDE_A]), "b", number_json(contest->cycles[SIDE_B]), "change",
        number_json(contest->change), "a_wins", wins_json(comparison, &contest->wins[SIDE_A]),
        "b_wins", wins_json(comparison, &contest->wins[SIDE_B]), "weight",
        number_json(contest->weight), "doubts", doubts_json(comparison, contest));
    if (contest->error != 0)
        json_object_set_new(object, "sampling_error", number_json(contest->error));
    for (int side = 0; side < SIDES; side++) {
        json_object_set_new(object, side == SIDE_A ? "a_kernel" : "b_kernel",
                            text_json(comparison->studies[side]->kernels[contest->kernels[side]]));
        json_object_set_new(object, side == SIDE_A ? "a_work" : "b_work",
                            number_json(contest->has_work ? contest->work[side] : NAN));
    }
    return object;
}

void print_comparison_json(const Comparison *comparison, json_t *verdict, FILE *out)
{
    JsonStream stream = {.out = out};
    stream_member(&stream, "a", side_json(comparison, SIDE_A));
    stream_member(&stream, "b", side_json(comparison, SIDE_B));
    stream_member(&stream, "change", number_json(comparison->mean_change));
    stream_member(&stream, "doubts", doubts_json(comparison, NULL));
    if (verdict)
        stream_member(&stream, "gate", verdict);
    stream_member(&stream, "shared_points", json_integer(comparison->shared_points));
    stream_list(&stream, "kernels");
    for (guint i = 0; i < comparison->contests->len; i++)
        stream_item(&stream,
                    contest_json(comparison, &g_array_index(comparison->contests, Contest, i)));
    stream_end(&stream);
}
