#include <math.h>
#include <string.h>

#include "model/apply.h"
#include "model/mechanisms.h"
#include "unit.h"

enum { ALU, FPU, DIVIDER, PORTS };

static const Register REGISTERS[] = {{.name = "none"}, {.name = "wide", .file = 1, .cost = 2}};

/* Two ports behind one scheduler. The divider is a part of the FPU. */
static Machine toy_machine(void)
{
    Machine machine = {
        .cpu = "toy",
        .noalias = true,
        .call_latency = 100,
        .resources = {[ALU] = {"Alu", 2, 0, .super = NO_RESOURCE},
                      [FPU] = {"Fpu", 1, 0, .super = NO_RESOURCE},
                      [DIVIDER] = {"Divider", 1, 0, .super = FPU},
                      [PORTS] = {"Ports", 3, 1 << ALU | 1 << FPU, .super = NO_RESOURCE}},
        .resource_count = 4,
        .files = {{.name = "all"}, {.name = "Vectors"}},
        .file_count = 2,
        .registers = REGISTERS};
    for (int i = 0; i < SIZE_COUNT; i++)
        machine.sizes[i] = UNLIMITED;
    machine.sizes[SIZE_DISPATCH_WIDTH] = 2;
    machine.sizes[SIZE_ROB] = 64;
    machine.sizes[SIZE_UOP_QUEUE] = 0;
    machine.sizes[SIZE_REGISTER_FILE + 1] = 40;
    machine.sizes[SIZE_BUFFER + PORTS] = 16;
    machine.mechanisms = stock_mechanisms(&machine);
    return machine;
}

enum { DIVIDE, CALL };

static Instruction INSTRUCTIONS[] = {
    [DIVIDE] = {.text = "\tdiv\t(p), v",
                .mnemonic = "div",
                .opcode = "DIVrm",
                .uops = 3,
                .latency = 20,
                .may_load = true,
                .writes = (Write[]){{.reg = 1, .latency = 20}, {.reg = 1, .latency = 6}},
                .write_count = 2,
                .uses = (ResourceUse[]){{FPU, 2, .units = 1}, {DIVIDER, 12, .units = 1}},
                .use_count = 2,
                .model_uses = (ModelUse[]){{FPU, 0, 2}, {DIVIDER, 0, 12}},
                .model_use_count = 2},
    [CALL] = {.text = "call",
              .mnemonic = "call",
              .opcode = "CALL",
              .uops = 1,
              .latency = 100,
              .takes_call_latency = true,
              .writes = (Write[]){{.latency = 1}, {.latency = 100, .takes_call_latency = true}},
              .write_count = 2,
              .uses = (ResourceUse[]){{FPU, 1, .units = 1}},
              .use_count = 1,
              .model_uses = (ModelUse[]){{FPU, 0, 1}, {PORTS, 0, 1}},
              .model_use_count = 2}};
static const Kernel KERNEL = {.name = "loop", .instructions = INSTRUCTIONS, .count = 2};
static const Kernel *const KERNELS[] = {&KERNEL};

static Parameter find(const char *name)
{
    Machine machine = toy_machine();
    Parameter parameter = {0};
    CU_ASSERT_FATAL(parameter_find(&machine, name, &parameter, NULL));
    return parameter;
}

static bool is_refused_with(const char *name, const char *words)
{
    Machine machine = toy_machine();
    Parameter parameter;
    g_autoptr(GError) error = NULL;
    return !parameter_find(&machine, name, &parameter, &error) && strstr(error->message, words);
}

static double stock(const char *name)
{
    Machine machine = toy_machine();
    Parameter parameter = find(name);
    return parameter_value(&parameter, &machine, KERNELS, 1);
}

static double parsed(const char *name, const char *text)
{
    Parameter parameter = find(name);
    double value;
    return parameter_parse(&parameter, text, &value, NULL) ? value : NAN;
}

/* Applies "NAME=VALUE NAME=VALUE" to the toy machine and kernel. */
static Kernel *applied(const char *point, Machine *machine)
{
    g_auto(GStrv) words = g_strsplit_set(point, " =", -1);
    Setting settings[8];
    int count = 0;
    for (char **word = words; *word; word += 2)
        settings[count++] = (Setting){find(word[0]), parsed(word[0], word[1])};
    *machine = toy_machine();
    apply_to_machine(machine, settings, count);
    Kernel *kernel = changeable_kernel(&KERNEL);
    apply_to_kernel(kernel, &KERNEL, machine, settings, count);
    return kernel;
}

static bool has_latencies(const char *point, int index, int whole, int first, int second)
{
    Machine machine;
    g_autofree Kernel *kernel = applied(point, &machine);
    const Instruction *instruction = &kernel->instructions[index];
    return instruction->latency == whole && instruction->writes[0].latency == first &&
           instruction->writes[1].latency == second;
}

static bool has_holds(const char *point, int fpu, int divider, int call)
{
    Machine machine;
    g_autofree Kernel *kernel = applied(point, &machine);
    const ResourceUse *uses = kernel->instructions[DIVIDE].uses;
    return uses[0].cycles == fpu && uses[1].cycles == divider &&
           kernel->instructions[CALL].uses[0].cycles == call;
}

