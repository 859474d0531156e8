// Compares the simulator with LLVM's pipeline, or with the plain simulator, on seeded random
// kernels, recordings and machines or on BHive's blocks. Exits with 1 if anything differs.
#include <numeric>

#include <llvm/ADT/StringExtras.h>

#include "recordings.h"
#include "replays.h"
#include "llvm/guard.h"

extern "C" {
#include "support/text.h"
}

namespace
{

const char OUT_OF_ORDER_CPUS[] =
    "btver2,bdver2,znver1,znver3,znver4,sandybridge,haswell,skylake,icelake-server,alderlake,"
    "silvermont,cortex-a57,neoverse-n2,neoverse-v2,a64fx,exynos-m5,apple-m4,thunderx2t99,"
    "sifive-p450,sifive-p670,xiangshan-nanhu,cortex-a9,pwr9,z14";
const char IN_ORDER_CPUS[] = "atom,cortex-a53,cortex-a55,cortex-a510,sifive-u74,sifive-x280,"
                             "rocket-rv64,spacemit-x60,cortex-m7,gfx900,gfx1010";
const char MECHANISM_CPUS[] = "btver2,znver3,sandybridge,skylake,icelake-server,alderlake,"
                              "cortex-a57,neoverse-n1,neoverse-v2,sifive-p670,xiangshan-nanhu";
const char BLOCK_CPUS[] = "btver2,skylake,znver3";

struct Arguments {
    char *cpus = nullptr;
    char *blocks = nullptr;
    char *recording = nullptr;
    int seed = 0;
    int cases = 0;
    int shown = 3;
    gboolean time = false;
    gboolean stock = false;
    gboolean mechanisms = false;
    gboolean replays = false;
};

class Session
{
  public:
    Session(const Arguments &arguments, const std::string &cpu) : arguments(arguments), cpu(cpu)
    {
        g_autoptr(GError) error = nullptr;
        TargetOptions options{};
        options.cpu = cpu.c_str();
        target.reset(target_open(&options, &error));
        require_success(error);
    }

    void run_random_cases()
    {
        Pool pool(target.get(), arguments.mechanisms);
        int count = arguments.cases ? arguments.cases : 200;
        for (int seed = arguments.seed; seed < arguments.seed + count; seed++) {
            Random random = random_for(seed);
            Case test = pool.random_case(random);
            if (arguments.stock)
                test.settings.clear();
            run(test, seed, random);
        }
    }

    // Of ten seeds, six give a recording, two a loop with a footprint and two a recorded loop.
    void run_replays()
    {
        RecordingPool recordings(target.get());
        Pool loops(target.get(), true);
        int count = arguments.cases ? arguments.cases : 200;
        for (int seed = arguments.seed; seed < arguments.seed + count; seed++) {
            Random random = random_for(seed);
            if (seed % 5 == 4) {
                auto both = recordings.random_loop(random);
                judge(both.first, seed, [&] {
                    return compare_loop_with_recording(simulator.get(), both.first, both.second);
                });
                continue;
            }
            bool is_sampled = seed % 25 == 10;
            int length = is_sampled ? 40000 : random.pick<int>({10, 150, 300, 300, 600, 600, 2500});
            Case test = seed % 5 == 3 ? loops.random_case(random)
                                      : recordings.random_program(random, length);
            draw_machine_with_caches(test, random);
            judge(test, seed, [&] {
                return is_sampled ? compare_sampled_counts(simulator.get(), test)
                                  : compare_replay(simulator.get(), test, random);
            });
        }
    }

    void run_recording()
    {
        for (int seed = arguments.seed; seed < arguments.seed + std::max(arguments.cases, 1);
             seed++) {
            Random random = random_for(seed);
            Case test = recorded_case(target.get(), arguments.recording);
            if (!arguments.stock)
                draw_machine_with_caches(test, random);
            judge(test, seed, [&] { return compare_replay(simulator.get(), test, random); });
        }
    }

