#include <math.h>
#include <string.h>

#include "simulated.h"
#include "unit.h"

static const Family MULTIPLY = {"imul", "@ {S}, {A}", 1 << FORM_64};
static const Family ADD_FLOATS = {"addps subps", "@ {S}, {+}{A}", 1 << FORM_YMM | 1 << FORM_ZMM};

TEST(a_latency_reaches_the_relatives_and_their_memory_forms)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "latency.opcode.VADDPSYrr=2");
    calibrate_families(&host.calibration, &ADD_FLOATS, 1);
    CU_ASSERT_EQUAL(found(&host, "latency.opcode.VADDPSYrr"), 2);
    CU_ASSERT_EQUAL(found(&host, "latency.opcode.VSUBPSYrr"), 2);
    CU_ASSERT_EQUAL(found(&host, "latency.opcode.VSUBPSYrm"), 2 + 7);

    /* The rates were right, and the model has no 512-bit forms. */
    CU_ASSERT_EQUAL(host.calibration.findings->len, 4);
}

TEST(a_machine_files_extra_latency_is_not_counted_twice)
{
    g_auto(Simulated) host;
    simulated_init(&host, "znver5", "");
    calibrate_families(&host.calibration, &ADD_FLOATS, 1);
    g_autoptr(Probe) chain =
        probe_new(&host.calibration, "vaddps %ymm1, %ymm0, %ymm0", PROBE_SIMULATED);
    CU_ASSERT_DOUBLE_EQUAL(predict_probe(&host.calibration, chain), 2, 0.01);
    CU_ASSERT_EQUAL(count_findings(host.calibration.findings).changed, 0);
    g_autofree char *line = line_of(&host, "latency.opcode.VADDPSYrr");
    CU_ASSERT(g_pattern_match_simple("* = 3 ; *(other settings add -1 to this value)*", line));
}

TEST(a_slower_rate_lengthens_the_hold)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "busy.opcode.IMUL64rr=2");
    calibrate_families(&host.calibration, &MULTIPLY, 1);
    CU_ASSERT_EQUAL(found(&host, "busy.opcode.IMUL64rr"), 2);
    CU_ASSERT_EQUAL(found(&host, "latency.opcode.IMUL64rr"), 3);
}

TEST(a_latency_is_found_behind_a_hold_that_was_too_long)
{
    static const Family DIVIDE = {"divpd", "@ {S}, {+}{A}", 1 << FORM_SSE};
    g_auto(Simulated) host;
    simulated_init(&host, "btver2", "busy.opcode.DIVPDrr=4 latency.opcode.DIVPDrr=13");
    calibrate_families(&host.calibration, &DIVIDE, 1);
    CU_ASSERT_EQUAL(found(&host, "busy.opcode.DIVPDrr"), 4);
    g_autofree char *line = line_of(&host, "latency.opcode.DIVPDrr");
    CU_ASSERT(g_str_has_prefix(line, "latency.opcode.DIVPDrr = 13 ;"));
}

TEST(an_instruction_has_no_more_micro_ops_than_its_rate_allows)
{
    static const Family SWAP = {"bswap", "@ {A}", 1 << FORM_64};
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "uops.opcode.BSWAP64r=1 busy.opcode.BSWAP64r=0");
    calibrate_families(&host.calibration, &SWAP, 1);
    CU_ASSERT_EQUAL(found(&host, "uops.opcode.BSWAP64r"), 1);
}

TEST(a_faster_rate_adds_ports)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake",
                   "runs.SKLPort5.opcode.IMUL64rr=1 runs.SKLPort6.opcode.IMUL64rr=1");
    calibrate_families(&host.calibration, &MULTIPLY, 1);
    int added = 0;
    for (int port = 0; port < 8; port++) {
        g_autofree char *name = g_strdup_printf("runs.SKLPort%d.opcode.IMUL64rr", port);
        added += found(&host, name) == 1;
    }
    CU_ASSERT_EQUAL(added, 2);
}

TEST(an_unsteady_instruction_changes_nothing)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "");
    host.shared_opcode = "IMUL64rr";
    calibrate_families(&host.calibration, &MULTIPLY, 1);
    CU_ASSERT_EQUAL(count_findings(host.calibration.findings).unsteady, 2);
    CU_ASSERT_EQUAL(host.calibration.settings->len, host.calibration.defaults->len);
}

static bool assembles(const Simulated *host, const Family *family, const char *mnemonic, Form form)
{
    g_autofree char *text = family_text(family, mnemonic, form, TEST_CHAIN);
    if (!text)
        text = family_text(family, mnemonic, form, TEST_RATE);
    g_autoptr(Probe) probe = text ? probe_new(&host->calibration, text, PROBE_SIMULATED) : NULL;
    return probe && probe->kernel;
}

/* What does not assemble is taken for something that the model lacks, and would be left out. */
TEST(every_family_assembles)
{
    g_auto(Simulated) host;
    simulated_init(&host, "znver4", "");
    for (const Family *family = FAMILIES; family < FAMILIES + FAMILY_COUNT; family++) {
        g_auto(GStrv) mnemonics = g_strsplit(family->mnemonics, " ", -1);
        for (char **mnemonic = mnemonics; *mnemonic; mnemonic++) {
            unsigned forms = 0;
            for (Form form = 0; form < FORMS && (!forms || mnemonic == mnemonics); form++)
                forms |= (unsigned)assembles(&host, family, *mnemonic, form) << form;
            const bool is_whole = mnemonic == mnemonics ? forms == family->forms : forms != 0;
            if (!is_whole)
                g_printerr("%s in %s\n", *mnemonic, family->pattern);
            CU_ASSERT(is_whole);
        }
    }
}
