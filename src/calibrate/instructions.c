/* The latency and the rate of common instructions. One of each family is timed, and the model is
 * corrected for every member. */
#include <math.h>
#include <string.h>

#include "calibrate/calibration.h"
#include "calibrate/families.h"
#include "model/ports.h"

enum { MOST_PORT_CHANGES = 3 };

/* A smaller misfit in a rate may come from how the core or the model deals out work to its ports.
 */
static const double WRONG_RATE = 0.12;

/* A rate that scatters by less than this still shows how many ports there are. */
static const double WRONG_PORTS = 0.2;

typedef struct {
    Probe *probes[FORMS][TESTS]; /* or NULL */
} Timings;

/* One member of a family in one test. */
typedef struct {
    Calibration *calibration;
    Probe *probe;      /* with the figure of the member that was timed */
    Kernel subject;    /* the instruction alone */
    const char *timed; /* the opcode of that member */
    bool is_first;     /* of its family, so that it is listed even if the model has it right */
    bool is_vector;
    int copies;
} Case;

/* A source in memory does not lengthen a chain, and VEX does not change an instruction's speed, so
 * these share a timing. */
static bool shares_timing(const Family *family, Form *form, Test *test)
{
    const bool has_sse_twin = *form == FORM_XMM && family->forms >> FORM_SSE & 1;
    const bool shares = has_sse_twin || *test == TEST_MEMORY_CHAIN;
    *form = has_sse_twin ? FORM_SSE : *form;
    *test = *test == TEST_MEMORY_CHAIN ? TEST_CHAIN : *test;
    return shares;
}

static Parameter parameter_for(const Case *each, const char *kind)
{
    return named_parameter(each->calibration, "%s.opcode.%s", kind,
                           each->subject.instructions->opcode);
}

static double present_value(const Case *each, const Parameter *parameter)
{
    return value_under(each->calibration, each->calibration->settings, parameter, &each->subject);
}

static double misfit_of(const Case *each)
{
    return misfit(each->calibration, &each->probe, 1);
}

static void report(const Case *each, Parameter parameter, double value)
{
    const Probe *probe = each->probe;
    Finding finding = {.parameter = parameter,
                       .value = value,
                       .spread = probe->figure.spread,
                       .obstacle = g_strdup(probe->obstacle)};
    const double added =
        added_latency(each->calibration, each->calibration->settings, &parameter, &each->subject);
    g_autofree char *addition = g_strdup_printf(" (other settings add %.0f to this value)", added);
    if (probe->figure.cycles > 0)
        finding.evidence = g_strdup_printf(
            "%.2f cycles for each %s%s%s", probe->figure.cycles / each->copies, each->timed,
            each->copies == 1 ? " in a chain" : "", added != 0 ? addition : "");
    add_finding(each->calibration, finding, &each->subject);
}

static void correct_latency(const Case *each)
{
    const Parameter parameter = parameter_for(each, "latency");
    const double present = present_value(each, &parameter);
    double value = present;
    if (!each->probe->obstacle) {
        const double excess =
            each->probe->figure.cycles - predict_probe(each->calibration, each->probe);
        const int guess = (int)fmax(round(present + excess), 1);
        if (guess != present)
            value = best_value(each->calibration, &parameter, MAX(guess - 1, 1), guess + 1,
                               &each->probe, 1);
    }
    if (each->is_first || value != present)
        report(each, parameter, value);
}

/* A longer or shorter hold changes every unit of the instruction, so it must do most of the job. */
static void correct_hold(const Case *each, double ratio)
{
    const Parameter busy = parameter_for(each, "busy");
    const double hold = present_value(each, &busy);
    if (!(hold >= 1))
        return;
    const int guess = (int)round(hold * ratio);
    const int least = MAX(ratio < 1 ? guess / 2 : guess - 1, 1);
    const double value =
        best_value(each->calibration, &busy, least, 2 * guess + 1, &each->probe, 1);
    if (value != hold &&
        2 * misfit_with(each->calibration, (Setting){busy, value}, &each->probe, 1) <
            misfit_of(each))
        report(each, busy, value);
}

/* The ports of its kind of work, and those that it has. */
static ResourceMask possible_ports(const Case *each)
{
    const Machine *stock = target_machine(each->calibration->target);
    const Instruction *instruction = each->subject.instructions;
    ResourceMask ports = stock->port_sets[each->is_vector ? PORTS_FP : PORTS_ALU].ports;
    for (int i = 0; i < instruction->use_count; i++)
        ports |= stock->resources[instruction->uses[i].resource].members;
    return ports;
}

/* Gives it the port, or takes away the one, that helps most. A timing shows how many ports there
 * are, but not which. */
static bool change_a_port(const Case *each)
{
    Calibration *calibration = each->calibration;
    double least_error = misfit_of(each);
    if (least_error < WRONG_PORTS)
        return false;
    const bool runs = predict_probe(calibration, each->probe) > each->probe->figure.cycles;
    Setting best = {.value = NAN};
    FOR_EACH_RESOURCE (port, possible_ports(each)) {
        const Setting trial = {
            named_parameter(calibration, "runs.%s.opcode.%s",
                            target_machine(calibration->target)->resources[port].name,
                            each->subject.instructions->opcode),
            runs};
        const double error = misfit_with(calibration, trial, &each->probe, 1);
        if (error < least_error - LEAST_GAIN) {
            best = trial;
            least_error = error;
        }
    }
    if (!isnan(best.value))
        report(each, best.parameter, best.value);
    return !isnan(best.value);
}

