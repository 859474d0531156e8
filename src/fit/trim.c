#include "fit/trim.h"

#include <math.h>

static Knob *knob_at(const Training *training, guint index)
{
    return &g_array_index(training->knobs, Knob, index);
}

static bool is_turned_family(const Knob *knob)
{
    return knob->kin && !isnan(knob->value);
}

static bool has_member(const Knob *family, const Parameter *parameter)
{
    for (guint i = 0; i < family->kin->len; i++)
        if (parameter_equal(&g_array_index(family->kin, Parameter, i), parameter))
            return true;
    return parameter_equal(&family->parameter, parameter);
}

static bool follows_a_family(const Training *training, const Knob *knob)
{
    for (guint i = 0; !knob->kin && isnan(knob->value) && i < training->knobs->len; i++)
        if (is_turned_family(knob_at(training, i)) &&
            has_member(knob_at(training, i), &knob->parameter))
            return true;
    return false;
}

static void remove_member(Knob *family, const Parameter *parameter)
{
    GArray *kin = family->kin;
    for (guint i = kin->len; i-- > 0;)
        if (parameter_equal(&g_array_index(kin, Parameter, i), parameter))
            g_array_remove_index(kin, i);
    if (!parameter_equal(&family->parameter, parameter))
        return;
    if (kin->len == 0) {
        family->value = NAN;
        return;
    }
    family->parameter = g_array_index(kin, Parameter, 0);
    g_array_remove_index(kin, 0);
}

void trim_families(Training *training)
{
    /* A member's own knob overrides its family's, so it can show what leaving would do. */
    g_autoptr(GPtrArray) leavers = g_ptr_array_new();
    for (int i = 0; i < (int)training->knobs->len; i++) {
        Knob *knob = knob_at(training, i);
        if (!follows_a_family(training, knob))
            continue;
        Evidence evidence = weigh_value(training, i, knob->start, -INFINITY);
        if (!evidence.dropped && -evidence.gain < least_gain(training, i) / 4) {
            predictor_set(training->predictor, i, knob->start);
            g_ptr_array_add(leavers, knob);
        }
    }
    for (guint l = 0; l < leavers->len; l++) {
        Knob *leaver = leavers->pdata[l];
        leaver->value = NAN;
        for (guint i = 0; i < training->knobs->len; i++)
            if (is_turned_family(knob_at(training, i)))
                remove_member(knob_at(training, i), &leaver->parameter);
    }
}
