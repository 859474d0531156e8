#include "llvm/probes.h"

#include "llvm/internal.h"

using llvm::StringRef;

namespace
{

// By WorkKind. "|" parts alternatives, for models that lack one, and "FEATURE:" says what it needs.
using Probes = std::array<const char *, WORK_KINDS>;

constexpr Probes X86 = {"ADD64rr RAX RAX RCX",
                        "SHL64ri RAX RAX 3",
                        "IMUL32rr EAX EAX ECX",
                        "DIV32r ECX",
                        "JCC_1 0 5",
                        "MOV64rm RAX RDI 1 - 8 -",
                        "MOV64mr RDI 1 - 8 - RAX",
                        "avx:VADDPSrr XMM0 XMM1 XMM2|ADDPSrr XMM0 XMM0 XMM1",
                        "avx:VMULPSrr XMM0 XMM1 XMM2|MULPSrr XMM0 XMM0 XMM1",
                        "fma:VFMADD231PSr XMM0 XMM0 XMM1 XMM2",
                        "avx:VDIVPSrr XMM0 XMM1 XMM2|DIVPSrr XMM0 XMM0 XMM1",
                        "",
                        "avx:VPADDDrr XMM0 XMM1 XMM2|PADDDrr XMM0 XMM0 XMM1",
                        "avx:VSHUFPSrri XMM0 XMM1 XMM2 27|SHUFPSrri XMM0 XMM0 XMM1 27"};
constexpr Probes AARCH64 = {"ADDXri X0 X1 8 0",
                            "LSLVXr X0 X1 X2",
                            "MADDXrrr X0 X1 X2 XZR",
                            "SDIVXr X0 X1 X2",
                            "Bcc 1 0",
                            "LDRXui X0 X1 1|LDURXi X0 X1 1|LDRXroX X0 X1 X2 0 0|LDPXi X0 X2 X1 1",
                            "STRXui X0 X1 1",
                            "FADDv4f32 Q0 Q1 Q2",
                            "FMULv4f32 Q0 Q1 Q2",
                            "FMLAv4f32 Q0 Q0 Q1 Q2",
                            "FDIVv4f32 Q0 Q1 Q2",
                            "",
                            "ADDv4i32 Q0 Q1 Q2",
                            "ZIP1v4i32 Q0 Q1 Q2"};
constexpr Probes RISCV = {"ADD X10 X11 X12",
                          "SLLI X10 X11 3",
                          "m:MUL X10 X11 X12",
                          "m:DIV X10 X11 X12",
                          "BNE X10 X11 0",
                          "LW X10 X11 8",
                          "SW X10 X11 8",
                          "FADD_S F0_F F1_F F2_F 7",
                          "FMUL_S F0_F F1_F F2_F 7",
                          "FMADD_S F0_F F1_F F2_F F3_F 7",
                          "FDIV_S F0_F F1_F F2_F 7",
                          "zve32f:VFADD_VV V8 V16 V24 -",
                          "zve32x:VADD_VV V8 V16 V24 -",
                          "zve32x:VRGATHER_VV V8 V16 V24 -"};
constexpr Probes ARM = {"thumb-mode:t2ADDri R0 R1 8 14 - -|ADDri R0 R1 8 14 - -",
                        "",
                        "thumb-mode:t2MUL R0 R1 R2 14 -|MUL R0 R1 R2 14 - -",
                        "",
                        "thumb-mode:t2Bcc 0 1 CPSR|Bcc 0 1 CPSR",
                        "thumb-mode:t2LDRi12 R0 R1 8 14 -|LDRi12 R0 R1 8 14 -",
                        "thumb-mode:t2STRi12 R0 R1 8 14 -|STRi12 R0 R1 8 14 -",
                        "vfp2sp:VADDS S0 S1 S2 14 -",
                        "vfp2sp:VMULS S0 S1 S2 14 -",
                        "vfp4d16sp:VFMAS S0 S0 S1 S2 14 -",
                        "vfp2sp:VDIVS S0 S1 S2 14 -",
                        "",
                        "neon:VADDv4i32 Q0 Q1 Q2 14 -",
                        ""};
constexpr Probes POWERPC = {"ADD4 R3 R4 R5",
                            "SLW R3 R4 R5",
                            "MULLW R3 R4 R5",
                            "DIVW R3 R4 R5",
                            "",
                            "LWZ R3 8 R4|LFD F1 8 R4|LBZ R3 8 R4",
                            "STW R3 8 R4",
                            "FADD F1 F2 F3",
                            "FMUL F1 F2 F3",
                            "FMADD F1 F2 F3 F4",
                            "FDIV F1 F2 F3",
                            "",
                            "altivec:VADDUWM V0 V1 V2",
                            "altivec:VPERM V0 V1 V2 V3"};
constexpr Probes SYSTEMZ = {"AGR R1D R1D R2D",
                            "SLLG R1D R2D - 3",
                            "MSGR R1D R1D R2D",
                            "",
                            "",
                            "LG R1D R2D 8 -",
                            "STG R1D R2D 8 -",
                            "ADBR F0D F0D F1D",
                            "MDBR F0D F0D F1D",
                            "MADBR F0D F0D F1D F2D",
                            "DDBR F0D F0D F1D",
                            "",
                            "vector:VAF V0 V1 V2",
                            "vector:VPERM V0 V1 V2 V3"};
constexpr Probes MIPS = {"ADDu V0 A0 A1|OR V0 A0 A1",
                         "SLL V0 A0 3",
                         "MUL V0 A0 A1",
                         "",
                         "",
                         "LW V0 A0 8",
                         "SW V0 A0 8",
                         "FADD_S F0 F2 F4",
                         "FMUL_S F0 F2 F4",
                         "",
                         "FDIV_S F0 F2 F4",
                         "",
                         "",
                         ""};

const Probes *probes_of(const llvm::Triple &triple)
{
    if (triple.isX86())
        return &X86;
    if (triple.isAArch64())
        return &AARCH64;
    if (triple.isRISCV())
        return &RISCV;
    if (triple.isARM() || triple.isThumb())
        return &ARM;
    if (triple.isPPC())
        return &POWERPC;
    if (triple.isSystemZ())
        return &SYSTEMZ;
    return triple.isMIPS() ? &MIPS : nullptr;
}

// Searching costs less than the table of find_opcode(), which would slow down every start.
unsigned search_opcode(const llvm::MCInstrInfo &info, StringRef name)
{
    for (unsigned opcode = 0; opcode < info.getNumOpcodes(); opcode++)
        if (info.getName(opcode) == name)
            return opcode;
    return 0;
}

} // namespace

