#include "report/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/answers.h"
#include "report/columns.h"
#include "report/cycles_table.h"
#include "report/misses.h"
#include "report/order.h"
#include "report/sampling.h"
#include "report/top_down.h"
#include "report/wording.h"
#include "report/work_table.h"

/* A screen has 40 lines, one of which is the closing line of a sweep. */
enum { MOST_LINES = 39, SMALL_SUITE = 12, FEW_AXES = 8 };

typedef enum { KNEES, NOTES, EFFECTS, KERNELS, SLOTS, MISSES, WORK, WARNINGS, SECTIONS } Section;

static const double least_printed_share = 0.0005;

typedef struct {
    const Answers *answers;
    const Description *study;
    const char *path;
    const int *axes;    /* by falling effect */
    const int *kernels; /* for when not all fit: those that vary most come first */
    Screen screen;
    bool whole;
    int rows[SECTIONS]; /* at most; without rows, the effects are a sentence */
} Page;

static int rows_for(const Page *page, int count, Section section)
{
    return page->whole ? count : MIN(count, page->rows[section]);
}

static int lines_for(const Page *page, int most)
{
    return page->whole ? G_MAXINT : most;
}

static void print_heading(const Page *page, const char *title, int shown, int count)
{
    fputc('\n', page->screen.out);
    if (shown < count)
        print_wrapped(page->screen, 2, "%s (%d of %d; see show --all)", title, shown, count);
    else
        print_wrapped(page->screen, 2, "%s", title);
}

/* What is said of every kernel does not hold for one of weight 0. */
static const char *judged_kernel(const Page *page)
{
    for (int k = 0; k < page->study->kernel_count; k++)
        if (page->study->weights[k] == 0)
            return "weighted kernel";
    return "kernel";
}

static const char *goal_subject(const Page *page)
{
    g_autofree char *every = g_strconcat("every ", judged_kernel(page), NULL);
    return page->answers->judges_mean ? "the suite" : g_intern_string(every);
}

/* What the rows of the knees have needed so far. */
typedef struct {
    int notes;
    bool range_unexplained;
} Marks;

/* One screen explains the range once under the table, and the model once at the top. */
static void annotate_knee(const Page *page, Columns *table, const Remarks *remarks,
                          const char *label, Marks *marks)
{
    g_autofree char *text =
        remarks_text(remarks, page->whole ? ABOUT_RANGE : ABOUT_ALTERNATIVE, page->whole);
    g_autofree char *line = g_strconcat("? ", label, text, NULL);
    if (*text && (page->whole || marks->notes++ < page->rows[NOTES]))
        columns_annotate(table, line, lines_for(page, 3));
}

static const char *cause_word(const Knee *knee)
{
    if (knee->limit)
        return knee->limit;
    return knee->stall == NOWHERE ? "" : dimensions[DIMENSION_STALL].labels[knee->stall];
}

