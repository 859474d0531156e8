#include <string.h>

#include "unit.h"
#include "llvm/listing.h"

static Target *open_cpu(const char *cpu)
{
    Target *target = target_open(&(TargetOptions){.cpu = cpu}, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(target);
    return target;
}

/* Of a text that holds only instructions. */
static Kernel *lower(Target *target, const char *text)
{
    g_autoptr(Listing) listing =
        listing_parse(target, "k.s", text, strlen(text), &(ParseOptions){0}, NULL);
    g_autofree Step *steps = g_new0(Step, listing_count(listing));
    for (int i = 0; i < listing_count(listing); i++) {
        CU_ASSERT_EQUAL_FATAL(listing_statements(listing)[i].kind, STATEMENT_INSTRUCTION);
        steps[i].index = i;
    }
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    return listing_lower(listing, steps, listing_count(listing), unsupported, NULL);
}

static const Register *find_register(const Machine *machine, const char *name)
{
    for (int i = 0; i < machine->register_count; i++)
        if (strcmp(machine->registers[i].name, name) == 0)
            return &machine->registers[i];
    return NULL;
}

TEST(jaguar_has_its_published_sizes)
{
    g_autoptr(Target) target = open_cpu("btver2");
    const Machine *machine = target_machine(target);
    CU_ASSERT_EQUAL(machine->sizes[SIZE_DISPATCH_WIDTH], 2);
    CU_ASSERT_EQUAL(machine->sizes[SIZE_ROB], 64);
    CU_ASSERT_EQUAL(machine->sizes[SIZE_LOAD_QUEUE], UNLIMITED);
    CU_ASSERT_EQUAL(machine->file_count, 3);
    const Register *wide = find_register(machine, "YMM1");
    CU_ASSERT_STRING_EQUAL(machine->files[wide->file].name, "JFpuPRF");
    CU_ASSERT_EQUAL(machine->sizes[SIZE_REGISTER_FILE + wide->file], 72);
    CU_ASSERT_EQUAL(wide->cost, 2);
    CU_ASSERT_STRING_EQUAL(machine->registers[find_register(machine, "AL")->root].name, "RAX");
}

TEST(a_cpu_implies_its_architecture)
{
    const char *const pairs[][2] = {{"cortex-a57", "aarch64"}, {"apple-m1", "aarch64"},
                                    {"cortex-m4", "thumb"},    {"sifive-e76", "riscv32"},
                                    {"pwr9", "powerpc64le"},   {"z15", "s390x"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(Target) target = open_cpu(pairs[i][0]);
        CU_ASSERT_STRING_EQUAL(target_machine(target)->arch, pairs[i][1]);
    }
}

TEST(one_cpu_of_every_model_opens)
{
    g_autoptr(GArray) cpus = list_cpus();
    CU_ASSERT(cpus->len > 250);
    for (guint i = 0; i < cpus->len; i++) {
        const CpuInfo *cpu = &g_array_index(cpus, CpuInfo, i);
        if (strcmp(cpu->name, cpu->model) != 0)
            continue;
        g_autoptr(Target) target =
            target_open(&(TargetOptions){.cpu = cpu->name, .triple = cpu->triple}, NULL);
        CU_ASSERT(target && target_machine(target)->in_order == cpu->in_order);
    }
}

TEST(an_alias_does_not_borrow_its_model)
{
    g_autoptr(Target) alias = open_cpu("skx");
    g_autoptr(Target) successor = open_cpu("znver5");
    CU_ASSERT_PTR_NULL(target_borrowed_model(alias));
    CU_ASSERT_STRING_EQUAL(target_borrowed_model(successor), "znver4");
}

TEST(a_misspelt_cpu_gets_a_suggestion)
{
    g_autoptr(GError) error = NULL;
    CU_ASSERT_PTR_NULL(target_open(&(TargetOptions){.cpu = "skylak"}, &error));
    CU_ASSERT_STRING_EQUAL(error->message, "unknown CPU 'skylak'; did you mean 'skylake'?");
}

TEST(x86_post_processing_applies)
{
    g_autoptr(Target) target = open_cpu("skylake");
    g_autoptr(Kernel) kernel = lower(target, "pop %r8\npush %fs\nlfence\ncall f\n");
    CU_ASSERT_EQUAL_FATAL(kernel->count, 4);
    CU_ASSERT_EQUAL(kernel->instructions[0].write_count, 1);
    CU_ASSERT(kernel->instructions[2].load_barrier && !kernel->instructions[2].store_barrier);
    CU_ASSERT(kernel->instructions[3].takes_call_latency && kernel->instructions[3].latency == 100);
}

TEST(amdgpu_waits_name_their_counters)
{
    g_autoptr(Target) target = open_cpu("gfx1010");
    g_autoptr(Kernel) kernel = lower(target, "s_load_dword s0, s[2:3], 0\n"
                                             "buffer_store_dword v0, off, s[0:3], 0\n"
                                             "s_waitcnt vmcnt(17) lgkmcnt(2)\n");
    const Instruction *wait = &kernel->instructions[2];
    CU_ASSERT_EQUAL(kernel->instructions[0].counted_by, 1U << WAIT_SCALAR);
    CU_ASSERT_EQUAL(kernel->instructions[1].counted_by, 1U << WAIT_STORE);
    CU_ASSERT(wait->waits && wait->wait_limits[WAIT_VECTOR_MEMORY] == 17 &&
              wait->wait_limits[WAIT_SCALAR] == 2);
}

TEST(an_omitted_operand_does_not_crash_lowering)
{
    g_autoptr(Target) target = open_cpu("z15");
    g_autoptr(Kernel) kernel = lower(target, "brasl %r14, f\n");
    CU_ASSERT(kernel && kernel->count == 1 && kernel->instructions[0].is_call);
}