static bool has_buffers(const char *point, ResourceMask buffers, bool issues_immediately)
{
    Machine machine;
    g_autofree Kernel *kernel = applied(point, &machine);
    return kernel->instructions[DIVIDE].buffers == buffers &&
           kernel->instructions[DIVIDE].issues_immediately == issues_immediately;
}

static bool expands_to(const Machine *machine, const char *pattern, const char *expected)
{
    g_autoptr(GArray) matches = parameter_expand(machine, pattern);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < matches->len; i++)
        g_string_append_printf(names, "%s ", g_array_index(matches, Parameter, i).name);
    return strcmp(g_strchomp(names->str), expected) == 0;
}

static bool warns(const char *name, double smallest, const char *words)
{
    Machine machine = toy_machine();
    Parameter parameter = find(name);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    parameter_warn(&parameter, smallest, &machine, KERNELS, 1, warnings);
    return warnings->len == 1 && strstr(warnings->pdata[0], words);
}

TEST(parameter_names_ignore_case_and_come_back_as_the_model_spells_them)
{
    Parameter file = find("PRF.vectors");
    Parameter users = find("Busy.RESOURCE.fpu");
    CU_ASSERT_STRING_EQUAL(file.name, "prf.Vectors");
    CU_ASSERT_STRING_EQUAL(users.name, "busy.resource.Fpu");
    CU_ASSERT_EQUAL(parameter_size_index(&file), SIZE_REGISTER_FILE + 1);
}

TEST(wrong_parameter_names_get_advice)
{
    CU_ASSERT(is_refused_with("rob_sise", "'rob_size'"));
    CU_ASSERT(is_refused_with("latncy.opcode.DIVrm", "'latency.opcode.DIVrm'"));
    CU_ASSERT(is_refused_with("buffer.Port", "'Ports'"));
    CU_ASSERT(is_refused_with("prf.Vector", "'Vectors'"));
    CU_ASSERT(is_refused_with("units.Ports", "units.Alu, units.Fpu"));
    CU_ASSERT(is_refused_with("latency.DIVrm", "latency.opcode.NAME"));
    CU_ASSERT(is_refused_with("latency.opcode.a/b", "does not name instructions"));
    CU_ASSERT(is_refused_with("latency.opcode.", "does not name instructions"));
}

TEST(parameter_values_keep_to_their_ranges)
{
    CU_ASSERT_EQUAL(parsed("buffer.Ports", "0"), 0);
    CU_ASSERT_EQUAL(parsed("extra_latency.load", " -3 "), -3);
    CU_ASSERT_EQUAL(parsed("noalias", "No"), 0);
    CU_ASSERT_EQUAL(parsed("load_queue", "Unlimited"), INFINITY);
    CU_ASSERT(isnan(parsed("load_queue", "0")));
    CU_ASSERT(isnan(parsed("rob_size", "unlimited")));
    CU_ASSERT(isnan(parsed("rob_size", "2.5")));
    CU_ASSERT(isnan(parsed("rob_size", "1e9")));
    CU_ASSERT(isnan(parsed("rob_size", "yes")));
}

TEST(stock_values_leave_the_machine_as_it_is)
{
    CU_ASSERT_EQUAL(stock("prf.Vectors"), 40);
    CU_ASSERT_EQUAL(stock("buffer.Alu"), INFINITY);
    CU_ASSERT_EQUAL(stock("latency.mnemonic.DIV"), 20);
    CU_ASSERT_EQUAL(stock("busy.resource.Fpu"), 12);
    CU_ASSERT(isnan(stock("latency.resource.Fpu")));
    CU_ASSERT(isnan(stock("latency.opcode.ABSENT")));
}

TEST(patterns_expand_to_parameters_that_can_act)
{
    Machine machine = toy_machine();
    CU_ASSERT(expands_to(&machine, "BUFFER.?pu", "buffer.Fpu"));
    CU_ASSERT(expands_to(&machine, "all",
                         "dispatch_width rob_size prf.Vectors buffer.Ports units.Alu units.Fpu "
                         "units.Divider"));
    CU_ASSERT(expands_to(&machine, "decoder*", ""));
    machine.sizes[SIZE_UOP_QUEUE] = 8;
    CU_ASSERT(expands_to(&machine, "decoder*", "decoder_throughput"));
    machine.in_order = true;
    CU_ASSERT(expands_to(&machine, "all", "dispatch_width units.Alu units.Fpu units.Divider"));
}

TEST(small_sizes_and_unmatched_names_are_warned_of)
{
    CU_ASSERT(warns("prf.Vectors", 3, "the 4 that 'div (p), v' in loop needs"));
    CU_ASSERT(warns("rob_size", 2, "the 3 that"));
    CU_ASSERT(warns("latency.opcode.DIVrr", 1, "'DIVrm'"));
    CU_ASSERT(warns("busy.resource.Alu", 1, "matches no instruction"));
    CU_ASSERT_FALSE(warns("prf.Vectors", 4, ""));
    CU_ASSERT_FALSE(warns("latency.load", 1, ""));
}