static void add_knee(const Page *page, Columns *table, const Axis *axis, Marks *marks)
{
    const Answers *answers = page->answers;
    const Knee *knee = &axis->knees[answers->suite];
    g_autoptr(Remarks) doubts = doubts_of_knee(answers, axis, answers->suite, READING_SAFE);
    g_autoptr(Remarks) saturation_doubts =
        doubts_of_knee(answers, axis, answers->suite, READING_SATURATION);
    bool doubts_saturation = remarks_are_about(saturation_doubts, ABOUT_KERNEL) ||
                             remarks_are_about(saturation_doubts, ABOUT_RANGE);
    g_autofree char *range = safe_text(axis, knee);
    g_autofree char *saturation = g_strconcat(
        axis->is_delay || axis->is_switch ? "" : curve_word(axis, knee->saturates_at).text,
        doubts_saturation ? "?" : "", NULL);
    Word baseline = setting_word(axis->name, axis->baseline);
    if (knee->fails_at == NOWHERE) {
        bool has_safe = place_of_reading(axis, knee, READING_SAFE) != NOWHERE;
        columns_add(table, axis->name, baseline.text, range, saturation,
                    has_safe ? "(all safe)" : "", "", "", "", remarks_mark(doubts));
    } else {
        double loss = answers->judges_mean
                          ? answers->curve_ratio[axis->curve_start + knee->fails_at] - 1
                          : knee->loss;
        columns_add(table, axis->name, baseline.text, range, saturation,
                    page->study->kernels[knee->kernel],
                    isnan(loss) ? "fails" : percent_word(loss).text,
                    curve_word(axis, knee->fails_at).text, cause_word(knee), remarks_mark(doubts));
    }
    annotate_knee(page, table, doubts, "", marks);
    if (page->whole || !remarks_are_about(doubts, ABOUT_KERNEL))
        annotate_knee(page, table, saturation_doubts, "saturation: ", marks);
    marks->range_unexplained |= !page->whole && (remarks_are_about(doubts, ABOUT_RANGE) ||
                                                 remarks_are_about(saturation_doubts, ABOUT_RANGE));
}

static void print_knees(const Page *page)
{
    const int *order = page->axes;
    int count = page->study->axis_count, shown = rows_for(page, count, KNEES);
    g_autofree char *title = g_strdup_printf("Knees: each parameter alone, %s within %g%%",
                                             goal_subject(page), 100 * page->study->max_loss);
    print_heading(page, title, shown, count);
    g_autoptr(Columns) table = columns_new("lRrRlrrll", !page->whole);
    bool is_mean = page->answers->judges_mean;
    columns_add(table, "parameter", "baseline", "safe", "saturates",
                is_mean ? "mostly by" : "set by", is_mean ? "suite loses" : "losing", "at",
                "stalling on", "");
    Marks marks = {0};
    for (int i = 0; i < shown; i++)
        if (page->answers->axes[order[i]].knees)
            add_knee(page, table, &page->answers->axes[order[i]], &marks);
    columns_print(table, page->screen);
    if (marks.range_unexplained)
        print_wrapped(page->screen, 1,
                      "  ? The sweep ends at this value, so the true one may lie beyond it");
}

/* For what is worked out from the suite's mean: "  ? call", or "". Interned. */
static const char *mark_of_mean(const Page *page)
{
    g_autoptr(Remarks) doubts = doubts_of_summary(page->answers, page->answers->suite);
    g_autofree char *mark = g_strconcat(doubts ? "  " : "", remarks_mark(doubts), NULL);
    return g_intern_string(mark);
}

static Word interval_word(Estimate estimate)
{
    Word word = {""};
    if (!isnan(estimate.low))
        g_snprintf(word.text, sizeof word.text, "%.1f-%.1f%%", 100 * estimate.low,
                   100 * estimate.high);
    return word;
}

static void print_effects_briefly(const Page *page)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < page->study->axis_count; i++) {
        const Axis *axis = &page->answers->axes[page->axes[i]];
        g_string_append_printf(list, "%s %s %s", i > 0 ? "," : "", axis->name,
                               percent_word(axis->shares[page->answers->suite].total.value).text);
    }
    fputc('\n', page->screen.out);
    print_wrapped(page->screen, 2, "Share of variance (see show --all):%s%s", list->str,
                  mark_of_mean(page));
}

