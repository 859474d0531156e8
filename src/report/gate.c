#include "report/gate.h"

#include <math.h>

#include "analysis/curve.h"
#include "report/json_stream.h"
#include "report/sampling.h"
#include "report/wording.h"
#include "support/text.h"

typedef struct {
    const Comparison *comparison;
    double most_change;
    bool every_point;
} Gate;

static bool fails_at_baseline(const Gate *gate, const Contest *contest)
{
    return !isnan(contest->cycles[SIDE_A]) &&
           !within_loss(1 + contest->change, 1, gate->most_change);
}

static bool fails_at_a_point(const Gate *gate, const Contest *contest)
{
    return contest->lost_count > 0 ||
           !within_loss(1 + contest->wins[SIDE_A].change, 1, gate->most_change);
}

static bool check_baselines(const Gate *gate, const GPtrArray *contests, GError **error)
{
    const char *path = results_path(gate->comparison->results[SIDE_B]);
    const Contest *worst = NULL;
    const char *lost = gate->comparison->missing;
    int count = 0;
    for (guint i = 0; i < contests->len; i++) {
        const Contest *contest = contests->pdata[i];
        if (!fails_at_baseline(gate, contest))
            continue;
        if (isnan(contest->change))
            lost = contest->name;
        else if (count++ == 0 || contest->change > worst->change)
            worst = contest;
    }
    if (!worst && !lost)
        return true;
    g_autofree char *name = excerpt_text(worst ? worst->name : lost);
    g_autofree char *work = worst && worst->has_work && worst->work[SIDE_A] != worst->work[SIDE_B]
                                ? g_strdup_printf(", with work of %s in an iteration against %s",
                                                  value_word(worst->work[SIDE_B]).text,
                                                  value_word(worst->work[SIDE_A]).text)
                                : g_strdup("");
    if (worst)
        return fail(error, ERROR_JOB, "%s: %s slower by more than %g%%; the worst is %s, at %s%s",
                    path, count_word(count, "kernel").text, 100 * gate->most_change, name,
                    change_word(worst->change).text, work);
    return fail(error, ERROR_JOB, "%s: no result for %s, so it cannot be shown to be no slower",
                path, name);
}

static bool check_points(const Gate *gate, const GPtrArray *contests, GError **error)
{
    const Comparison *comparison = gate->comparison;
    const char *path = results_path(comparison->results[SIDE_B]);
    if (comparison->shared_points == 0)
        return fail(error, ERROR_JOB, "%s: shares no swept point with %s; sweep the same values",
                    path, results_path(comparison->results[SIDE_A]));
    const Contest *worst = NULL, *lost = NULL;
    for (guint i = 0; i < contests->len; i++) {
        const Contest *contest = contests->pdata[i];
        if (!fails_at_a_point(gate, contest))
            continue;
        if (!worst || contest->wins[SIDE_A].change > worst->wins[SIDE_A].change)
            worst = contest;
        if (contest->lost_count > 0 && !lost)
            lost = contest;
    }
    if (!worst)
        return true;
    g_autofree char *name = excerpt_text(lost ? lost->name : worst->name);
    if (lost)
        return fail(error, ERROR_JOB, "%s: %s fails at %s where it runs in A", path, name,
                    count_word(lost->lost_count, "point").text);
    const Wins *lead = &worst->wins[SIDE_A];
    const Description *study = comparison->studies[SIDE_A];
    g_autofree char *point =
        point_text(study->parameters, comparison->factors, study->axis_count, lead->point);
    return fail(error, ERROR_JOB, "%s: %s is slower by more than %g%%: %s at %s", path, name,
                100 * gate->most_change, change_word(lead->change).text, point);
}

static bool check(const Gate *gate, const GPtrArray *contests, GError **error)
{
    return check_baselines(gate, contests, error) &&
           (!gate->every_point || check_points(gate, contests, error));
}

/* A pass rests on every kernel, and a failure on those that fail. */
static Remarks *find_doubts(const Gate *gate, const GPtrArray *contests, bool passes)
{
    const Comparison *comparison = gate->comparison;
    Remarks *remarks = NULL;
    Suspects suspects = {0};
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    for (guint i = 0; i < contests->len; i++) {
        Contest *contest = contests->pdata[i];
        bool has_say = passes || fails_at_baseline(gate, contest) ||
                       (gate->every_point && fails_at_a_point(gate, contest));
        g_autofree char *name = excerpt_text(contest->name);
        g_autofree char *margin = g_strconcat(name, ": its margin to the limit", NULL);
        if (has_say && is_within_error(contest->change, gate->most_change, contest->error))
            tell_sampling_doubt(&remarks, margin, contest->error, "");
        if (!contest_is_doubted(comparison, contest))
            g_ptr_array_add(sound, contest);
        else if (has_say && add_suspect(&suspects, contest->name))
            tell_contest_doubts(&remarks, comparison, contest);
    }
    const char *answer = !check(gate, sound, NULL) ? "the gate still fails"
                         : sound->len == 0         ? NULL
                         : passes                  ? "the gate still passes"
                                                   : "the gate passes";
    tell_alternative(&remarks, suspects, answer);
    for (int side = 0; side < SIDES; side++)
        tell_shared_doubts(&remarks, comparison->doubts[side]);
    return remarks;
}

GateVerdict judge(const Comparison *comparison, double most_change, bool every_point)
{
    Gate gate = {comparison, most_change, every_point};
    g_autoptr(GPtrArray) contests = g_ptr_array_new();
    for (guint i = 0; i < comparison->contests->len; i++)
        if (g_array_index(comparison->contests, Contest, i).weight > 0)
            g_ptr_array_add(contests, &g_array_index(comparison->contests, Contest, i));
    GateVerdict verdict = {0};
    if (check(&gate, contests, &verdict.failure) && contests->len == 0)
        fail(&verdict.failure, ERROR_JOB,
             "%s: every kernel that is compared has weight 0, so the gate has nothing to judge",
             results_path(comparison->results[SIDE_A]));
    if (!verdict.failure && !every_point && comparison->shared_points > 0)
        check_points(&gate, contests, &verdict.excess);
    verdict.doubts = find_doubts(&gate, contests, !verdict.failure);
    return verdict;
}

void verdict_clear(GateVerdict *verdict)
{
    g_clear_error(&verdict->failure);
    g_clear_error(&verdict->excess);
    g_clear_pointer(&verdict->doubts, remarks_free);
}

json_t *verdict_json(const GateVerdict *verdict)
{
    return json_pack("{sb so so}", "passes", !verdict->failure, "reason",
                     verdict->failure ? text_json(verdict->failure->message) : json_null(),
                     "doubts", remarks_json(verdict->doubts));
}
