/* What a reader should know before trusting the answers. */
#include <math.h>
#include <string.h>

#include "report/stages.h"
#include "report/wording.h"

static void G_GNUC_PRINTF(2, 3) warn(Answers *answers, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(answers->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void warn_of_status(Answers *answers, Status status, const char *what)
{
    const Description *study = answers->study;
    if (answers->status_counts[status] == 0)
        return;
    g_autofree char *point = point_text(study->parameters, answers->factors, study->axis_count,
                                        answers->status_points[status]);
    warn(answers, "%s %s; the first is %s at %s",
         count_word(answers->status_counts[status], "simulation").text, what,
         study->kernels[answers->status_kernels[status]], point);
}

static bool warn_of_baselines(Answers *answers)
{
    int failed = 0, first = NOWHERE;
    for (int k = 0; k < answers->suite; k++)
        if (isnan(answers->summaries[k].baseline) && failed++ == 0)
            first = k;
    if (failed > 0)
        warn(answers, "the suite's answers leave out %s whose baseline failed; the first is %s",
             count_word(failed, "kernel").text, answers->study->kernels[first]);
    return failed < answers->suite;
}

typedef enum { HAS_EFFECT, IDLE_EVERYWHERE, IDLE_ALONE } Idleness;

static Idleness idleness_of(const Answers *answers, int a)
{
    const Axis *axis = &answers->axes[a];
    bool no_share = axis->shares && axis->shares[answers->suite].total.value == 0 &&
                    answers->factors[a].level_count > 1;
    if (axis->knees && !axis->is_flat)
        return HAS_EFFECT;
    switch (answers->ranking) {
    case RANKING_GRID:
    case RANKING_SALTELLI:
        return no_share ? IDLE_EVERYWHERE : HAS_EFFECT;
    case RANKING_PARTIAL_GRID:
        return no_share && axis->is_flat ? IDLE_EVERYWHERE : HAS_EFFECT;
    case RANKING_ONE_AT_A_TIME:
        return no_share || axis->is_flat ? IDLE_ALONE : HAS_EFFECT;
    default:
        return axis->is_flat ? IDLE_ALONE : HAS_EFFECT;
    }
}

static void warn_of_idle_axes(Answers *answers, Idleness idleness, const char *where)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int a = 0; a < answers->study->axis_count; a++)
        if (idleness_of(answers, a) == idleness)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", answers->axes[a].name);
    if (names->len)
        warn(answers, "changed nothing %s: %s", where, names->str);
}

static void warn_of_rise(Answers *answers, const Axis *axis)
{
    g_autofree char *others =
        axis->rise_count > 1
            ? g_strdup_printf(" (and %s)", count_word(axis->rise_count - 1, "other kernel").text)
            : g_strdup("");
    warn(answers, "more %s is slower: %s loses %s from %s to %s%s", axis->name,
         answers->study->kernels[axis->rise_kernel], percent_word(axis->rise.loss).text,
         curve_word(axis, axis->rise.from).text, curve_word(axis, axis->rise.to).text, others);
}

/* The plain Sobol sequence needs 2^d points before its first d dimensions are independent. */
static void warn_of_sequence(Answers *answers)
{
    const Description *study = answers->study;
    bool is_saltelli = answers->ranking == RANKING_SALTELLI;
    bool is_sobol = answers->ranking == RANKING_SAMPLE && g_str_equal(study->method, "sobol");
    if ((!is_saltelli && !is_sobol) || strstr(study->resolved_config, "\nsequence = "))
        return;
    int64_t samples = study->point_count / (is_saltelli ? study->axis_count + 2 : 1);
    if (study->axis_count * (is_saltelli ? 2 : 1) > g_bit_nth_msf(samples, -1))
        warn(answers,
             "the shares and their intervals are suspect: these points are of [design] sequence = "
             "1, which can correlate some of %d axes; run the study again with --force --set "
             "design.sequence=2",
             study->axis_count);
}

/* The intervals still hold then, but an idle axis can head the table. */
static void warn_of_few_points(Answers *answers)
{
    enum { FEWEST_POINTS_AN_AXIS = 2 };
    const Description *study = answers->study;
    if (answers->ranking == RANKING_SAMPLE &&
        study->point_count < (int64_t)FEWEST_POINTS_AN_AXIS * study->axis_count)
        warn(answers,
             "%s are too few to rank %d axes, so the order of the shares is largely chance; "
             "simulate more",
             count_word(study->point_count, "point").text, study->axis_count);
}

void find_warnings(Answers *answers)
{
    const Description *study = answers->study;
    bool any_runs = warn_of_baselines(answers);
    warn_of_sequence(answers);
    warn_of_few_points(answers);
    warn_of_status(answers, STATUS_STUCK, "got stuck");
    warn_of_status(answers, STATUS_INVALID, "had an invalid machine");
    warn_of_status(answers, STATUS_APPROXIMATE, "found no steady state (approximate figures)");
    if (any_runs) {
        warn_of_idle_axes(answers, IDLE_EVERYWHERE, "at any point");
        warn_of_idle_axes(answers, IDLE_ALONE, "when varied alone");
    }
    for (int a = 0; a < study->axis_count; a++)
        if (answers->axes[a].rise_count > 0)
            warn_of_rise(answers, &answers->axes[a]);
    for (char **warning = study->warnings; *warning; warning++)
        warn(answers, "%s", *warning);
}