static void print_effects(const Page *page)
{
    static const char *const methods[] = {
        [RANKING_GRID] = "exact, on the full grid",
        [RANKING_PARTIAL_GRID] = "exact for the points kept, not a full grid",
        [RANKING_SALTELLI] = "Sobol indices from Saltelli's design",
        [RANKING_SAMPLE] = "Sobol indices estimated from the sample",
        [RANKING_ONE_AT_A_TIME] = "one at a time, so without interactions"};
    const Answers *answers = page->answers;
    const int *order = page->axes;
    int count = page->study->axis_count, shown = rows_for(page, count, EFFECTS);
    if (shown == 0) {
        print_effects_briefly(page);
        return;
    }
    g_autofree char *title =
        g_strdup_printf("Share of variance: %s%s", methods[answers->ranking], mark_of_mean(page));
    print_heading(page, title, shown, count);
    g_autoptr(Columns) table = columns_new("lrRrRl", !page->whole);
    columns_add(table, "parameter", "alone", "95% interval", "in all", "95% interval",
                "strongest pair");
    for (int i = 0; i < shown; i++) {
        const Share *share = &answers->axes[order[i]].shares[answers->suite];
        g_autofree char *partner = NULL;
        for (guint p = 0; !partner && p < answers->pairs->len; p++) {
            const Pair *pair = &g_array_index(answers->pairs, Pair, p);
            if (pair->share >= least_printed_share &&
                (pair->first == order[i] || pair->second == order[i]))
                partner =
                    g_strdup_printf("%s with %s", percent_word(pair->share).text,
                                    answers->axes[pair->first + pair->second - order[i]].name);
        }
        columns_add(
            table, answers->axes[order[i]].name, percent_word(share->first_order.value).text,
            interval_word(share->first_order).text,
            answers->ranking == RANKING_ONE_AT_A_TIME ? "" : percent_word(share->total.value).text,
            interval_word(share->total).text, partner ? partner : "");
    }
    columns_print(table, page->screen);
}

static char *choice_text(const Page *page, const Choice *choice)
{
    return point_text(page->study->parameters, page->answers->factors, page->study->axis_count,
                      choice->point);
}

static void print_cheapest(const Page *page)
{
    const Choice *cheapest = &page->answers->cheapest;
    double percent = 100 * page->study->max_loss;
    fputc('\n', page->screen.out);
    if (cheapest->point == NOWHERE) {
        fprintf(page->screen.out, "No point keeps %s within %g%% of the baseline\n",
                goal_subject(page), percent);
    } else {
        g_autofree char *machine = choice_text(page, cheapest);
        g_autofree char *worst =
            cheapest->worst_loss > 0
                ? g_strdup_printf("worst kernel %s (%s)", change_word(cheapest->worst_loss).text,
                                  page->study->kernels[cheapest->worst_kernel])
                : g_strdup_printf("no %s is slower", judged_kernel(page));
        print_wrapped(page->screen, lines_for(page, 3), "Cheapest machine%s%s within %g%%: %s",
                      strcmp(page->study->method, "grid") == 0 ? "" : " found",
                      page->answers->judges_mean ? " with the suite" : "", percent, machine);
        print_wrapped(page->screen, lines_for(page, 2),
                      "  cost %s against the baseline's %s; suite %s; %s",
                      value_word(cheapest->cost).text, value_word(page->study->baseline_cost).text,
                      change_word(cheapest->loss).text, worst);
    }
    g_autofree char *doubts =
        remarks_text(page->answers->cheapest_doubts, ABOUT_MODEL, page->whole);
    if (*doubts)
        print_wrapped(page->screen, lines_for(page, 3), "  ? %s", doubts);
    print_wrapped(page->screen, lines_for(page, 1), "  cost = %s",
                  page->study->cost_given
                      ? page->study->cost
                      : "the sum of sizes relative to the baseline, not an area");
}

static void print_whole_front(const Page *page)
{
    const GArray *front = page->answers->front;
    g_autofree char *title =
        g_strconcat("Pareto front of ", page->study->cpu, ": cost against the suite's cycles",
                    mark_of_mean(page), NULL);
    print_heading(page, title, 0, 0);
    g_autoptr(Columns) table = columns_new("rrrll", FALSE);
    columns_add(table, "cost", "suite", "worst", "worst kernel", "machine");
    for (guint i = 0; i < front->len; i++) {
        const Choice *choice = &g_array_index(front, Choice, i);
        g_autofree char *machine = choice_text(page, choice);
        columns_add(table, value_word(choice->cost).text, change_word(choice->loss).text,
                    change_word(choice->worst_loss).text,
                    page->study->kernels[choice->worst_kernel], machine);
    }
    columns_print(table, page->screen);
}

