#include "cases.h"

#include <cmath>
#include <map>

#include <llvm/ADT/StringExtras.h>

#include "kernel/addresses.h"
#include "llvm/internal.h"

extern "C" {
#include "support/text.h"
}

namespace
{

constexpr int VARIANTS_OF_A_LINE = 8;
constexpr int DECODED_INSTRUCTIONS = 1500;

// In a pool, "NAME := A B C" lists the words that may stand for <NAME> in later lines.
std::string expand_pool(llvm::StringRef text, Random &random)
{
    std::map<llvm::StringRef, std::vector<llvm::StringRef>> words;
    std::string assembly;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
        if (auto [name, list] = line.split(" := "); !list.empty()) {
            llvm::append_range(words[name], llvm::split(list, ' '));
            continue;
        }
        for (int i = 0; i < VARIANTS_OF_A_LINE; i++) {
            llvm::StringRef rest = line;
            while (rest.contains('<')) {
                auto [before, tail] = rest.split('<');
                auto [name, after] = tail.split('>');
                assembly += (before + random.pick(words.at(name))).str();
                rest = after;
            }
            assembly += (rest + "\n").str();
        }
    }
    return assembly;
}

void add_noise(Listing *listing, Random &random)
{
    std::array<uint8_t, 16> bytes{};
    for (int end = listing_count(listing) + DECODED_INSTRUCTIONS; listing_count(listing) < end;) {
        for (uint8_t &byte : bytes)
            byte = random.between(0, 255);
        listing_add_code(listing, bytes.data(), bytes.size(), 0, 0);
    }
}

class SettingMaker
{
  public:
    SettingMaker(const Machine &machine, const Kernel &kernel, Random &random)
        : machine(machine), kernel(kernel), random(random), share(random.pick<int>({10, 30, 70}))
    {
    }

    std::vector<Setting> make(bool with_mechanisms)
    {
        bool hazards = !with_mechanisms && random.chance(15);
        g_autoptr(GArray) list = parameter_list(&machine);
        for (guint i = 0; i < list->len; i++) {
            const Parameter &parameter = g_array_index(list, Parameter, i);
            bool numerous = parameter.kind == PARAMETER_BUFFER || parameter.kind == PARAMETER_UNITS;
            if (random.chance(numerous ? share / 2 : share))
                settings.push_back({parameter, value_for(parameter, hazards)});
        }
        for (int count = random.pick<int>({0, 0, 1, 2, 6}); count > 0; count--)
            add_timing();
        // The front end seldom binds if the back end has been made small.
        if (with_mechanisms && random.chance(40))
            settings.clear();
        if (with_mechanisms)
            add_mechanisms();
        return settings;
    }

    std::vector<Setting> make_edits(bool with_mechanisms)
    {
        if (random.chance(30))
            add_portable_sizes(with_mechanisms);
        if (random.chance(30))
            edit_ports();
        return settings;
    }

  private:
    double size(int usual)
    {
        return random.between(1, random.pick<int>({4, usual / 2, usual, usual}));
    }

    double value_for(const Parameter &parameter, bool hazards)
    {
        if (parameter_row(&parameter)->allows_unlimited && random.chance(12))
            return INFINITY;
        switch (parameter.kind) {
        case PARAMETER_DISPATCH_WIDTH:
        case PARAMETER_RETIRE_WIDTH:
        case PARAMETER_DECODER_THROUGHPUT:
            return random.between(1, 8);
        case PARAMETER_UNITS:
            return random.between(1, 4);
        case PARAMETER_NOALIAS:
            return random.chance(20);
        case PARAMETER_CALL_LATENCY:
            return random.between(0, 12);
        case PARAMETER_BUFFER:
            return hazards && random.chance(50) ? random.between(0, 1) : size(24);
        case PARAMETER_ROB_SIZE:
            return size(200);
        case PARAMETER_PRF:
        case PARAMETER_REGISTER_FILE_SIZE:
            return size(80);
        default:
            return size(24);
        }
    }

