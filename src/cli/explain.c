/* mca-sweep explain: the views for one kernel at one point of a study, or a contrast with
 * another point or kernel. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/delivery.h"
#include "cli/explain_recording.h"
#include "report/answers.h"
#include "report/comparison.h"
#include "study/stored_point.h"
#include "views/contrast.h"

/* For a steady study: enough for warm-up and drain to be about a thousandth of the run. */
enum { STEADY_ITERATIONS = 10000 };

typedef struct {
    ViewFlags view;
    ProfileFlags profile;
    const char *path;
    const char *kernel;
    const char *model;
    GPtrArray *at;
    GPtrArray *versus; /* the changes to the point, without the next two */
    const char *other_kernel;
    const char *other_path;
} ExplainRequest;

typedef struct {
    const ExplainRequest *request;
    const StoredStudy *stored[2]; /* the same twice, unless kernels are contrasted */
    Remarks *doubts;
    StoredPoint points[2];
    Scenario scenarios[2];
    int count;
} Explanation;

static void explanation_clear(Explanation *explanation)
{
    for (int i = 0; i < explanation->count; i++) {
        scenario_clear(&explanation->scenarios[i]);
        stored_point_clear(&explanation->points[i]);
    }
    remarks_free(explanation->doubts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Explanation, explanation_clear)

static bool take_once(const char **subject, const char *text, const char *noun, GError **error)
{
    if (*subject)
        return fail(error, ERROR_USAGE, "--versus names more than one %s; give only one", noun);
    *subject = text;
    return true;
}

/* Takes kernel=NAME and file=PATH out of the changes. Each fills its text, as names hold commas. */
static bool take_other_subject(ExplainRequest *request, GError **error)
{
    for (guint i = 0; i < request->versus->len;) {
        const char *text = request->versus->pdata[i];
        bool is_bare = !strchr(text, '=');
        const char *value = is_bare ? text : strchr(text, '=') + 1;
        if (g_str_has_prefix(text, "file=") || (is_bare && g_str_has_suffix(text, ".h5"))) {
            if (!take_once(&request->other_path, value, "file", error))
                return false;
        } else if (g_str_has_prefix(text, "kernel=") ||
                   (is_bare && !g_str_equal(text, "baseline") && !g_str_equal(text, "cheapest"))) {
            if (!take_once(&request->other_kernel, value, "kernel", error))
                return false;
        } else {
            i++;
            continue;
        }
        g_ptr_array_remove_index(request->versus, i);
    }
    return true;
}

static bool parse_request(char **argv, ExplainRequest *request, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    const Flag rows[] = {
        {"kernel", FLAG_LIST, kernels, "NAME", .help = "Needed if there are several"},
        {"model", FLAG_TEXT, &request->model, "llvm|hardware",
         .help = "In place of the study's own"},
        {"at", FLAG_LIST, request->at, "NAME=VALUE,...",
         .help = "Changes to the baseline; or cheapest; or point=N, a row of the results"},
        {"versus", FLAG_LIST, request->versus, "NAME=VALUE,...",
         .help = "Changes to that point; or baseline, cheapest, point=N, kernel=NAME, file=F.h5"},
    };
    g_autoptr(GArray) table = g_array_new(false, false, sizeof(Flag));
    g_array_append_vals(table, rows, G_N_ELEMENTS(rows));
    add_profile_flags(table, &request->profile);
    add_view_flags(table, &request->view);
    FlagSyntax syntax = {
        .command = "explain",
        .operands = "RESULTS.h5",
        .summary = "Prints llvm-mca's views for one kernel at any point of a study, or where\n"
                   "the cycles of a recording go. "
                   "With --versus, shows what differs between two\n"
                   "points or kernels, and why.",
        .flags = table};
    if (!parse_flags(&syntax, argv, &request->path, error) || !take_other_subject(request, error))
        return false;
    if (kernels->len > 1)
        g_ptr_array_add(warnings,
                        g_strdup("only the last --kernel counts; to contrast two kernels, "
                                 "name the second with --versus kernel=NAME"));
    request->kernel = kernels->len ? kernels->pdata[kernels->len - 1] : NULL;
    return request->path ||
           fail(error, ERROR_USAGE, "name a results file; see 'mca-sweep explain --help'");
}

/* Returns "point=N" for the machine that `show` calls the cheapest. */
static char *cheapest_point(const StoredStudy *stored, const char *option, GError **error)
{
    const char *path = results_path(stored->results);
    g_autoptr(Answers) answers = answers_read(path, false, error);
    if (!answers)
        return NULL;
    if (answers->cheapest.point != NOWHERE)
        return g_strdup_printf("point=%" PRId64, answers->cheapest.point);
    fail(error, ERROR_USAGE, "%s cheapest: no point of %s meets its goal", option, path);
    return NULL;
}

static bool read_all_choices(const StoredStudy *stored, const char *option, const GPtrArray *texts,
                             GArray *choices, GError **error)
{
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *text = g_str_equal(texts->pdata[i], "cheapest")
                                    ? cheapest_point(stored, option, error)
                                    : g_strdup(texts->pdata[i]);
        if (!text || !read_choices(stored, option, text, choices, error))
            return false;
    }
    return true;
}