static void print_front(const Page *page)
{
    const GArray *front = page->answers->front;
    if (front->len < 2)
        return;
    if (page->whole) {
        print_whole_front(page);
        return;
    }
    const Choice *first = &g_array_index(front, Choice, 0), *last = first + front->len - 1;
    print_wrapped(page->screen, 2,
                  "  Pareto front of %s (see show --all): %s, cost %s (%s) to %s (%s)%s",
                  page->study->cpu, count_word(front->len, "machine").text,
                  value_word(first->cost).text, change_word(first->loss).text,
                  value_word(last->cost).text, change_word(last->loss).text, mark_of_mean(page));
}

static void print_kernels(const Page *page)
{
    const Answers *answers = page->answers;
    int count = answers->suite, shown = rows_for(page, count, KERNELS);
    bool swept = page->study->parameter_count > 0;
    g_autofree char *title = g_strconcat(
        cycles_title(answers),
        shown == count ? ""
        : swept        ? ", of the kernels that vary most"
                       : ", of the slowest kernels",
        has_estimates(answers) ? ": estimates from samples, with 95% errors" : "", NULL);
    print_heading(page, title, shown, count);
    g_autoptr(Columns) table =
        cycles_table(answers, shown == count ? NULL : page->kernels, shown, page->whole);
    columns_print(table, page->screen);
    if (!has_estimates(answers) && answers->curve_error > 0)
        print_wrapped(
            page->screen, 1,
            "  Points that miss the caches are estimates; the largest 95%% error on a curve is %s",
            error_word(answers->curve_error).text);
}

static void print_misses(const Page *page)
{
    int count = page->answers->suite, shown = rows_for(page, count, MISSES);
    if (shown == 0 || !tells_misses(page->answers))
        return;
    print_heading(page, "Misses in a thousand instructions, at the baseline", shown, count);
    g_autofree int *order = shown == count ? NULL : kernels_by_misses(page->answers);
    g_autoptr(Columns) table = misses_table(page->answers, order, shown, !page->whole);
    columns_print(table, page->screen);
}

static void print_slots(const Page *page)
{
    int count = page->answers->suite, shown = rows_for(page, count, SLOTS);
    if (!page->study->top_down || shown == 0)
        return;
    print_heading(page,
                  has_estimates(page->answers)
                      ? "Dispatch slots at the baseline, top-down: estimates"
                      : "Dispatch slots at the baseline, top-down",
                  shown, count);
    g_autoptr(Columns) table =
        top_down_table(page->answers, shown == count ? NULL : page->kernels, shown, !page->whole);
    columns_print(table, page->screen);
}

static void print_work(const Page *page)
{
    int count = page->answers->suite, shown = rows_for(page, count, WORK);
    if (shown == 0 || !tells_work(page->study))
        return;
    print_heading(page, "Work in an iteration", shown, count);
    g_autoptr(Columns) table = work_table(page->answers, shown, !page->whole);
    columns_print(table, page->screen);
}

static void print_warnings(const Page *page)
{
    const GPtrArray *warnings = page->answers->warnings;
    int count = (int)warnings->len, shown = rows_for(page, count, WARNINGS);
    if (count > 0)
        print_heading(page, "Warnings", shown, count);
    for (int i = 0; i < shown; i++)
        print_wrapped(page->screen, lines_for(page, 2), "  %s", (const char *)warnings->pdata[i]);
}