    // The values come from the table's rows, so a new mechanism is drawn without an edit here.
    void add_mechanisms()
    {
        int percent = random.pick<int>({0, 10, 30, 30, 60, 60, 95});
        for (int kind = PARAMETER_MECHANISM; kind < PARAMETER_KINDS; kind++) {
            const ParameterRow &row = PARAMETER_TABLE[kind];
            int most = int(std::clamp<int64_t>(random.pick<int>({2, 4, 6, 6, 20, 70}), row.minimum,
                                               row.maximum));
            int value = row.is_switch ? random.chance(85) : random.between(row.minimum, most);
            if (random.chance(percent))
                settings.push_back({parameter_of(&machine, ParameterKind(kind), 0), double(value)});
        }
    }

    void maybe_set(ParameterKind kind, double value)
    {
        Parameter parameter = parameter_of(&machine, kind, 0);
        if (random.chance(40) && !parameter_inert_reason(&parameter, &machine))
            settings.push_back({parameter, value});
    }

    // LLVM's pipeline cannot be given an issue width.
    void add_portable_sizes(bool with_issue_width)
    {
        maybe_set(PARAMETER_SCHEDULER_SIZE, size(40));
        maybe_set(PARAMETER_PRF_INT, size(60));
        maybe_set(PARAMETER_PRF_FP, size(60));
        if (with_issue_width)
            maybe_set(PARAMETER_ISSUE_WIDTH, random.between(1, 6));
    }

    void edit_ports()
    {
        for (int kind = PARAMETER_ALU_PORTS; kind <= PARAMETER_STORE_PORTS; kind++)
            maybe_set(ParameterKind(kind), random.between(1, 6));
        Setting setting{{}, 1};
        if (random.chance(50) &&
            parameter_of_new_port(&machine, "Extra", &setting.parameter, nullptr))
            settings.push_back(setting);
        Machine extended = with_new_ports(&machine, settings.data(), int(settings.size()));
        int last = extended.resource_count - 1;
        for (int count = random.pick<int>({0, 2, 8}); count > 0; count--) {
            int port = random.chance(30) ? last : random.between(0, last);
            std::string name =
                std::string("runs.") + extended.resources[port].name + "." + random_match();
            setting.value = random.chance(65);
            if (parameter_find(&extended, name.c_str(), &setting.parameter, nullptr))
                settings.push_back(setting);
        }
    }

    std::string random_match()
    {
        const Instruction &instruction = kernel.instructions[random.between(0, kernel.count - 1)];
        int uses = instruction.model_use_count;
        int match = random.between(0, MATCH_KINDS - 1);
        if (match == MATCH_OPCODE)
            return std::string("opcode.") + instruction.opcode;
        if (match == MATCH_MNEMONIC)
            return std::string("mnemonic.") + instruction.mnemonic;
        if (match == MATCH_LOAD || uses == 0)
            return "load";
        int resource = instruction.model_uses[random.between(0, uses - 1)].resource;
        return std::string("resource.") + machine.resources[resource].name;
    }

    void add_timing()
    {
        const ParameterRow &row =
            PARAMETER_TABLE[random.between(PARAMETER_LATENCY, PARAMETER_UOPS)];
        std::string name = row.name + ("." + random_match());
        int most = random.pick<int>({2, 8, 8, 90});
        Setting setting{{}, double(random.between(std::max(row.minimum, -4), most))};
        if (parameter_find(&machine, name.c_str(), &setting.parameter, nullptr))
            settings.push_back(setting);
    }

    const Machine &machine;
    const Kernel &kernel;
    Random &random;
    int share; // the percentage of parameters that change
    std::vector<Setting> settings;
};

} // namespace

std::string read_pool(const Target &target, const char *suffix, Random &random)
{
    g_autoptr(GError) error = nullptr;
    std::string path =
        (POOLS_DIR "/" + llvm::Triple::getArchTypePrefix(target.triple.getArch()) + suffix).str();
    g_autofree char *text = read_text_file(path.c_str(), MAX_TEXT_BYTES, &error);
    require_success(error);
    return expand_pool(text, random);
}

void require_success(const GError *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(2);
}

std::vector<Setting> random_settings(const Machine &machine, const Kernel &kernel,
                                     bool with_mechanisms, Random &random)
{
    return SettingMaker(machine, kernel, random).make(with_mechanisms);
}

void add_random_edits(Case &test, bool with_mechanisms, Random &random)
{
    SettingMaker maker(*target_machine(test.code.target), *test.kernel, random);
    llvm::append_range(test.settings, maker.make_edits(with_mechanisms));
}

