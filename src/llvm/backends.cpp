// LLVM's architectures and their CPUs.
#include "llvm/internal.h"

#include <llvm-c/Target.h>
#include <llvm/MC/MCTargetOptionsCommandFlags.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#define LLVM_TARGETMCA(name) extern "C" void LLVMInitialize##name##TargetMCA();
#include <llvm/Config/TargetMCAs.def>

using llvm::StringRef;

namespace
{

struct Initializer {
    StringRef backend;
    void (*run)();
};

const Initializer INITIALIZERS[] = {
#define LLVM_TARGET(name) {#name, LLVMInitialize##name##TargetMC},
#include <llvm/Config/Targets.def>
#define LLVM_ASM_PARSER(name) {#name, LLVMInitialize##name##AsmParser},
#include <llvm/Config/AsmParsers.def>
#define LLVM_DISASSEMBLER(name) {#name, LLVMInitialize##name##Disassembler},
#include <llvm/Config/Disassemblers.def>
#define LLVM_TARGETMCA(name) {#name, LLVMInitialize##name##TargetMCA},
#include <llvm/Config/TargetMCAs.def>
};

// A CPU belongs to the first row that knows its name and whose feature it has.
const struct Family {
    const char *triple;
    const char *feature;
} FAMILIES[] = {
    {"x86_64-unknown-linux-gnu", "64bit"},
    {"i686-unknown-linux-gnu", nullptr},
    {"aarch64-unknown-linux-gnu", nullptr},
    {"thumb-unknown-none-eabihf", "noarm"},
    {"arm-unknown-linux-gnueabihf", nullptr},
    {"riscv64-unknown-linux-gnu", "64bit"},
    {"riscv32-unknown-none-elf", nullptr},
    {"powerpc64le-unknown-linux-gnu", "64bit-support"},
    {"powerpc-unknown-linux-gnu", nullptr},
    {"s390x-unknown-linux-gnu", nullptr},
    {"mips64el-unknown-linux-gnuabi64", "mips3"},
    {"mipsel-unknown-linux-gnu", nullptr},
    {"amdgcn-amd-amdhsa", nullptr},
    {"loongarch64-unknown-linux-gnu", nullptr},
    {"sparcv9-unknown-linux-gnu", nullptr},
    {"hexagon-unknown-linux-musl", nullptr},
    {"lanai", nullptr},
};

// LLVM's tables do not name their models. Of the CPUs that share one, these gave it its name.
constexpr StringRef NAMESAKES =
    " alderlake atom bdver2 broadwell haswell icelake-server sandybridge sapphirerapids silvermont"
    " skylake-avx512 znver1 znver4 a64fx ampere1 apple-a7 cortex-a510 cortex-a53 cortex-a55"
    " cortex-a57 falkor neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2 neoverse-v3 thunderx"
    " cortex-a9 cortex-m4 cortex-m55 cortex-r52 swift rocket-rv64 sifive-p450 sifive-7-series pwr8"
    " pwr10 z196 zEC12 z13 z14 z15 z16 z17 mips32r2 i6400 gfx600 gfx601 gfx942 gfx1010 gfx1100"
    " gfx1200 gfx1250 ";

// LLVM wrote one model for each of these families, so no member borrows it from another.
constexpr StringRef FAMILY_MODELS = " rocket-rv64 sifive-7-series andes-45-series mips32r2 gfx600"
                                    " gfx601 gfx1010 gfx1100 gfx1200 syntacore-scr1-base ";

bool has_mc_flags = false;

bool has_word(StringRef words, StringRef word)
{
    return words.contains((" " + word + " ").str());
}

// A subtarget that is good for listing an architecture's CPUs; null if this LLVM lacks it.
std::unique_ptr<llvm::MCSubtargetInfo> catalogue_of(const char *name)
{
    llvm::Triple triple(name);
    const llvm::Target *backend = bridge::find_backend(triple, "", nullptr);
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        backend ? backend->createMCSubtargetInfo(triple, "", "") : nullptr);
}

bool belongs(const Family &family, const llvm::MCSubtargetInfo &catalogue,
             const llvm::SubtargetSubTypeKV &cpu)
{
    if (!family.feature)
        return true;
    auto features = catalogue.getAllProcessorFeatures();
    llvm::FeatureBitset bits = cpu.Implies.getAsBitset(), before;
    while (bits != before) {
        before = bits;
        for (const auto &feature : features)
            if (bits[feature.Value])
                bits |= feature.Implies.getAsBitset();
    }
    return llvm::any_of(features, [&](const auto &feature) {
        return StringRef(feature.Key) == family.feature && bits[feature.Value];
    });
}

const llvm::SubtargetSubTypeKV *find_cpu(const llvm::MCSubtargetInfo &catalogue, StringRef name)
{
    if (catalogue.getTargetTriple().isAArch64())
        name = llvm::AArch64::resolveCPUAlias(name);
    for (const auto &cpu : catalogue.getAllProcessorDescriptions())
        if (name == cpu.Key)
            return &cpu;
    return nullptr;
}