static void correct_rate(const Case *each)
{
    const Parameter busy = parameter_for(each, "busy");
    const Parameter uops = parameter_for(each, "uops");
    if (each->probe->obstacle) {
        if (each->is_first)
            report(each, busy, NAN);
        return;
    }
    const double ratio = each->probe->figure.cycles / predict_probe(each->calibration, each->probe);
    if (!(fabs(log(ratio)) > WRONG_RATE))
        return;

    /* No more micro-ops than could be dispatched in the time that it took. */
    const double slots = each->probe->figure.cycles / each->copies *
                         calibrated_machine(each->calibration).sizes[SIZE_DISPATCH_WIDTH];
    const double most_uops = fmax(round(slots), 1);
    if (ratio < 1 && present_value(each, &uops) > most_uops)
        report(each, uops, most_uops);
    correct_hold(each, ratio);
    for (int i = 0; i < MOST_PORT_CHANGES && change_a_port(each); i++)
        continue;
}

static void correct_member(Calibration *calibration, const Family *family, const char *mnemonic,
                           bool is_first, Form form, Test test, const Timings *timings)
{
    g_autofree char *text = family_text(family, mnemonic, form, test);
    const bool shares = shares_timing(family, &form, &test);
    const Probe *timed = timings->probes[form][test];
    if (!text || !timed->kernel)
        return;
    const bool will_do = test >= TEST_RATE && timed->figure.steadiness == UNSTEADY_SCATTERED &&
                         timed->figure.cycles > 0 && timed->figure.spread < WRONG_PORTS;
    const char *obstacle = will_do ? NULL : timed->obstacle;
    if (!obstacle && is_past_deadline(&calibration->stopwatch))
        obstacle = "time ran out before it was simulated";
    if (obstacle && (!is_first || shares))
        return;
    g_autoptr(Probe) probe = probe_new(calibration, text, PROBE_SIMULATED);
    if (!probe->kernel)
        return;
    probe->figure = timed->figure;
    probe->obstacle = obstacle;
    const int place = subject_of(family);
    const Case each = {calibration,
                       probe,
                       {.instructions = &probe->kernel->instructions[place], .count = 1},
                       timed->kernel->instructions[place].opcode,
                       is_first && !shares,
                       form >= FORM_SSE,
                       test < TEST_RATE ? 1 : RATE_COPIES};
    (test < TEST_RATE ? correct_latency : correct_rate)(&each);
}

static void correct_test(Calibration *calibration, const Family *family, Form form, Test test,
                         const Timings *timings)
{
    g_auto(GStrv) mnemonics = g_strsplit(family->mnemonics, " ", -1);
    for (char **mnemonic = mnemonics; *mnemonic; mnemonic++)
        correct_member(calibration, family, *mnemonic, mnemonic == mnemonics, form, test, timings);
}

/* A unit that the model held for too long may have hidden a wrong latency, so after a change of a
 * rate the chains get a second look. */
static void correct_family(Calibration *calibration, const Family *family, const Timings *timings)
{
    for (Form form = 0; form < FORMS; form++) {
        for (Test test = 0; test < TEST_RATE; test++)
            correct_test(calibration, family, form, test, timings);
        const guint before = calibration->settings->len;
        for (Test test = TEST_RATE; test < TESTS; test++)
            correct_test(calibration, family, form, test, timings);
        for (Test test = 0; test < TEST_RATE && calibration->settings->len > before; test++)
            correct_test(calibration, family, form, test, timings);
    }
}

static void add_probes(const Calibration *calibration, const Family *family, Timings *timings,
                       GPtrArray *probes)
{
    g_autofree char *first = g_strndup(family->mnemonics, strcspn(family->mnemonics, " "));
    for (Form form = 0; form < FORMS; form++) {
        for (Test test = 0; test < TESTS; test++) {
            g_autofree char *text = family_text(family, first, form, test);
            if (!text || shares_timing(family, &(Form){form}, &(Test){test}))
                continue;
            timings->probes[form][test] = probe_new(calibration, text, PROBE_UNROLLED);
            g_ptr_array_add(probes, timings->probes[form][test]);
        }
    }
}

/* On a busy host, the simulations that follow need a good part of the stage's time. */
static void time_in_good_time(Calibration *calibration, const GPtrArray *probes)
{
    const int64_t deadline = calibration->stopwatch.deadline;
    if (deadline)
        calibration->stopwatch.deadline -= MAX(deadline - g_get_monotonic_time(), 0) / 3;
    calibration->time_probes(calibration, (Probe **)probes->pdata, (int)probes->len);
    calibration->stopwatch.deadline = deadline;
}

void calibrate_families(Calibration *calibration, const Family *families, int count)
{
    g_autofree Timings *timings = g_new0(Timings, count);
    g_autoptr(GPtrArray) probes = probe_list_new();
    for (int i = 0; i < count; i++)
        add_probes(calibration, &families[i], &timings[i], probes);
    time_in_good_time(calibration, probes);
    calibration->section =
        "Instructions. A rate or a relative that the model has right is left out.";
    for (int i = 0; i < count; i++)
        correct_family(calibration, &families[i], &timings[i]);
}

void calibrate_instructions(Calibration *calibration)
{
    calibrate_families(calibration, FAMILIES, FAMILY_COUNT);
}