/* The second point is the first with more changes. */
static bool add_point(Explanation *explanation, GPtrArray *warnings, GError **error)
{
    const ExplainRequest *request = explanation->request;
    const StoredStudy *stored = explanation->stored[explanation->count];
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Setting));
    if (!read_all_choices(stored, "--at", request->at, choices, error) ||
        (explanation->count == 1 &&
         !read_all_choices(stored, "--versus", request->versus, choices, error)))
        return false;
    StoredPoint *point = &explanation->points[explanation->count];
    if (!stored_point_make(point, stored, choices, warnings, error))
        return false;
    const ViewFlags *flags = &explanation->request->view;
    int64_t iterations =
        flags->iterations ? flags->iterations : explanation->stored[0]->study->iterations;
    explanation->scenarios[explanation->count++] =
        scenario_of(stored->study->stock, stored->kernel, point->settings,
                    iterations ? iterations : STEADY_ITERATIONS, !flags->no_shortcuts.on);
    return true;
}

static void print_subject(const Explanation *explanation, int which, GString *text)
{
    const StoredStudy *stored = explanation->stored[which];
    g_autofree char *name = terminal_text(stored->kernel->name);
    g_string_append_printf(text, "%s on %s", name, stored->study->stock->cpu);
    if (!stored->kernel->program)
        g_string_append_printf(text, ", %" PRId64 " iterations",
                               explanation->scenarios[which].iterations);
    const char *model = explanation->request->model;
    if (!model)
        model = results_description(stored->results)->model;
    if (model)
        g_string_append_printf(text, ", model = %s", model);
}

static bool has_two_kernels(const Explanation *explanation)
{
    return explanation->stored[0] != explanation->stored[1];
}

static void print_title(const Explanation *explanation, GString *text)
{
    const StoredStudy *stored = explanation->stored[0];
    if (explanation->count == 2 && !has_two_kernels(explanation)) {
        print_subject(explanation, 0, text);
        g_string_append_printf(text, "\nA: %s\nB: %s\n", explanation->points[0].label,
                               explanation->points[1].label);
    } else {
        for (int which = 0; which < explanation->count; which++) {
            if (has_two_kernels(explanation))
                g_string_append_printf(text, "%c: ", 'A' + which);
            print_subject(explanation, which, text);
            g_string_append_printf(text, ", at %s\n", explanation->points[which].label);
        }
    }
    for (guint i = 0; i < remarks_count(explanation->doubts); i++) {
        g_autofree char *doubt = terminal_text(remark_at(explanation->doubts, i)->text);
        g_string_append_printf(text, "? %s\n", doubt);
    }
    if (!stored->study->iterations && !stored->kernel->program)
        g_string_append(text, "The study measured the steady state; this run also has a warm-up "
                              "and a drain. --iterations sets its length.\n");
}