Case make_case(Target *target, const Listing *listing, const std::vector<int> &indices)
{
    std::vector<Step> steps;
    Instruments instruments{};
    for (int index : indices) {
        listing_update_instruments(listing, index, &instruments, nullptr);
        if (listing_statements(listing)[index].kind == STATEMENT_INSTRUCTION)
            steps.push_back({index, instruments});
    }
    Case made{};
    // An instruction may be unsupported under some instruments only: drop all its steps.
    while (!steps.empty() && !made.kernel) {
        g_autoptr(GArray) unsupported = g_array_new(FALSE, FALSE, sizeof(int));
        made.kernel.reset(
            listing_lower(listing, steps.data(), int(steps.size()), unsupported, nullptr));
        if (unsupported->len == 0)
            break;
        made.kernel.reset();
        llvm::ArrayRef<int> dropped(&g_array_index(unsupported, int, 0), unsupported->len);
        llvm::erase_if(steps, [&](Step step) { return llvm::is_contained(dropped, step.index); });
    }
    if (made.kernel)
        analyze_addresses(made.kernel.get());
    made.code = {target, listing, steps, made.kernel.get()};
    return made;
}

Pool::Pool(Target *target, bool with_mechanisms) : target(target), with_mechanisms(with_mechanisms)
{
    g_autoptr(GError) error = nullptr;
    Random random(1);
    std::string assembly = read_pool(*target, ".txt", random);
    auto common_lines = int(llvm::count(assembly, '\n'));
    if (with_mechanisms)
        assembly += read_pool(*target, "-mechanisms.txt", random);
    ParseOptions options{};
    listing.reset(
        listing_parse(target, "pool", assembly.data(), assembly.size(), &options, &error));
    require_success(error);
    int written_count = listing_count(listing.get());
    if (!target->triple.isAMDGPU())
        add_noise(listing.get(), random);

    for (int i = 0; i < listing_count(listing.get()); i++) {
        StatementKind kind = listing_statements(listing.get())[i].kind;
        // Some decoded instructions lack operands, and InstrBuilder crashes on them.
        const llvm::MCInst &inst = listing->insts[i];
        bool whole = inst.size() >= target->instr_info->get(inst.getOpcode()).getNumOperands();
        bool is_common = listing_statements(listing.get())[i].line <= common_lines;
        if ((kind == STATEMENT_INSTRUCTION && whole) || kind == STATEMENT_COMMENT)
            (i >= written_count ? decoded : is_common ? written : for_mechanisms).push_back(i);
    }
}

// A conditional branch at the end makes the kernel a loop.
void Pool::add_what_mechanisms_act_on(std::vector<int> &indices, Random &random) const
{
    int percent = random.pick<int>({20, 60, 100});
    for (int &index : indices)
        if (random.chance(percent))
            index = random.pick(for_mechanisms);
    if (random.chance(50))
        return;
    std::vector<int> branches;
    for (int index : for_mechanisms)
        if (listing_statements(listing.get())[index].flow == FLOW_BRANCH)
            branches.push_back(index);
    indices.push_back(random.pick(branches));
}

Case Pool::random_case(Random &random) const
{
    // Neighbouring lines of a pool are of one kind, so a window on it makes them compete.
    int size = int(written.size());
    int window = random.chance(50) ? size : std::min(size, 12 * VARIANTS_OF_A_LINE);
    int first = random.between(0, size - window);
    int noise = decoded.empty() ? 0 : random.pick<int>({0, 0, 0, 15, 60});
    std::vector<int> indices(random.between(1, random.pick<int>({3, 8, 16, 40})));
    for (int &index : indices)
        index = random.chance(noise) ? random.pick(decoded)
                                     : written[first + random.between(0, window - 1)];
    if (with_mechanisms)
        add_what_mechanisms_act_on(indices, random);

    Case made = make_case(target, listing.get(), indices);
    if (!made.kernel)
        return random_case(random);
    if (random.chance(85))
        made.settings =
            random_settings(*target_machine(target), *made.kernel, with_mechanisms, random);
    int instructions = random.pick<int>({20, 300, 600, 2000});
    if (with_mechanisms)
        instructions /= 2; // The plain simulator is slow.
    made.iterations = random.between(1, 1 + instructions / made.kernel->count);
    made.histogram_bins = random.pick<int>({2, 5, 16, 40});
    if (!made.settings.empty())
        add_random_edits(made, with_mechanisms, random);
    return made;
}