    // A block's seed is its row.
    void run_blocks(const std::vector<std::string> &blocks)
    {
        int end = int(blocks.size());
        if (arguments.cases)
            end = std::min(end, arguments.seed + arguments.cases);
        for (int seed = arguments.seed; seed < end; seed++) {
            OwnedListing listing(listing_new(target.get(), "block"));
            auto bytes = llvm::arrayRefFromStringRef(blocks[seed]);
            listing_add_code(listing.get(), bytes.data(), bytes.size(), 0, 0);
            std::vector<int> indices(listing_count(listing.get()));
            std::iota(indices.begin(), indices.end(), 0);
            Case test = make_case(target.get(), listing.get(), indices);
            if (!test.kernel)
                continue;
            Random random = random_for(seed);
            run(test, seed, random);
            if (arguments.stock)
                continue;
            test.settings = random_settings(*target_machine(target.get()), *test.kernel,
                                            arguments.mechanisms, random);
            add_random_edits(test, arguments.mechanisms, random);
            run(test, seed, random);
        }
    }

    // Returns whether all is well.
    bool report() const
    {
        if (arguments.time) {
            double scale = 1e9 / double(timing.instructions);
            printf("%-16s %7.1f ns an instruction, LLVM %7.1f ns: %.1f times as fast\n",
                   cpu.c_str(), timing.simulator * scale, timing.reference * scale,
                   timing.reference / timing.simulator);
            return true;
        }
        printf("%-16s %d cases, %d differ (", cpu.c_str(), total, differences);
        if (arguments.replays)
            printf("%d in the fast build", fast);
        else
            printf("%d extrapolated, %d steady", extrapolated, steady);
        printf(", %d stuck, %d invalid and skipped)\n", statuses[STATUS_STUCK],
               statuses[STATUS_INVALID]);
        // A simulator that calls everything invalid, or never finds a period, must not pass.
        bool compared_enough = total > 0 && (total < 10 || (2 * statuses[STATUS_INVALID] < total &&
                                                            (arguments.replays || steady > 0)));
        return differences == 0 && compared_enough;
    }

  private:
    Random random_for(int seed) const
    {
        return Random(uint64_t(g_str_hash(cpu.c_str())) << 32 | unsigned(seed));
    }

    void run(const Case &test, int seed, Random &random)
    {
        if (arguments.time) {
            Timing one = time_case(simulator.get(), test);
            timing.simulator += one.simulator;
            timing.reference += one.reference;
            timing.instructions += one.instructions;
            return;
        }
        Judge reference = arguments.mechanisms ? Judge::PLAIN_SIMULATOR : Judge::LLVM;
        judge(test, seed, [&] { return compare_case(simulator.get(), test, reference, random); });
    }

    void judge(const Case &test, int seed, llvm::function_ref<Verdict()> compare)
    {
        Verdict verdict{"one side crashed"};
        bridge::survives([&] { verdict = compare(); });
        fast += verdict.took_fast_build;
        total++;
        statuses[verdict.status]++;
        extrapolated += verdict.extrapolated;
        steady += verdict.compared_steady;
        if (!verdict.difference.empty() && differences++ < arguments.shown)
            show(test, seed, verdict.difference);
    }

    void show(const Case &test, int seed, const std::string &difference) const
    {
        printf("\ndifferential --cpu %s --seed %d --cases 1%s%s%s%s", cpu.c_str(), seed,
               arguments.mechanisms ? " --mechanisms" : "", arguments.stock ? " --stock" : "",
               arguments.blocks ? " --blocks " : "", arguments.blocks ? arguments.blocks : "");
        printf("%s%s\n",
               arguments.recording ? " --recording "
               : arguments.replays ? " --replays"
                                   : "",
               arguments.recording ? arguments.recording : "");
        printf("%s-iterations=%d", test.kernel->text, test.iterations);
        for (const auto &[parameter, value] : test.settings) {
            char number[NUMBER_TEXT_SIZE];
            if (parameter.kind == PARAMETER_NEW_PORT)
                printf(" --set new_ports=%s", strchr(parameter.name, '.') + 1);
            else
                printf(" --set %s=%s", parameter.name,
                       std::isinf(value) ? "unlimited" : format_number(number, value));
        }
        printf("\n%s\n\n", difference.c_str());
    }

