
#include "toy.h"
#include "unit.h"

static bool resolves(const char *text, const char *part)
{
    g_autoptr(Toy) toy = toy_new(text);
    return contains(toy->study ? toy->study->resolved : toy_message(toy), part) && toy->study;
}

TEST(value_lists)
{
    static const char *const cases[][2] = {
        {"rob_size = 16..40 step 8", "rob_size = 16, 24, 32, 40\n"},
        {"rob_size = 16..42 STEP 8", "rob_size = 16, 24, 32, 40\n"},
        {"rob_size = 3..4;small", "rob_size = 3, 4\n"},
        {"extra_latency.load = \u22121", "extra_latency.load = -1\n"},
        {"rob_size = 3 .. 5", "rob_size = 3, 4, 5\n"},
        {"rob_size = 4,2,1,2,stock,", "rob_size = 1, 2, 4, 64\n"},
        {"rob_size = \"8, 9\"", "rob_size = 8, 9\n"},
        {"rob_size = 8,\n   9, ; more\n   10", "rob_size = 8, 9, 10\n"},
        {"rob_size = 4..16 x1.5", "rob_size = 4, 6, 9, 14\n"},
        {"rob_size = 32..stock step 16", "rob_size = 32, 48, 64\n"},
        {"rob_size = 50%..100% step 16", "rob_size = 32, 48, 64\n"},
        {"rob_size = 25%..100% x2", "rob_size = 16, 32, 64\n"},
        {"buffer.fpu = 4..16 x2, Unlimited, 0", "buffer.FPU = 0, 4, 8, 16, unlimited\n"},
        {"buffer.FPU = 50%..125%", "buffer.FPU = 9, 14, 18, 23\n"},
        {"dispatch_width = 1%, 1e7%", "dispatch_width = 1, 65536\n"},
        {"extra_latency.load = -2..1", "extra_latency.load = -2, -1, 0, 1\n"},
        {"noalias = yes, no", "noalias = 0, 1\n"},
        {"uop_queue = 8, stock", "uop_queue = stock, 8\n"},
        {"rob_size = 50%, baseline, stock\n[machine]\nrob_size = 200%", "= 64, 128\n"},
        {"buffer.* = 50%\nbuffer.Any = 3", "[sweep]\nbuffer.FPU = 9\nbuffer.Any = 3\n"},
        {"all = 200%\n[derive]\nrob_size = 9",
         "[sweep]\ndispatch_width = 4\nprf.Vector = 144\nbuffer.FPU = 36\nbuffer.Any = 40\n"
         "units.ALU = 4\nunits.FPU = 2\n\n"},
        {"uop_queue = 4\ndecoder_throughput = 1, 2", "decoder_throughput = 1, 2\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("[sweep]\n", cases[i][0], NULL);
        CU_ASSERT(resolves(text, cases[i][1]));
    }
}

TEST(errors_name_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"cpu = toy", "t.ini:1: 'cpu = toy' comes before any section"},
        {"\n[swep]", "t.ini:2: unknown section [swep]; did you mean 'sweep'?"},
        {"[kernels]\nfile = a.s", ":2: 'file' is not a key of [kernels]; move it to [output]"},
        {"[kernels]\niteratons = 3", ":2: unknown key 'iteratons' in [kernels]; did you mean 'it"},
        {"[machine]\ncpus = toy", "did you mean 'cpu'?"},
        {"[machine]\nrob_sise = 3", ":2: unknown parameter 'rob_sise'; did you mean 'rob_size'?"},
        {"[machine]\nrob_size = 3\n[MACHINE]\nROB_SIZE = 4", ":4: 'ROB_SIZE' is repeated"},
        {"[machine]\nrob_size =", ":2: 'rob_size' has no value"},
        {"[machine]\nrob_size 4", ":2: 'rob_size 4' is not KEY = VALUE"},
        {"[machine]\nrob_size = 1,5", ":2: '1,5' has a comma inside a number"},
        {"[machine]\nrob_size = 4..8", "lists and ranges go in [sweep]"},
        {"[machine]\nrob_size = 0", "rob_size cannot be 0"},
        {"[machine]\nrob_size = unlimited", "rob_size cannot be unlimited"},
        {"[kernels]\nfiles = caf\xe9.s", ":2: this line is not UTF-8"},
        {"[sweep]\nrob_size = 9..4", ":2: the range '9..4' runs backward"},
        {"[sweep]\nrob_size = 4..9 step 0", "never rises"},
        {"[sweep]\nrob_size = 4..9 x1", "never rises"},
        {"[sweep]\nbuffer.FPU = 0..9 x2", "start it above 0"},
        {"[sweep]\nrob_size = 4..9 step 0.5", "is a fraction"},
        {"[sweep]\nrob_size = 4..9 step 5%", "make both of its ends percentages"},
        {"[sweep]\nrob_size = 4..", "cannot read '4..'"},
        {"[sweep]\nrob_size = 4-9", "write a range as 16..128"},
        {"[sweep]\nrob_size = 4; 8; 16", "part values with commas"},
        {"[sweep]\nrob_size = 4..64 x1,5", "comma inside a number"},
        {"[sweep]\nrob_size = 12,5%", "comma inside a number"},
        {"[sweep]\nrob_size = 512, 1,024", "comma inside a number"},
        {"[sweep]\nrob_size = 1..1e12", "from 1 to 65536"},
        {"[sweep]\nrob_size = 1%..2% step 1e-12%", "more values than the limit"},
        {"[sweep]\nbuffer.FPU = 4..unlimited", "has an unlimited end"},
        {"[sweep]\nbuffer.FPU = unlimted", "did you mean 'unlimited'?"},
        {"[sweep]\nbuffer.ALU = 50%", "buffer.ALU is unlimited in the baseline"},
        {"[sweep]\nbuffer.A?U = 50%", "buffer.ALU is unlimited in the baseline"},
        {"[sweep]\nbufer.* = 4", "matches no parameter"},
        {"[sweep]\ndecoder_throughput = 1, 2", ":2: decoder_throughput cannot act"},
        {"[sweep]\nrob_size = 4\n[derive]\nrob_size = 5", ":4: rob_size is already swept"},
        {"[derive]\nuop_queue = rob_size\nrob_size = load_queue\nload_queue = rob_size",
         "a cycle among derived values, "},
        {"[derive]\nrob_size = 2 * rob_size", ":2: a cycle among derived values, rob_size -> rob"},
        {"[design]\nwhere = rob_size = 4", ":2: a lone '='"},
        {"[design]\nmethod = sobel", "did you mean 'sobol'?"},
        {"[design]\nmethod = random", "has nothing to vary"},
        {"[design]\nmethod = list", "has no points"},
        {"[design]\nsamples = 10,000", "comma inside a number"},
        {"[design]\nmethod = saltelli\nwhere = 1", ":3: saltelli needs independent axes"},
        {"[sweep]\nnoalias = 0, 1\n[design]\nmethod = search", "every point would cost the same"},
        {"[goal]\nmax_loss = 1,5%", ":2: '1,5%' has a comma inside a number"},
        {"[goal]\nmax_loss = 0.02", "may be a fraction or a percentage"},
        {"[goal]\ncost = 1,5 * rob_size", "write decimals with a point"},
        {"[kernels]\niterations = 0", "or steady"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Toy) toy = toy_new(cases[i][0]);
        CU_ASSERT(contains(toy_message(toy), cases[i][1]));
    }
}

