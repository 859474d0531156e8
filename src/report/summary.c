#include "report/summary.h"

#include <math.h>
#include <string.h>

#include "report/answers.h"
#include "report/columns.h"
#include "report/wording.h"

enum { PARAMETER_ROWS = 6, KERNEL_ROWS = 12, WARNING_ROWS = 3 };

static const double least_printed_share = 0.0005;

typedef struct {
    const Answers *answers;
    const Description *study;
    FILE *out;
    bool whole;
} Page;

static int rows_for(const Page *page, int count, int most)
{
    return page->whole ? count : MIN(count, most);
}

static int lines_for(const Page *page, int most)
{
    return page->whole ? G_MAXINT : most;
}

static void print_heading(const Page *page, const char *title, int shown, int count)
{
    fprintf(page->out, "\n%s", title);
    if (shown < count)
        fprintf(page->out, " (%d of %d; see show --all)", shown, count);
    fputc('\n', page->out);
}

static int greater_key_first(gconstpointer a, gconstpointer b, gpointer keys)
{
    double left = ((double *)keys)[*(const int *)a], right = ((double *)keys)[*(const int *)b];
    return isnan(left) || isnan(right) ? !isnan(right) - !isnan(left)
                                       : (left < right) - (left > right);
}

/* The indices by falling key, NaN last. Equal keys keep their order. */
static int *order_by(double *keys, int count)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, greater_key_first, keys);
    return (int *)g_array_free(order, FALSE);
}

static int *axes_by_effect(const Answers *answers)
{
    int count = answers->study->axis_count;
    g_autofree double *keys = g_new0(double, count);
    for (int a = 0; a < count; a++)
        if (answers->axes[a].shares)
            keys[a] = answers->axes[a].shares[answers->suite].total.value;
    return order_by(keys, count);
}

static Word curve_word(const Axis *axis, int at)
{
    return at == NOWHERE ? (Word){"none"} : value_word(axis->curve_values[at]);
}

static void add_knee(const Page *page, Columns *table, const Axis *axis)
{
    const Knee *knee = &axis->knees[page->answers->suite];
    int safe = axis->is_delay ? knee->largest_safe : knee->smallest_safe;
    bool is_bound = safe != NOWHERE && isfinite(axis->curve_values[safe]);
    const char *side = !is_bound ? "" : axis->is_delay ? "<= " : ">= ";
    g_autofree char *range = g_strconcat(side, curve_word(axis, safe).text, NULL);
    Word baseline = value_word(axis->baseline);
    Word saturation = axis->is_delay ? (Word){""} : curve_word(axis, knee->saturates_at);
    if (knee->fails_at == NOWHERE) {
        columns_add(table, axis->name, baseline.text, range, saturation.text,
                    safe == NOWHERE ? "" : "(all safe)", "", "", "");
        return;
    }
    Word loss = isnan(knee->loss) ? (Word){"fails"} : percent_word(knee->loss);
    columns_add(table, axis->name, baseline.text, range, saturation.text,
                page->study->kernels[knee->kernel], loss.text,
                curve_word(axis, knee->fails_at).text,
                knee->stall == NOWHERE ? "" : dimensions[DIMENSION_STALL].labels[knee->stall]);
}

static void print_knees(const Page *page, const int *order)
{
    int count = page->study->axis_count, shown = rows_for(page, count, PARAMETER_ROWS);
    g_autofree char *title =
        g_strdup_printf("Knees: each parameter alone, keeping every kernel within %g%%",
                        100 * page->study->max_loss);
    print_heading(page, title, shown, count);
    g_autoptr(Columns) table = columns_new("lrrrlrrl", !page->whole);
    columns_add(table, "parameter", "baseline", "safe", "saturates", "set by", "losing", "at",
                "stalling on");
    for (int i = 0; i < shown; i++)
        if (page->answers->axes[order[i]].knees)
            add_knee(page, table, &page->answers->axes[order[i]]);
    columns_print(table, page->out);
}

static Word interval_word(Estimate estimate)
{
    Word word = {""};
    if (!isnan(estimate.low))
        g_snprintf(word.text, sizeof word.text, "%.1f-%.1f%%", 100 * estimate.low,
                   100 * estimate.high);
    return word;
}

static void print_effects(const Page *page, const int *order)
{
    static const char *const methods[] = {
        [RANKING_GRID] = "exact, on the full grid",
        [RANKING_PARTIAL_GRID] = "exact for the points kept, not a full grid",
        [RANKING_SALTELLI] = "Sobol indices from Saltelli's design",
        [RANKING_SAMPLE] = "Sobol indices estimated from the sample",
        [RANKING_ONE_AT_A_TIME] = "one at a time, so without interactions"};
    const Answers *answers = page->answers;
    int count = page->study->axis_count, shown = rows_for(page, count, PARAMETER_ROWS);
    g_autofree char *title = g_strdup_printf("Share of variance: %s", methods[answers->ranking]);
    print_heading(page, title, shown, count);
    g_autoptr(Columns) table = columns_new("lrrrrl", !page->whole);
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
    columns_print(table, page->out);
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
    fputc('\n', page->out);
    if (cheapest->point == NOWHERE) {
        fprintf(page->out, "No point keeps every kernel within %g%% of the baseline\n", percent);
    } else {
        g_autofree char *machine = choice_text(page, cheapest);
        g_autofree char *worst =
            cheapest->worst_loss > 0
                ? g_strdup_printf("worst kernel %s (%s)", change_word(cheapest->worst_loss).text,
                                  page->study->kernels[cheapest->worst_kernel])
                : g_strdup("no kernel is slower");
        print_wrapped(page->out, lines_for(page, 3), "Cheapest machine%s within %g%%: %s",
                      strcmp(page->study->method, "search") == 0 ? " found" : "", percent, machine);
        print_wrapped(page->out, lines_for(page, 1),
                      "  cost %s against the baseline's %s; suite %s; %s",
                      value_word(cheapest->cost).text, value_word(page->study->baseline_cost).text,
                      change_word(cheapest->loss).text, worst);
    }
    print_wrapped(page->out, lines_for(page, 1), "  cost = %s",
                  page->study->cost_given
                      ? page->study->cost
                      : "the sum of sizes relative to the baseline, not an area; see [goal] cost");
}