/* Appends to `regions` if there is one, else to `text`. */
static bool add_views(const Explanation *explanation, int which, Drain drain, GString *text,
                      json_t *regions, GError **error)
{
    const StoredPoint *point = &explanation->points[which];
    ViewOptions options =
        view_options_of(&explanation->request->view, explanation->scenarios[which].machine);
    options.drain = drain;
    g_autoptr(ViewReport) report = view_report_new(&explanation->scenarios[which], &options, error);
    if (!report)
        return false;
    if (regions) {
        json_t *region = view_report_json(report, explanation->stored[which]->kernel->name);
        json_object_set_new(region, "Point", json_string(point->label));
        json_array_append_new(regions, region);
        return true;
    }
    g_autofree char *name = terminal_text(explanation->stored[which]->kernel->name);
    if (explanation->count == 2)
        g_string_append_printf(text, "\n\n[%c] %s\n\n", 'A' + which,
                               has_two_kernels(explanation) ? name : point->label);
    view_report_print(report, text);
    return true;
}

static bool write_explanation(const Explanation *explanation, const Contrast *contrast,
                              GError **error)
{
    const ViewFlags *flags = &explanation->request->view;
    g_autoptr(GString) text = g_string_new(NULL);
    print_title(explanation, text);
    if (contrast && !flags->json.on) {
        contrast_print(contrast, g_string_append_c(text, '\n'));
    } else {
        /* Standard output is left to llvm-mca's formats. */
        fputs(text->str, stderr);
        g_string_truncate(text, 0);
    }

    g_auto(Delivery) delivery = {.path = report_path(flags)};
    json_auto_t *regions = flags->json.on ? json_array() : NULL;
    bool shows_views = !contrast || flags->json.on || asks_for_views(flags);
    for (int which = 0; shows_views && which < explanation->count; which++)
        if (!add_views(explanation, which, delivery_drain(&delivery), text, regions, error))
            return false;
    if (regions) {
        json_t *document =
            document_json(explanation->scenarios[0].machine, json_incref(regions), json_object());
        if (contrast)
            json_object_set_new(document, "Contrast", contrast_json(contrast));
        if (explanation->doubts)
            json_object_set_new(document, "doubts", remarks_json(explanation->doubts));
        print_json(text, document);
    }
    return delivery_finish(&delivery, text, error);
}

static bool write_profiles(const Explanation *explanation, GError **error)
{
    const ExplainRequest *request = explanation->request;
    g_autoptr(GString) text = g_string_new(NULL);
    print_title(explanation, text);
    json_auto_t *document = NULL;
    if (request->view.json.on) {
        fputs(text->str, stderr);
        g_string_truncate(text, 0);
        document = document_json(explanation->scenarios[0].machine, json_array(), json_object());
        if (explanation->doubts)
            json_object_set_new(document, "doubts", remarks_json(explanation->doubts));
    } else {
        g_string_append_c(text, '\n');
    }
    const ProfileSubjects subjects = {explanation->stored, explanation->points,
                                      explanation->scenarios, explanation->count};
    if (!add_profiles(&subjects, &request->profile, text, document, error))
        return false;
    if (document)
        print_json(text, json_incref(document));
    return deliver(report_path(&request->view), text, error);
}

static bool add_doubts(Explanation *explanation, const StoredStudy *stored, GError **error)
{
    g_autoptr(Doubts) known = doubts_read(stored->results, error);
    if (!known)
        return false;
    g_autoptr(Remarks) doubts = doubts_of_kernel(known, stored->kernel_index, false);
    if (stored->study->baseline.mechanisms.memory_dependences && !stored->study->stock->in_order)
        remarks_drop(&doubts, DOUBT_NAMES[DOUBT_MEMORY]);
    remarks_add_all(&explanation->doubts, doubts);
    return true;
}

/* Between kernels, a function stands for its main loop. Any other name is left as it is. */
static char *main_loop_named(const char *path, const char *name)
{
    g_autoptr(Results) results = name ? results_open(path, NULL) : NULL;
    g_autoptr(GArray) found = results ? results_kernels_named(results, name) : NULL;
    const char *main = NULL;
    for (guint i = 0; found && i < found->len; i++) {
        const Description *study = results_description(results);
        if (is_side_loop(study, g_array_index(found, int, i)))
            continue;
        if (main)
            return g_strdup(name);
        main = study->kernels[g_array_index(found, int, i)];
    }
    return g_strdup(main ? main : name);
}