static void print_page(const Page *page)
{
    const Description *study = page->study;
    print_wrapped(page->screen, lines_for(page, 2), "%s: %s%s%s, %s at %s (%s), %s", page->path,
                  study->cpu, study->model ? " with model = " : "",
                  study->model ? study->model : "", count_word(study->kernel_count, "kernel").text,
                  count_word(study->point_count, "point").text, study->method,
                  page->answers->recording_count == study->kernel_count ? "recorded runs"
                  : study->iterations ? count_word(study->iterations, "iteration").text
                                      : "steady state");
    g_autofree char *shared = remarks_text(page->answers->doubts->shared, ABOUT_MODEL, true);
    if (*shared)
        print_wrapped(page->screen, lines_for(page, 1), "? %s", shared);
    if (study->curve_count > 0)
        print_knees(page);
    if (study->axis_count > 1 && page->answers->ranking != RANKING_NONE)
        print_effects(page);
    bool is_free = study->has_misses && g_str_equal(study->cost, "0"); /* as a footprint is */
    if (study->axis_count > 0 && !is_free &&
        (study->cost_given || strcmp(study->method, "one-at-a-time") != 0)) {
        print_cheapest(page);
        print_front(page);
    }
    print_kernels(page);
    print_work(page);
    print_slots(page);
    print_misses(page);
    print_warnings(page);
}

static bool fits_screen(Page page)
{
    char *text = NULL;
    size_t length = 0;
    page.screen.out = open_memstream(&text, &length);
    if (!page.screen.out)
        return false;
    print_page(&page);
    fclose(page.screen.out);
    int lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    free(text);
    return lines <= MOST_LINES;
}

/* Starts from the rows that always fit, and then gives each section more rows in turn while the
 * screen has room. */
static void share_out_rows(Page *page)
{
    int kernels = page->study->kernel_count, axes = page->study->axis_count;
    const struct {
        Section section;
        int least, most;
    } wishes[] = {{KNEES, 4, axes <= FEW_AXES ? axes : 0},
                  {SLOTS, 1, 3},
                  {MISSES, 1, 3},
                  {KERNELS, 4, kernels <= SMALL_SUITE ? kernels : SMALL_SUITE / 2},
                  {KNEES, 4, 6},
                  {NOTES, 2, MIN(2 * axes, 4)},
                  {WARNINGS, 2, 3},
                  {SLOTS, 4, MIN(kernels, SMALL_SUITE)},
                  {MISSES, 4, MIN(kernels, SMALL_SUITE)},
                  {EFFECTS, MIN(axes, 4), 6},
                  {KNEES, 7, MIN(axes, MOST_LINES)},
                  {KERNELS, 7, MIN(kernels, MOST_LINES)},
                  {SLOTS, SMALL_SUITE + 1, MIN(kernels, MOST_LINES)},
                  {NOTES, 5, MIN(2 * axes, MOST_LINES)},
                  {WARNINGS, 4, 8},
                  {EFFECTS, 7, MIN(axes, MOST_LINES)},
                  {WORK, MIN(kernels, 4), MIN(kernels, MOST_LINES)}};
    page->rows[KNEES] = page->rows[KERNELS] = 3;
    page->rows[WARNINGS] = page->rows[NOTES] = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++) {
        Page wished = *page;
        int *rows = &wished.rows[wishes[i].section];
        const int least = MAX(wishes[i].least, *rows + 1);
        for (*rows = wishes[i].most; *rows >= least; --*rows) {
            if (fits_screen(wished)) {
                *page = wished;
                break;
            }
        }
    }
}

bool print_summary(const char *path, bool whole, FILE *out, GError **error)
{
    g_autoptr(Answers) answers = answers_read(path, false, error);
    if (!answers)
        return false;
    g_autofree int *axes = axes_by_effect(answers);
    g_autofree int *kernels = kernels_by_spread(answers);
    Page page = {answers, answers->study, path, axes, kernels, screen_of(out), whole, {0}};
    if (!whole)
        share_out_rows(&page);
    print_page(&page);
    return true;
}