llvm::MCInst bridge::spell_instruction(Target &target, StringRef words)
{
    auto [name, operands] = words.split(' ');
    llvm::MCInst inst;
    inst.setOpcode(search_opcode(*target.instr_info, name));
    for (StringRef word : llvm::split(operands, ' ')) {
        int64_t number = 0;
        inst.addOperand(word.getAsInteger(10, number)
                            ? llvm::MCOperand::createReg(find_register(target, word))
                            : llvm::MCOperand::createImm(number));
    }
    return inst;
}

const llvm::MCSchedClassDesc *bridge::class_of(Target &target, const llvm::MCInst &inst)
{
    const llvm::MCSchedModel &model = target.subtarget->getSchedModel();
    unsigned id = target.instr_info->get(inst.getOpcode()).getSchedClass();
    while (id && model.getSchedClassDesc(id)->isVariant())
        id = target.subtarget->resolveVariantSchedClass(id, &inst, target.instr_info.get(),
                                                        model.getProcessorID());
    return id && model.getSchedClassDesc(id)->isValid() ? model.getSchedClassDesc(id) : nullptr;
}

std::optional<llvm::MCInst> bridge::probe(Target &target, WorkKind kind)
{
    const Probes *probes = probes_of(target.triple);
    for (StringRef choice : llvm::split(probes ? (*probes)[kind] : "", '|')) {
        auto [feature, words] = choice.split(':');
        if (choice.empty() ||
            (!words.empty() && !target_has_feature(&target, feature.str().c_str())))
            continue;
        llvm::MCInst inst = spell_instruction(target, words.empty() ? choice : words);
        if (class_of(target, inst))
            return inst;
    }
    return {};
}

Kernel *lower_probe(Target *target, WorkKind kind)
{
    std::optional<llvm::MCInst> inst = bridge::probe(*target, kind);
    if (!inst)
        return nullptr;
    g_autoptr(Listing) listing = listing_new(target, "probe");
    bridge::append(*listing, bridge::describe_instruction(*listing, *inst, 1), *inst);
    g_autoptr(GArray) unsupported = g_array_new(FALSE, FALSE, sizeof(int));
    Step step{};
    g_autoptr(Kernel) kernel = listing_lower(listing, &step, 1, unsupported, nullptr);
    return kernel && kernel->count ? std::exchange(kernel, nullptr) : nullptr;
}