    const Arguments &arguments;
    std::string cpu;
    std::unique_ptr<Target, Releaser<Target, target_close>> target;
    std::unique_ptr<Simulator, Releaser<Simulator, simulator_free>> simulator{simulator_new()};
    int total = 0;
    int differences = 0;
    int extrapolated = 0;
    int steady = 0;
    int fast = 0;
    std::array<int, STATUS_INVALID + 1> statuses{};
    Timing timing;
};

// The bytes of each row that has a cell of hexadecimal digits.
std::vector<std::string> read_blocks(const char *path)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = read_text_file(path, MAX_TEXT_BYTES, &error);
    require_success(error);
    auto [header, rows] = llvm::StringRef(text).split('\n');
    size_t column = header.substr(0, header.find("hex")).count(',');
    std::vector<std::string> blocks;
    for (llvm::StringRef row : llvm::split(rows, '\n')) {
        auto cells = llvm::to_vector(llvm::split(row, ','));
        std::string bytes;
        if (column < cells.size() && llvm::tryGetFromHex(cells[column], bytes))
            blocks.push_back(bytes);
    }
    return blocks;
}

Arguments parse_arguments(int argc, char **argv)
{
    Arguments arguments;
    const GOptionEntry entries[] = {
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &arguments.cpus,
         "CPUs with commas between, or in-order, or out-of-order", "LIST"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &arguments.seed, "The first case (0)", "N"},
        {"cases", 0, 0, G_OPTION_ARG_INT, &arguments.cases, "Cases a CPU (200, or all blocks)",
         "N"},
        {"blocks", 0, 0, G_OPTION_ARG_FILENAME, &arguments.blocks,
         "Run the hex column of this file, stock and changed", "CSV"},
        {"stock", 0, 0, G_OPTION_ARG_NONE, &arguments.stock, "Change no parameter", nullptr},
        {"mechanisms", 0, 0, G_OPTION_ARG_NONE, &arguments.mechanisms,
         "Turn mechanisms on, and compare with the plain simulator", nullptr},
        {"replays", 0, 0, G_OPTION_ARG_NONE, &arguments.replays,
         "Compare recordings and footprints with the plain simulator", nullptr},
        {"recording", 0, 0, G_OPTION_ARG_FILENAME, &arguments.recording,
         "The same for this one, of up to 2^20 instructions", "FILE"},
        {"show", 0, 0, G_OPTION_ARG_INT, &arguments.shown, "Differences to print a CPU (3)", "N"},
        {"time", 0, 0, G_OPTION_ARG_NONE, &arguments.time, "Time both sides; compare nothing",
         nullptr},
        {}};
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_autoptr(GError) error = nullptr;
    g_option_context_add_main_entries(context, entries, nullptr);
    g_option_context_parse(context, &argc, &argv, &error);
    require_success(error);
    arguments.replays |= arguments.recording != nullptr;
    return arguments;
}

std::string chosen_cpus(const Arguments &arguments)
{
    if (!arguments.cpus && (arguments.mechanisms || arguments.replays) && !arguments.blocks)
        return MECHANISM_CPUS;
    if (!arguments.cpus)
        return arguments.blocks ? BLOCK_CPUS : std::string(OUT_OF_ORDER_CPUS) + "," + IN_ORDER_CPUS;
    std::string cpus = arguments.cpus;
    return cpus == "in-order" ? IN_ORDER_CPUS : cpus == "out-of-order" ? OUT_OF_ORDER_CPUS : cpus;
}

} // namespace

int main(int argc, char **argv)
{
    Arguments arguments = parse_arguments(argc, argv);
    setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    std::string cpus = chosen_cpus(arguments);
    bool passed = true;
    for (llvm::StringRef cpu : llvm::split(cpus, ',')) {
        Session session(arguments, cpu.str());
        if (arguments.blocks)
            session.run_blocks(read_blocks(arguments.blocks));
        else if (arguments.recording)
            session.run_recording();
        else if (arguments.replays)
            session.run_replays();
        else
            session.run_random_cases();
        passed &= session.report();
    }
    g_free(arguments.cpus);
    g_free(arguments.blocks);
    g_free(arguments.recording);
    return passed ? 0 : 1;
}