/* The kernel of the other file that `compare` pairs with this one, or else the same name. */
static char *partner_of(const StoredStudy *stored, const char *other_path)
{
    char *paths[SIDES] = {(char *)results_path(stored->results), (char *)other_path};
    g_autoptr(Comparison) comparison = comparison_new(paths, NULL, NULL);
    for (guint i = 0; comparison && i < comparison->contests->len; i++) {
        const Contest *contest = &g_array_index(comparison->contests, Contest, i);
        if (contest->kernels[SIDE_A] == stored->kernel_index)
            return g_strdup(comparison->studies[SIDE_B]->kernels[contest->kernels[SIDE_B]]);
    }
    return g_strdup(stored->kernel->name);
}

static bool open_other(const ExplainRequest *request, const StoredStudy *first, StoredStudy *other,
                       GPtrArray *warnings, GError **error)
{
    const char *path = request->other_path ? request->other_path : request->path;
    g_autofree char *kernel = request->other_kernel ? main_loop_named(path, request->other_kernel)
                                                    : partner_of(first, path);
    if (check_destination(report_path(&request->view), path, error) &&
        stored_study_open(other, path, kernel, request->model, printing_options_of(&request->view),
                          warnings, error))
        return true;
    g_prefix_error(error, "--versus: ");
    return false;
}

static Yardstick yardstick_for(Explanation *explanation)
{
    Yardstick yardstick = {.unit = PER_ELEMENT};
    Rival rivals[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const Description *study = results_description(explanation->stored[side]->results);
        int kernel = explanation->stored[side]->kernel_index;
        rivals[side] = (Rival){study, kernel};
        yardstick.flops[side] = study->flops ? study->flops[kernel] : NAN;
        yardstick.unit = study->work[kernel] > 0 ? PER_WORK : yardstick.unit;
    }
    if (!weigh_rivals(rivals, explanation->stored[SIDE_B]->kernel->name, yardstick.work,
                      &explanation->doubts)) {
        yardstick.unit = PER_ITERATION;
        yardstick.work[SIDE_A] = yardstick.work[SIDE_B] = 1;
    }
    return yardstick;
}

static bool explain(const ExplainRequest *request, GPtrArray *warnings, GError **error)
{
    g_auto(StoredStudy) stored = {0};
    g_auto(StoredStudy) other = {0};
    bool has_other = request->other_kernel || request->other_path;
    g_autofree char *kernel =
        has_other ? main_loop_named(request->path, request->kernel) : g_strdup(request->kernel);
    if (!check_destination(report_path(&request->view), request->path, error) ||
        !stored_study_open(&stored, request->path, kernel, request->model,
                           printing_options_of(&request->view), warnings, error) ||
        (has_other && !open_other(request, &stored, &other, warnings, error)))
        return false;
    g_auto(Explanation) explanation = {request, .stored = {&stored, has_other ? &other : &stored}};
    if (!suit_flags_to_kernels(&request->view, &request->profile, stored.kernel,
                               explanation.stored[1]->kernel, error) ||
        !add_doubts(&explanation, &stored, error) ||
        (has_other && !add_doubts(&explanation, &other, error)) ||
        !add_point(&explanation, warnings, error))
        return false;
    if ((has_other || request->versus->len) && !add_point(&explanation, warnings, error))
        return false;
    if (stored.kernel->program)
        return write_profiles(&explanation, error);
    if (explanation.count == 1)
        return write_explanation(&explanation, NULL, error);

    /* A footprint may have cut one of the runs short. */
    Scenario *runs = explanation.scenarios;
    runs[0].iterations = runs[1].iterations = MIN(runs[0].iterations, runs[1].iterations);
    Yardstick yardstick = has_other ? yardstick_for(&explanation) : (Yardstick){0};
    g_autoptr(Contrast) contrast = contrast_new(
        &explanation.scenarios[0], &explanation.scenarios[1], has_other ? &yardstick : NULL, error);
    return contrast && write_explanation(&explanation, contrast, error);
}

bool explain_command(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) at = g_ptr_array_new();
    g_autoptr(GPtrArray) versus = g_ptr_array_new();
    ExplainRequest request = {.at = at, .versus = versus};
    bool done =
        parse_request(argv, &request, warnings, error) && explain(&request, warnings, error);
    report_warnings(warnings);
    return done;
}