TEST(a_config_as_people_save_it_resolves_like_a_clean_one)
{
    g_autoptr(Toy) clean = toy_new("[machine]\nrob_size = 96\nload_queue = 8\n[kernels]\n"
                                   "files = my café.s, b.s\n[sweep]\nprf.Vector = 8, 16\n"
                                   "[design]\nwhere = rob_size >= 8 * prf.Vector && 1\n");
    g_autofree char *padding = g_strnfill(100000, ' ');
    g_autofree char *text =
        g_strconcat("\uFEFF# caf\xe9\r\n[ Machine ] ; base\r\n\tLOAD_QUEUE\t=\t8; small\r\n  "
                    "Rob_Size: 96 # x\r\n"
                    "triple =\r\n[KERNELS]\rFiles = \u201Cmy café.s\u201D,",
                    padding,
                    "'b.s',\r\n[sweep]\r\nPRF.vector\u00A0=\u00A016,8,\r\n[design]\r\n"
                    "WHERE = ROB_SIZE>=8*prf.VECTOR \\\r\n  and 1.0",
                    NULL);
    g_autoptr(Toy) saved = toy_new(text);
    CU_ASSERT_FATAL(clean->study && saved->study);
    CU_ASSERT(contains(saved->study->resolved, clean->study->resolved));
}

TEST(overrides_replace_add_and_remove)
{
    const char *overrides[] = {"MACHINE.rob_size=32", "sweep.prf.Vector=4,8",
                               "sweep.noalias=", NULL};
    g_autoptr(Config) config =
        config_parse("[machine]\nROB_size = 8\n[sweep]\nnoalias = 0", "t.ini", overrides, NULL);
    CU_ASSERT_FATAL(config && config->entries->len == 2);
    CU_ASSERT_STRING_EQUAL(config_entry(config, "machine", "rob_size")->value, "32");
    CU_ASSERT_STRING_EQUAL(config_entry(config, "sweep", "prf.vector")->origin,
                           "--set sweep.prf.Vector");
}

TEST(derived_values_follow_what_they_read_and_are_rounded)
{
    g_autoptr(Toy) toy = toy_new("[derive]\nrob_size = 8 * retire_width + prf.Vector\n"
                                 "retire_width = dispatch_width / 2\n[sweep]\ndispatch_width = 5");
    CU_ASSERT_FATAL(toy->study && toy->study->column_count == 3);
    double point[3] = {5};
    study_derive(toy->study, point);
    CU_ASSERT(point[1] == 3 && point[2] == 8 * 3 + 72);
}

TEST(the_default_cost_sums_sizes_relative_to_the_baseline)
{
    g_autoptr(Toy) toy =
        toy_new("[sweep]\nrob_size = 32\nnoalias = 0\nload_queue = 2, 8, unlimited\nunits.ALU = 3");
    CU_ASSERT_FATAL(toy->study && !toy->study->cost_given);
    CU_ASSERT(expression_value(toy->study->cost, (double[]){32, 0, 2, 3}) == 0.5 + 0.25 + 1.5);
}

TEST(an_exact_name_beats_a_pattern_of_weights)
{
    Kernel all[] = {{.name = "dot"}, {.name = "hot:gemm:1@O3"}, {.name = "a b"}, {.name = "dot2"}};
    const Kernel *kernels[] = {&all[0], &all[1], &all[2], &all[3]};
    g_autoptr(Config) config = config_parse(
        "[kernels]\nweights = dot 2, do* 3, hot:gemm 0.5, \"a b\" 4\nwork = hot:gemm@O2 4", "t.ini",
        NULL, NULL);
    double factors[] = {1, 1, 1, 1};
    CU_ASSERT(read_kernel_factors(config, "weights", kernels, 4, factors, NULL));
    CU_ASSERT(factors[0] == 2 && factors[1] == 0.5 && factors[2] == 4 && factors[3] == 3);
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FATAL(!read_kernel_factors(config, "work", kernels, 4, factors, &error));
    CU_ASSERT(contains(error->message, "t.ini:3: no kernel is named 'hot:gemm@O2'"));
}
