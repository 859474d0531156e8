// Opening a CPU.
#include "llvm/internal.h"

extern "C" {
#include "support/text.h"
}

using llvm::StringRef;

namespace
{

bool refuse_cpu(const TargetOptions &options, GError **error)
{
    g_autofree char *name = excerpt_text(options.cpu);
    if (const char *own_triple = bridge::default_triple(options.cpu))
        return fail(error, ERROR_USAGE,
                    "'%s' is not a processor of %s; choose another CPU, or code for %s", name,
                    options.march ? options.march : options.triple, own_triple);
    g_autoptr(GArray) cpus = list_cpus();
    std::vector<const char *> names;
    names.reserve(cpus->len);
    for (unsigned i = 0; i < cpus->len; i++)
        names.push_back(g_array_index(cpus, CpuInfo, i).name);
    g_autofree char *advice =
        spelling_advice(options.cpu, names.data(), names.size(), "`mca-sweep cpus` lists them");
    return fail(error, ERROR_USAGE, "unknown CPU '%s'; %s", name, advice);
}

const llvm::SubtargetFeatureKV *find_feature(const llvm::MCSubtargetInfo &subtarget, StringRef name)
{
    auto features = subtarget.getAllProcessorFeatures();
    const auto *found = llvm::lower_bound(features, name);
    return found != features.end() && name == found->Key ? found : nullptr;
}

// LLVM would print its own complaint about the others.
std::string known_features(Target &target, const llvm::MCSubtargetInfo &catalogue)
{
    llvm::SubtargetFeatures known;
    llvm::SmallVector<StringRef> given;
    StringRef(target.options.features).split(given, ',', -1, false);
    for (StringRef feature : given) {
        std::string name = feature.trim().ltrim("+-").lower();
        if (find_feature(catalogue, name)) {
            known.AddFeature(name, !feature.trim().starts_with("-"));
            continue;
        }
        g_autofree char *shown = excerpt_text(name.c_str());
        target.warnings.push_back(
            bridge::intern("'" + std::string(shown) + "' is not a feature of " +
                           target.triple.getArchName().str() + " and is ignored"));
    }
    return known.getString();
}

bool open_subtarget(Target &target, GError **error)
{
    TargetOptions &options = target.options;
    if (!options.triple)
        options.triple = options.march ? host_triple() : bridge::default_triple(options.cpu);
    if (!options.triple)
        return refuse_cpu(options, error);
    target.triple = llvm::Triple(options.triple);
    target.backend = bridge::find_backend(target.triple, options.march ? options.march : "", error);
    if (!target.backend)
        return false;

    auto &subtarget = target.subtarget;
    subtarget.reset(target.backend->createMCSubtargetInfo(target.triple, "", ""));
    if (!subtarget || !subtarget->isCPUStringValid(options.cpu))
        return refuse_cpu(options, error);
    std::string features = known_features(target, *subtarget);
    target.warnings.push_back(nullptr);
    subtarget.reset(target.backend->createMCSubtargetInfo(target.triple, options.cpu, features));
    if (!subtarget || !subtarget->getSchedModel().hasInstrSchedModel())
        return fail(error, ERROR_USAGE,
                    "LLVM has no instruction-level scheduling model for '%s'; "
                    "`mca-sweep cpus` lists the CPUs that have one",
                    options.cpu);
    return true;
}

void open_tables(Target &target)
{
    const llvm::Target &backend = *target.backend;
    target.mc_options = bridge::mc_options();
    target.register_info.reset(backend.createMCRegInfo(target.triple));
    target.asm_info.reset(
        backend.createMCAsmInfo(*target.register_info, target.triple, target.mc_options));
    target.instr_info.reset(backend.createMCInstrInfo());
    target.analysis.reset(backend.createMCInstrAnalysis(target.instr_info.get()));
    bool enabled = !target.options.no_instruments;
    if (enabled)
        target.instrument_manager.reset(
            backend.createInstrumentManager(*target.subtarget, *target.instr_info));
    if (!target.instrument_manager)
        target.instrument_manager = std::make_unique<llvm::mca::InstrumentManager>(
            *target.subtarget, *target.instr_info, enabled);
}

const char *intern_unless_empty(const char *text)
{
    return text && *text ? g_intern_string(text) : nullptr;
}

} // namespace

Target *target_open(const TargetOptions *options, GError **error)
{
    auto target = std::make_unique<Target>();
    target->options = *options;
    bool is_native = !options->cpu || StringRef(options->cpu) == "native";
    target->options.cpu = is_native ? host_cpu() : g_intern_string(options->cpu);
    target->options.triple = intern_unless_empty(options->triple);
    target->options.march = intern_unless_empty(options->march);
    target->options.features = g_intern_string(options->features ? options->features : "");

    bool opened = false;
    bool survived = bridge::survives([&] {
        opened = open_subtarget(*target, error);
        if (opened)
            open_tables(*target);
    });
    if (!survived)
        fail(error, ERROR_USAGE, "LLVM cannot describe '%s' with this triple and these features%s",
             target->options.cpu, bridge::crash_reason().c_str());
    return survived && opened && bridge::describe_machine(*target, error) ? target.release()
                                                                          : nullptr;
}

void target_close(Target *target)
{
    delete target;
}

const Machine *target_machine(const Target *target)
{
    return &target->machine;
}

const char *target_features(const Target *target)
{
    return target->options.features;
}

const char *target_default_triple(const Target *target)
{
    return bridge::default_triple(target->machine.cpu);
}

bool target_has_feature(const Target *target, const char *name)
{
    const auto *feature = find_feature(*target->subtarget, name);
    return feature && target->subtarget->hasFeature(feature->Value);
}

// LLVM's MC layer knows no length for SVE. Few cores have more than the least.
int target_vector_bytes(const Target *target)
{
    if (target->triple.isRISCV())
        for (int bits = 65536; bits >= 32; bits /= 2)
            if (target_has_feature(target, ("zvl" + std::to_string(bits) + "b").c_str()))
                return bits / 8;
    llvm::StringRef cpu = target->machine.cpu;
    if (cpu == "neoverse-v1" || cpu == "neoverse-512tvb" || cpu == "fujitsu-monaka")
        return 32;
    return cpu == "a64fx" ? 64 : 16;
}

bool target_is(const Target *target, const char *backend)
{
    return StringRef(target->backend->getBackendName()) == backend;
}

const char *const *target_warnings(const Target *target)
{
    return target->warnings.data();
}