const llvm::SubtargetSubTypeKV &namesake(const llvm::MCSubtargetInfo &catalogue,
                                         const llvm::SubtargetSubTypeKV &cpu)
{
    const llvm::SubtargetSubTypeKV *first = &cpu;
    for (const auto &other : catalogue.getAllProcessorDescriptions()) {
        if (other.SchedModel != cpu.SchedModel)
            continue;
        if (has_word(NAMESAKES, other.Key))
            return other;
        first = std::min(first, &other);
    }
    return *first;
}

std::set<StringRef> names_in(const llvm::MCSubtargetInfo &catalogue)
{
    llvm::SmallVector<StringRef> with_aliases;
    if (catalogue.getTargetTriple().isAArch64())
        llvm::AArch64::fillValidCPUArchList(with_aliases);
    std::set<StringRef> names(with_aliases.begin(), with_aliases.end());
    for (const auto &cpu : catalogue.getAllProcessorDescriptions())
        names.insert(cpu.Key);
    return names;
}

const char *triple_for(const Family &family)
{
    llvm::Triple host(host_triple());
    return host.getArch() == llvm::Triple(family.triple).getArch() ? host_triple() : family.triple;
}

} // namespace

const llvm::Target *bridge::find_backend(llvm::Triple &triple, StringRef march, GError **error)
{
    LLVMInitializeAllTargetInfos();
    std::string problem;
    const llvm::Target *backend = llvm::TargetRegistry::lookupTarget(march, triple, problem);
    if (!backend) {
        fail(error, ERROR_USAGE,
             "LLVM has no target for '%s'; name an architecture such as x86_64, aarch64 or riscv64",
             march.empty() ? triple.str().c_str() : march.str().c_str());
        return nullptr;
    }
    StringRef name = backend->getBackendName();
    for (const Initializer &initializer : INITIALIZERS)
        if (initializer.backend.equals_insensitive(name == "PPC" ? "PowerPC" : name))
            initializer.run();
    return backend;
}

const char *bridge::default_triple(StringRef cpu)
{
    if (cpu == "generic" || cpu == host_cpu())
        return host_triple();
    for (const Family &family : FAMILIES) {
        auto catalogue = catalogue_of(family.triple);
        const auto *found = catalogue ? find_cpu(*catalogue, cpu) : nullptr;
        if (found && belongs(family, *catalogue, *found))
            return triple_for(family);
    }
    return nullptr;
}

GArray *list_cpus(void)
{
    GArray *cpus = g_array_new(false, false, sizeof(CpuInfo));
    std::set<std::pair<const void *, StringRef>> listed;
    for (const Family &family : FAMILIES) {
        auto catalogue = catalogue_of(family.triple);
        if (!catalogue)
            continue;
        for (StringRef name : names_in(*catalogue)) {
            const auto *cpu = find_cpu(*catalogue, name);
            if (!cpu || !cpu->SchedModel->hasInstrSchedModel() ||
                !belongs(family, *catalogue, *cpu) || !listed.emplace(cpu, name).second)
                continue;
            CpuInfo info = {bridge::intern(name), triple_for(family),
                            namesake(*catalogue, *cpu).Key, !cpu->SchedModel->isOutOfOrder(),
                            static_cast<int>(cpu->SchedModel->IssueWidth)};
            g_array_append_val(cpus, info);
        }
    }
    return cpus;
}

const char *target_borrowed_model(const Target *target)
{
    const auto *cpu = find_cpu(*target->subtarget, target->machine.cpu);
    if (!cpu)
        return nullptr;
    const auto &owner = namesake(*target->subtarget, *cpu);
    bool is_alias = owner.Implies.getAsBitset() == cpu->Implies.getAsBitset();
    return is_alias || has_word(FAMILY_MODELS, owner.Key) ? nullptr : owner.Key;
}

bool set_llvm_options(const char *const *arguments, GError **error)
{
    static llvm::mc::RegisterMCTargetOptionsFlags flags;
    has_mc_flags = true;
    std::vector<const char *> argv = {"mca-sweep"};
    for (; *arguments; arguments++)
        argv.push_back(*arguments);
    std::string problem;
    llvm::raw_string_ostream stream(problem);
    if (llvm::cl::ParseCommandLineOptions(static_cast<int>(argv.size()), argv.data(), "", &stream))
        return true;
    StringRef first_line = StringRef(problem).split('\n').first.split("  Try:").first;
    first_line.consume_front("mca-sweep: ");
    return fail(error, ERROR_USAGE, "%s",
                first_line.empty() ? "one of LLVM's options has a wrong value"
                                   : first_line.str().c_str());
}

llvm::MCTargetOptions bridge::mc_options()
{
    return has_mc_flags ? llvm::mc::InitMCTargetOptionsFromFlags() : llvm::MCTargetOptions();
}

const char *host_cpu(void)
{
    static const char *const name = bridge::intern(llvm::sys::getHostCPUName());
    return name;
}

const char *host_triple(void)
{
    return bridge::intern(llvm::Triple::normalize(llvm::sys::getDefaultTargetTriple()));
}

const char *llvm_version(void)
{
    return LLVM_VERSION_STRING;
}
