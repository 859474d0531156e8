#include "cli/explain_recording.h"

#include "study/profiler.h"
#include "views/format.h"

enum { DEFAULT_ROWS = 10, MOST_ROWS = 1000000 };

void add_profile_flags(GArray *flags, ProfileFlags *values)
{
    const Flag rows[] = {
        {"top", FLAG_NUMBER, &values->rows, "N", .minimum = 1, .maximum = MOST_ROWS,
         .help = "Of a recording: so many functions, loops, loads and branches (10)"},
        {"windows", FLAG_TEXT, &values->windows, "N|auto|all",
         .help = "Of a recording: in place of the study's own"},
    };
    g_array_append_vals(flags, rows, G_N_ELEMENTS(rows));
}

static bool set_windows(const char *word, Program *program, GError **error)
{
    if (!word)
        return true;
    program->windows = g_ascii_strcasecmp(word, "all") == 0 ? WINDOWS_ALL : WINDOWS_AUTO;
    return program->windows == WINDOWS_ALL || g_ascii_strcasecmp(word, "auto") == 0 ||
           (parse_integer(word, &program->windows) && program->windows >= 1 &&
            program->windows <= MOST_WINDOWS) ||
           fail(error, ERROR_USAGE, "--windows: give a number from 1 to %d, auto or all",
                MOST_WINDOWS);
}

bool suit_flags_to_kernels(const ViewFlags *view, const ProfileFlags *flags, Kernel *kernel,
                           Kernel *other, GError **error)
{
    g_autofree char *name = excerpt_text(kernel->name);
    g_autofree char *other_name = excerpt_text(other->name);
    if (!kernel->program != !other->program)
        return fail(error, ERROR_USAGE,
                    "%s is a recording and %s is not, so they have no measure in common; explain "
                    "each alone, or take the recording's loops with hot_loops",
                    kernel->program ? name : other_name, kernel->program ? other_name : name);
    if (!kernel->program)
        return (!flags->rows && !flags->windows) ||
               fail(error, ERROR_USAGE, "--%s is for a recording, and %s is not one",
                    flags->rows ? "top" : "windows", name);

    ViewFlags of_loops = *view;
    of_loops.views[VIEW_SUMMARY].on = false;
    if (asks_for_views(&of_loops))
        return fail(error, ERROR_USAGE,
                    "llvm-mca's views are of a loop, and %s is a recording; leave them out for its "
                    "profile, or run a study with hot_loops = 90%% under [kernels] and explain one "
                    "of its loops",
                    name);
    if (view->iterations > 1)
        return fail(error, ERROR_USAGE,
                    "--iterations: the one iteration of the recording %s is its whole run; "
                    "--windows sets how much of it is simulated",
                    name);
    return set_windows(flags->windows, kernel->program, error) &&
           set_windows(flags->windows, other->program, error);
}

static void add_json(const ProfileSubjects *subjects, const Profile *profiles, guint rows,
                     json_t *document)
{
    json_t *runs = json_array();
    for (int which = 0; which < subjects->count; which++) {
        json_t *run = profile_json(&profiles[which], rows);
        json_object_set_new(run, "Name", json_text(subjects->stored[which]->kernel->name));
        json_object_set_new(run, "Point", json_text(subjects->points[which].label));
        json_array_append_new(runs, run);
    }
    json_object_set_new(document, "Recordings", runs);
    if (subjects->count == 2)
        json_object_set_new(document, "Contrast", profile_contrast_json(profiles, rows));
}

bool add_profiles(const ProfileSubjects *subjects, const ProfileFlags *flags, GString *text,
                  json_t *document, GError **error)
{
    const guint rows = flags->rows ? (guint)flags->rows : DEFAULT_ROWS;
    Profile profiles[2] = {0};
    bool has_run = true;
    for (int which = 0; has_run && which < subjects->count; which++)
        has_run = profile_recording(&profiles[which], subjects->stored[which]->target,
                                    &subjects->scenarios[which], rows, error);
    if (has_run && document)
        add_json(subjects, profiles, rows, document);
    else if (has_run && subjects->count == 2)
        profile_contrast_print(profiles, rows, text);
    else if (has_run)
        profile_print(profiles, rows, text);
    profile_clear(&profiles[0]);
    profile_clear(&profiles[1]);
    return has_run;
}