static void print_whole_front(const Page *page)
{
    const GArray *front = page->answers->front;
    print_heading(page, "Pareto front: cost against the suite's cycles", 0, 0);
    g_autoptr(Columns) table = columns_new("rrrll", FALSE);
    columns_add(table, "cost", "suite", "worst", "worst kernel", "machine");
    for (guint i = 0; i < front->len; i++) {
        const Choice *choice = &g_array_index(front, Choice, i);
        g_autofree char *machine = choice_text(page, choice);
        columns_add(table, value_word(choice->cost).text, change_word(choice->loss).text,
                    change_word(choice->worst_loss).text,
                    page->study->kernels[choice->worst_kernel], machine);
    }
    columns_print(table, page->out);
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
    print_wrapped(
        page->out, 1, "  Pareto front: %s, from cost %s (suite %s) to cost %s (%s); see show --all",
        count_word(front->len, "machine").text, value_word(first->cost).text,
        change_word(first->loss).text, value_word(last->cost).text, change_word(last->loss).text);
}

static void add_outcome(const Page *page, Columns *table, const char *name, const Outcome *outcome)
{
    g_autofree char *limit = NULL;
    if (outcome->limit_axis != NOWHERE) {
        const Axis *axis = &page->answers->axes[outcome->limit_axis];
        limit = g_strdup_printf("%s=%s %s", axis->name, curve_word(axis, outcome->limit_at).text,
                                change_word(outcome->limit_loss).text);
    }
    Word baseline = isnan(outcome->baseline) ? (Word){"failed"} : cycles_word(outcome->baseline);
    if (page->study->parameter_count == 0)
        columns_add(table, name, baseline.text, "", "", "", "", "");
    else
        columns_add(table, name, baseline.text, cycles_word(outcome->best).text,
                    change_word(outcome->best / outcome->baseline - 1).text,
                    cycles_word(outcome->worst).text,
                    change_word(outcome->worst / outcome->baseline - 1).text, limit ? limit : "");
}

static void print_kernels(const Page *page)
{
    const Answers *answers = page->answers;
    int count = answers->suite;
    int shown = page->whole || count <= KERNEL_ROWS ? count : KERNEL_ROWS * 2 / 3;
    bool swept = page->study->parameter_count > 0;
    g_autofree double *keys = g_new0(double, count);
    for (int k = 0; shown < count && k < count; k++)
        keys[k] = answers->outcomes[k].worst / (swept ? answers->outcomes[k].best : 1);
    g_autofree int *order = order_by(keys, count);
    print_heading(page,
                  shown == count ? "Cycles per iteration"
                  : swept        ? "Cycles per iteration, of the kernels that vary most"
                                 : "Cycles per iteration, of the slowest kernels",
                  shown, count);
    g_autoptr(Columns) table = columns_new("lrrrrrl", !page->whole);
    columns_add(table, "kernel", "baseline", "best", "", "worst", "", "gains most from");
    for (int i = 0; i < shown; i++)
        add_outcome(page, table, page->study->kernels[order[i]], &answers->outcomes[order[i]]);
    if (count > 1)
        add_outcome(page, table, "(geometric mean)", &answers->outcomes[count]);
    columns_print(table, page->out);
}

static void print_warnings(const Page *page)
{
    const GPtrArray *warnings = page->answers->warnings;
    int count = (int)warnings->len, shown = rows_for(page, count, WARNING_ROWS);
    if (count > 0)
        print_heading(page, "Warnings", shown, count);
    for (int i = 0; i < shown; i++)
        print_wrapped(page->out, lines_for(page, 2), "  %s", (const char *)warnings->pdata[i]);
}

static bool print_page(const char *path, bool whole, FILE *out, GError **error)
{
    g_autoptr(Answers) answers = answers_read(path, false, error);
    if (!answers)
        return false;
    const Description *study = answers->study;
    Page page = {answers, study, out, whole};
    print_wrapped(out, lines_for(&page, 2), "%s: %s, %s at %s (%s), %s", path, study->cpu,
                  count_word(study->kernel_count, "kernel").text,
                  count_word(study->point_count, "point").text, study->method,
                  study->iterations ? count_word(study->iterations, "iteration").text
                                    : "steady state");
    g_autofree int *order = axes_by_effect(answers);
    if (study->curve_count > 0)
        print_knees(&page, order);
    if (study->axis_count > 1 && answers->ranking != RANKING_NONE)
        print_effects(&page, order);
    if (study->axis_count > 0 &&
        (study->cost_given || strcmp(study->method, "one-at-a-time") != 0)) {
        print_cheapest(&page);
        print_front(&page);
    }
    print_kernels(&page);
    print_warnings(&page);
    return true;
}

bool print_summary(const char *results_path, FILE *out, GError **error)
{
    return print_page(results_path, false, out, error);
}

bool print_whole_summary(const char *results_path, FILE *out, GError **error)
{
    return print_page(results_path, true, out, error);
}
