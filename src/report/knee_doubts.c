/* What is known against a knee: the kernels that it rests on, and where it lies in its range. */
#include <math.h>

#include "model/doubt.h"
#include "report/sampling.h"
#include "report/stages.h"
#include "report/wording.h"

int place_of_reading(const Axis *axis, const Knee *knee, Reading reading)
{
    if (reading == READING_SATURATION)
        return axis->is_delay || axis->is_switch ? NOWHERE : knee->saturates_at;
    return axis->has_ceiling ? knee->largest_safe : knee->smallest_safe;
}

Word curve_word(const Axis *axis, int at)
{
    return at == NOWHERE ? (Word){"none"} : setting_word(axis->name, axis->curve_values[at]);
}

char *safe_text(const Axis *axis, const Knee *knee)
{
    int safe = place_of_reading(axis, knee, READING_SAFE);
    if (safe == NOWHERE)
        return g_strdup("none");
    if (axis->is_switch)
        return g_strdup(knee->fails_at == NOWHERE && axis->curve_count > 1
                            ? "either"
                            : curve_word(axis, safe).text);
    double value = axis->curve_values[safe];
    return g_strconcat(isinf(value)        ? ""
                       : axis->has_ceiling ? "<= "
                                           : ">= ",
                       curve_word(axis, safe).text, NULL);
}

/* A knee at an end of the swept range is not in doubt if the parameter can go no further, or if the
 * next value is known to be unsafe. */
static void tell_range(Remarks **remarks, const Axis *axis, const Knee *knee, Reading reading)
{
    const char *kind = DOUBT_NAMES[DOUBT_RANGE];
    const double *values = axis->curve_values;
    int at = place_of_reading(axis, knee, reading), last = axis->curve_count - 1;
    bool open_below = values[0] > axis->minimum, open_above = values[last] < axis->maximum;
    bool is_at_bottom = at == 0 && open_below, is_at_top = at == last && open_above;
    if (at == last && last > 0 && isinf(values[last]))
        remarks_add(remarks, ABOUT_RANGE, kind,
                    "it lies somewhere above %s, the finite end of the swept range",
                    curve_word(axis, last - 1).text);
    else if (reading == READING_SATURATION && is_at_top && last > 0)
        remarks_add(remarks, ABOUT_RANGE, kind, "it still gains at %s, the end of the swept range",
                    curve_word(axis, last).text);
    else if (reading == READING_SATURATION)
        return;
    else if (axis->has_ceiling ? is_at_top : is_at_bottom)
        remarks_add(remarks, ABOUT_RANGE, kind,
                    "the knee is at the end of the swept range, and nothing %s %s was tried",
                    axis->has_ceiling ? "above" : "below", curve_word(axis, at).text);
    else if (at == NOWHERE && (axis->has_ceiling ? open_below : open_above))
        remarks_add(remarks, ABOUT_RANGE, kind,
                    "the knee, if there is one, lies beyond %s, the end of the swept range",
                    curve_word(axis, axis->has_ceiling ? 0 : last).text);
}

static void tell_sampling(Remarks **remarks, const Axis *axis, const Knee *knee)
{
    if (knee->lenient == knee->strict)
        return;
    g_autofree char *sequel =
        knee->strict == NOWHERE
            ? g_strdup_printf(", so %s may be safe, or no swept value",
                              curve_word(axis, knee->lenient).text)
            : g_strdup_printf(", so the knee may lie anywhere from %s to %s",
                              curve_word(axis, MIN(knee->lenient, knee->strict)).text,
                              curve_word(axis, MAX(knee->lenient, knee->strict)).text);
    tell_sampling_doubt(remarks, "its margin to the limit", knee->error,
                        axis->is_switch ? "" : sequel);
}

static int demand(const Axis *axis, const Knee *knee, Reading reading)
{
    return demand_at(axis, place_of_reading(axis, knee, reading));
}

static char *alternative_text(const Axis *axis, Reading reading, bool differs)
{
    int at = place_of_reading(axis, &axis->sound_knee, reading);
    const char *still = differs ? "" : "still ";
    if (at == NOWHERE)
        return g_strdup_printf("%sno swept value of %s is enough", still, axis->name);
    if (reading == READING_SATURATION)
        return g_strdup_printf("%s saturates at %s", axis->name, curve_word(axis, at).text);
    g_autofree char *safe = safe_text(axis, &axis->sound_knee);
    return g_strdup_printf("%s%s %s", still, axis->name, safe);
}

static void tell_suspects(Remarks **remarks, const Answers *answers, const Axis *axis,
                          Reading reading)
{
    const Knee *knee = &axis->knees[answers->suite];
    int sound_demand = demand(axis, &axis->sound_knee, reading);
    bool differs = !axis->has_sound_knee || demand(axis, knee, reading) != sound_demand;
    int setter = reading == READING_SAFE ? knee->kernel : NOWHERE;
    if (!differs && (setter == NOWHERE || is_sound(answers, axis, setter)))
        return;
    Suspects suspects = {0};
    for (int i = -1; i < answers->suite; i++) { /* The kernel that sets the knee comes first. */
        int k = i < 0 ? setter : i;
        if (k == NOWHERE || i == setter || !decides(answers, k) || is_sound(answers, axis, k))
            continue;
        bool has_say = !axis->has_sound_knee || answers->judges_mean ||
                       demand(axis, &axis->knees[k], reading) > sound_demand;
        if ((i < 0 || (differs && has_say)) && add_suspect(&suspects, answers->study->kernels[k]))
            tell_kernel_doubts(remarks, answers->doubts, k, axis->knees[k].unsteady);
    }
    g_autofree char *answer =
        axis->has_sound_knee ? alternative_text(axis, reading, differs) : NULL;
    tell_alternative(remarks, suspects, answer);
}

Remarks *doubts_of_knee(const Answers *answers, const Axis *axis, int kernel, Reading reading)
{
    if (reading == READING_SATURATION && (axis->is_delay || axis->is_switch))
        return NULL;
    Remarks *remarks = NULL;
    if (kernel == answers->suite)
        tell_suspects(&remarks, answers, axis, reading);
    else
        tell_kernel_doubts(&remarks, answers->doubts, kernel, axis->knees[kernel].unsteady);
    if (reading == READING_SAFE)
        tell_sampling(&remarks, axis, &axis->knees[kernel]);
    if (!isnan(answers->summaries[kernel].baseline) && !axis->is_switch)
        tell_range(&remarks, axis, &axis->knees[kernel], reading);
    tell_shared_doubts(&remarks, answers->doubts);
    return remarks;
}
