// Runs LLVM's pipeline on rows of `mca-sweep export`, for scripts/bench and the command tests.
//
//     reference_points CPU KERNEL_FILE... <ROWS
//
// A row is "KERNEL<tab>ITERATIONS<tab>NAME=VALUE<tab>...". The answer to each is a line with the
// CPU seconds, the cycles (0 if it is stuck) and the stalls by cause.
#include <iostream>
#include <map>

#include <llvm/ADT/StringExtras.h>

#include "cases.h"
#include "kernel/load.h"
#include "llvm/internal.h"

namespace
{

constexpr int HISTOGRAM_BINS = 16;

Setting parse_setting(const Machine &machine, llvm::StringRef text)
{
    auto [name, value] = text.split('=');
    Setting setting{};
    g_autoptr(GError) error = nullptr;
    parameter_find(&machine, name.str().c_str(), &setting.parameter, &error);
    require_success(error);
    setting.value = std::stod(value.str());
    return setting;
}

void answer(const std::map<std::string, Code> &codes, llvm::StringRef row)
{
    auto cells = llvm::to_vector(llvm::split(row, '\t'));
    const Code &code = codes.at(cells[0].str());
    std::vector<Setting> settings;
    for (llvm::StringRef cell : llvm::drop_begin(cells, 2))
        settings.push_back(parse_setting(*target_machine(code.target), cell));
    ReferenceResult result =
        run_reference(code, settings, {std::stoi(cells[1].str()), LEVEL_EVENTS, HISTOGRAM_BINS});
    bool finished = result.statistics.status == STATUS_GOOD;
    std::cout << result.seconds << ' ' << (finished ? result.statistics.cycles : 0);
    for (int64_t stalls : result.statistics.stalls)
        std::cout << ' ' << (finished ? stalls : 0);
    std::cout << '\n';
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 3) {
        std::cerr << "usage: reference_points CPU KERNEL_FILE... <ROWS\n";
        return 2;
    }
    g_autoptr(GError) error = nullptr;
    TargetOptions target_options{};
    target_options.cpu = argv[1];
    g_autoptr(Target) target = target_open(&target_options, &error);
    require_success(error);
    LoadOptions load_options{};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) kernels = load_kernels(target, argv + 2, &load_options, warnings, &error);
    require_success(error);

    std::vector<OwnedListing> listings;
    std::map<std::string, Code> codes;
    for (guint i = 0; i < kernels->len; i++) {
        const auto *kernel = static_cast<const Kernel *>(kernels->pdata[i]);
        std::vector<Step> steps;
        listings.emplace_back(
            bridge::read_stored(target, kernel->name, kernel->text, steps, &error));
        require_success(error);
        codes[kernel->name] = {target, listings.back().get(), steps, kernel};
    }
    for (std::string row; std::getline(std::cin, row);)
        answer(codes, row);
    return 0;
}
