#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "store/results.h"
#include "study/evaluate.h"
#include "study/run.h"
#include "unit.h"

static const char FILES[] = "kernels.files=" SOURCE_DIR "/configs/kernels/btver2/d*.s";
static const char *const KEYS[] = {"machine.cpu=btver2",
                                   FILES,
                                   "kernels.iterations=30",
                                   "sweep.dispatch_width=1,7",
                                   "sweep.rob_size=8,100,120",
                                   "sweep.extra_latency.load=0,3",
                                   "derive.retire_width=dispatch_width + 1",
                                   "output.statistics=full",
                                   "output.topdown=yes",
                                   NULL};
static const char *const AXES[] = {"dispatch_width", "rob_size", "extra_latency.load"};

typedef struct {
    Config *config;
    GPtrArray *studies;
    StudyEvaluator *evaluator;
    GPtrArray *warnings;
    RunSettings settings;
} Fixture;

static Fixture fixture_new(void)
{
    Fixture fixture = {config_of_keys("test", KEYS, NULL), .settings = {2, .shortcuts = true}};
    fixture.studies = load_studies(fixture.config, NULL, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(fixture.studies);
    fixture.evaluator = study_evaluator_new(fixture.studies->pdata[0]);
    fixture.warnings = g_ptr_array_new_with_free_func(g_free);
    return fixture;
}

static void fixture_clear(Fixture *fixture)
{
    study_evaluator_free(fixture->evaluator);
    g_ptr_array_unref(fixture->studies);
    config_free(fixture->config);
    g_ptr_array_unref(fixture->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static BatchResults *evaluate(Fixture *fixture, PointBatch batch, GError **error)
{
    return study_evaluate(fixture->evaluator, &batch, &fixture->settings, fixture->warnings, error);
}

static BatchResults *evaluate_one(Fixture *fixture, const char *name, double value, GError **error)
{
    return evaluate(fixture, (PointBatch){&name, 1, &value, 1}, error);
}

static double first_value(const BatchResults *results, const char *name)
{
    const Variable *variable = batch_find(results, name, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(variable);
    g_autofree double *values = g_new(double, batch_value_count(results, variable));
    batch_read(results, variable, values);
    return values[0];
}

static void compare_with_file(const BatchResults *batch, const Variable *variable, Results *file)
{
    size_t count;
    g_autofree double *stored = results_read_all(file, variable->name, &count, NULL);
    CU_ASSERT_FATAL(stored && (int64_t)count == batch_value_count(batch, variable));
    g_autofree double *values = g_new(double, count);
    g_autofree int64_t *counts = g_new(int64_t, count);
    batch_read(batch, variable, values);
    CU_ASSERT(memcmp(values, stored, count * sizeof *values) == 0);
    if (variable->type == VALUE_REAL)
        return;
    batch_read_counts(batch, variable, counts);
    for (size_t i = 0; i < count; i++)
        CU_ASSERT_FATAL((double)counts[i] == stored[i]);
}

TEST(a_batch_has_the_values_of_a_results_file_and_outlasts_its_study)
{
    Fixture fixture = fixture_new();
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "out.h5", NULL);
    atomic_int stop = 0;
    RunRequest request = {1, &stop, .output = path, .no_shortcuts = true};
    GPtrArray *runs = runs_open(fixture.config, &request, NULL);
    CU_ASSERT_FATAL(runs && runs_execute(runs, NULL));
    double points[12][3], point[MAX_COLUMNS];
    for (int i = 0; i < 12; i++) {
        design_point(((StudyRun *)runs->pdata[0])->sweep->design, i, point);
        memcpy(points[i], point, sizeof points[i]);
    }
    g_autoptr(BatchResults) batch = evaluate(&fixture, (PointBatch){AXES, 3, *points, 12}, NULL);
    g_ptr_array_unref(runs);
    fixture_clear(&fixture);

    g_autoptr(Results) file = results_open(path, NULL);
    CU_ASSERT_FATAL(batch && file);
    for (int i = 0; batch_variable(batch, i); i++)
        if (batch_variable(batch, i)->type != VALUE_TEXT)
            compare_with_file(batch, batch_variable(batch, i), file);
    for (int i = 0; i < variable_count; i++)
        CU_ASSERT(variable_is_along(&variables[i], DIMENSION_CURVE) || variables[i].is_of_misses ||
                  batch_find(batch, variables[i].name, NULL));
    g_remove(path);
    g_rmdir(folder);
}

TEST(runs_are_reused_across_calls_with_other_names_between)
{
    g_auto(Fixture) fixture = fixture_new();
    g_autoptr(BatchResults) first = evaluate_one(&fixture, "rob_size", 5000, NULL);
    g_autoptr(BatchResults) other = evaluate_one(&fixture, "load_queue", 2, NULL);
    g_autoptr(BatchResults) again = evaluate_one(&fixture, "rob_size", 6000, NULL);
    CU_ASSERT_EQUAL(batch_counts(first).reused, 0);
    CU_ASSERT_EQUAL(batch_counts(again).reused, batch_description(again)->kernel_count);
    CU_ASSERT_EQUAL(first_value(again, "cycles"), first_value(first, "cycles"));
    CU_ASSERT_EQUAL(first_value(again, "rob_size"), 6000);
}

TEST(histograms_fit_each_batch_whatever_came_before)
{
    g_auto(Fixture) fixture = fixture_new();
    g_autoptr(BatchResults) wide = evaluate_one(&fixture, "dispatch_width", 20, NULL);
    g_autoptr(BatchResults) narrow = evaluate_one(&fixture, "dispatch_width", 2, NULL);
    CU_ASSERT_EQUAL(batch_description(wide)->histogram_bins, 41);
    CU_ASSERT_EQUAL(batch_description(narrow)->histogram_bins, 15);
    CU_ASSERT_EQUAL(first_value(wide, "retire_width"), 21);
}

TEST(a_named_parameter_is_not_derived_and_no_names_give_the_baseline)
{
    g_auto(Fixture) fixture = fixture_new();
    g_autoptr(BatchResults) named = evaluate_one(&fixture, "retire_width", 1, NULL);
    CU_ASSERT_EQUAL(first_value(named, "retire_width"), 1);
    g_autoptr(BatchResults) none = evaluate(&fixture, (PointBatch){.point_count = 1}, NULL);
    CU_ASSERT_EQUAL(first_value(none, "cycles"), first_value(named, "baseline_cycles"));
}

static void expect_refusal(Fixture *fixture, const char *name, double value, const char *words)
{
    g_autoptr(GError) error = NULL;
    CU_ASSERT_PTR_NULL_FATAL(evaluate_one(fixture, name, value, &error));
    CU_ASSERT(error->code == ERROR_USAGE && strstr(error->message, words));
}

TEST(bad_names_and_values_are_refused)
{
    g_auto(Fixture) fixture = fixture_new();
    expect_refusal(&fixture, "rob_sise", 8, "did you mean 'rob_size'");
    expect_refusal(&fixture, "rob_size", 0, "point 0: ");
    expect_refusal(&fixture, "rob_size", 8.5, "point 0: ");
    expect_refusal(&fixture, "rob_size", NAN, "point 0: ");
    expect_refusal(&fixture, "decoder_throughput", 2, "cannot act");
}

TEST(a_stopped_evaluator_stays_usable)
{
    g_auto(Fixture) fixture = fixture_new();
    atomic_int stop = 1;
    fixture.settings.stop = &stop;
    g_autoptr(GError) error = NULL;
    CU_ASSERT_PTR_NULL_FATAL(evaluate_one(&fixture, "rob_size", 8, &error));
    CU_ASSERT_EQUAL(error->code, ERROR_STOPPED);
    stop = 0;
    g_autoptr(BatchResults) results = evaluate_one(&fixture, "rob_size", 8, NULL);
    CU_ASSERT(first_value(results, "cycles") > first_value(results, "baseline_cycles"));
}