TEST(latency_sets_the_slowest_writes_and_limits_the_rest)
{
    CU_ASSERT(has_latencies("latency.load=30", DIVIDE, 30, 30, 6));
    CU_ASSERT(has_latencies("latency.load=4", DIVIDE, 4, 4, 4));
    CU_ASSERT(has_latencies("latency.load=4", CALL, 100, 1, 100));
    CU_ASSERT(has_latencies("call_latency=0", CALL, 0, 1, 0));
}

TEST(the_closest_match_wins_and_extra_latencies_add_up)
{
    CU_ASSERT(has_latencies("latency.opcode.divRM=9 latency.mnemonic.div=7", DIVIDE, 9, 9, 6));
    CU_ASSERT(has_latencies("latency.resource.Divider=7 latency.resource.Fpu=8", DIVIDE, 8, 8, 6));
    CU_ASSERT(
        has_latencies("extra_latency.load=-9 extra_latency.resource.Fpu=1", DIVIDE, 12, 12, 0));
    CU_ASSERT(has_latencies("extra_latency.load=2 latency.load=10", DIVIDE, 12, 12, 8));
    CU_ASSERT(has_latencies("extra_latency.load=5 extra_latency.load=1", DIVIDE, 21, 21, 7));
}

TEST(busy_lengthens_only_named_instructions)
{
    CU_ASSERT(has_holds("busy.resource.Fpu=1", 1, 1, 1));
    CU_ASSERT(has_holds("busy.resource.Fpu=4", 2, 4, 1));
    CU_ASSERT(has_holds("busy.resource.Fpu=40", 2, 12, 1));
    CU_ASSERT(has_holds("busy.opcode.DIVrm=40", 2, 40, 1));
}

TEST(busy_0_needs_no_unit_until_the_next_point)
{
    Machine machine;
    g_autofree Kernel *kernel = applied("busy.opcode.DIVrm=0 buffer.Fpu=0", &machine);
    const Instruction *divide = &kernel->instructions[DIVIDE];
    CU_ASSERT(divide->use_count == 0 && divide->buffers == 0 && !divide->issues_immediately);
    apply_to_kernel(kernel, &KERNEL, &machine, NULL, 0);
    CU_ASSERT_EQUAL(divide->use_count, KERNEL.instructions[DIVIDE].use_count);
    CU_ASSERT_NOT_EQUAL(divide->buffers, 0);
}

TEST(uops_change_until_the_next_point)
{
    Machine machine;
    g_autofree Kernel *kernel = applied("uops.opcode.DIVrm=7 uops.load=9", &machine);
    CU_ASSERT_EQUAL(kernel->instructions[DIVIDE].uops, 7);
    apply_to_kernel(kernel, &KERNEL, &machine, NULL, 0);
    CU_ASSERT_EQUAL(kernel->instructions[DIVIDE].uops, KERNEL.instructions[DIVIDE].uops);
}

TEST(buffers_are_lowered_again)
{
    CU_ASSERT(has_buffers("", 1 << PORTS, false));
    CU_ASSERT(has_buffers("buffer.Ports=unlimited", 0, false));
    CU_ASSERT(has_buffers("buffer.Divider=0", 1 << PORTS | 1 << DIVIDER, false));
    ResourceMask all = 1 << PORTS | 1 << DIVIDER | 1 << FPU;
    CU_ASSERT(has_buffers("buffer.Divider=0 buffer.Fpu=1", all, true));
    CU_ASSERT(has_buffers("buffer.Divider=0 buffer.Fpu=2", all, false));
    CU_ASSERT(has_buffers("buffer.Divider=1 buffer.Fpu=1", all, false));
}

TEST(a_point_is_forgotten_when_the_next_is_applied)
{
    Machine machine;
    g_autofree Kernel *kernel = applied("latency.load=1 busy.load=1 units.Alu=5", &machine);
    CU_ASSERT_EQUAL(machine.resources[PORTS].units, 6);
    apply_to_kernel(kernel, &KERNEL, &machine, NULL, 0);
    CU_ASSERT_EQUAL(kernel->instructions[DIVIDE].writes[0].latency, 20);
    CU_ASSERT_EQUAL(kernel->instructions[DIVIDE].uses[1].cycles, 12);
}

TEST(only_some_changes_need_a_new_lowering)
{
    Parameter rob = find("rob_size");
    Parameter buffer = find("buffer.Ports");
    Parameter units = find("units.Alu");
    CU_ASSERT_EQUAL(lowering_class(&rob, 1), lowering_class(&rob, 99));
    CU_ASSERT_EQUAL(lowering_class(&buffer, 2), lowering_class(&buffer, 99));
    CU_ASSERT_NOT_EQUAL(lowering_class(&buffer, 2), lowering_class(&buffer, 1));
    CU_ASSERT_NOT_EQUAL(lowering_class(&buffer, 2), lowering_class(&buffer, INFINITY));
    CU_ASSERT_NOT_EQUAL(lowering_class(&units, 2), lowering_class(&units, 3));
}
