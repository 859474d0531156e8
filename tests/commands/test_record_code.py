"""What `record` stores of programs so small that every instruction and address is known."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from recording_file import Recording

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["qemu-x86_64", "clang-22", "ld.lld-22"])),
    reason="needs qemu-user, clang-22 and lld-22")

DATA = 0x400000
EXIT = "mov $60, %eax; xor %edi, %edi; syscall"  # 3 instructions

# After 2 instructions, 1000 rounds of 7 copy a word to the next in a function. Then 3 exit with 7.
WALKS = {
    "x86_64": """
        mov $0x400000, %ebx; mov $1000, %ecx
        1: call copy; add $16, %rbx; dec %ecx; jnz 1b
        mov $60, %eax; mov $7, %edi; syscall
        .globl copy; copy: mov (%rbx), %rax; mov %eax, 8(%rbx); ret""",
    "aarch64": """
        mov x1, 0x400000; mov x2, 1000
        1: bl copy; add x1, x1, 16; subs x2, x2, 1; b.ne 1b
        mov x8, 93; mov x0, 7; svc 0
        .globl copy; copy: ldr x3, [x1]; str w3, [x1, 8]; ret""",
    "riscv64": """
        lui a1, 0x400; li a2, 1000
        1: jal copy; addi a1, a1, 16; addi a2, a2, -1; bnez a2, 1b
        li a7, 93; li a0, 7; ecall
        .globl copy; copy: ld a3, (a1); sw a3, 8(a1); ret""",
}


@pytest.fixture
def link(tmp_path):
    def link_program(code, *flags, arch="x86_64", name="program"):
        source = f".globl _start\n_start: {code}\n.bss\n.zero 65536\n"
        subprocess.run(["clang-22", f"--target={arch}-linux-gnu", "-c", "-xassembler", "-", "-o",
                        "a.o"], input=source, text=True, cwd=tmp_path, check=True)
        subprocess.run(["ld.lld-22", f"-Tbss={DATA:#x}", "a.o", *flags, "-o", name], cwd=tmp_path,
                       check=True)
    return link_program


@pytest.fixture
def record(run, tmp_path):
    def record_program(*flags, **options):
        messages = run("record", "-o", "a.trace", *flags, "--", "./program", **options).stderr
        recording = Recording(tmp_path / "a.trace")
        assert f"Recorded {recording.instructions} instructions in a.trace\n" in messages
        assert all(f"warning: {note}\n" in messages for note in recording.notes)
        return recording
    return record_program


def data_accesses(recording):
    return [(access.address - DATA, access.size, access.stores) for access in recording.accesses()
            if 0 <= access.address - DATA < 65536]


@pytest.mark.parametrize("arch", WALKS)
def test_every_instruction_and_address_is_recorded(link, record, tmp_path, arch):
    link(WALKS[arch], arch=arch)
    recording = record(status=7)
    assert (recording.arch, recording.command, recording.notes) == (arch, "./program", [])
    assert recording.by_function() == {"_start": 4005, "copy": 3000}
    assert data_accesses(recording) == [access for at in range(0, 16000, 16)
                                        for access in [(at, 8, 0), (at + 8, 4, 1)]]
    program = (tmp_path / "program").read_bytes()
    assert all(block.code in program for block in recording.blocks)
    assert record("--function", "copy", status=7).by_function() == {"copy": 3000}
    assert record("--function", "_st*", status=7).instructions == 7005


def test_skip_and_limit_cut_at_the_very_instruction(link, record):
    link(WALKS["x86_64"])
    whole = record(status=7)
    for skip, limit in [(0, 1), (4, 1), (4, 100), (7004, 9)]:
        part = record("--skip", skip, "--limit", limit, status=7)
        assert part.instruction_addresses() == whole.instruction_addresses()[skip:skip + limit]
    part = record("--function", "copy", "--skip", "1k", "--limit", "4", status=7)
    assert data_accesses(part) == [(333 * 16 + 8, 4, 1), (334 * 16, 8, 0), (334 * 16 + 8, 4, 1)]


def test_a_wide_access_is_one(link, record):
    link("vmovups 0x400010, %ymm0; vmovups %ymm0, 0x400100; incl 0x400200;" + EXIT)
    assert data_accesses(record()) == [(16, 32, 0), (256, 32, 1), (512, 4, 0), (512, 4, 1)]


@pytest.mark.parametrize("direction, start, lines", [("cld", 0, [0, 64, 128]),
                                                     ("std", 191, [128, 64, 0])])
def test_the_elements_of_rep_are_folded_by_line(link, record, direction, start, lines):
    link(f"{direction}; mov ${DATA + start}, %esi; lea 4096(%rsi), %rdi; mov $192, %ecx; jmp 1f;"
         "1: rep movsb;" + EXIT)
    recording = record()
    assert data_accesses(recording) == [access for at in lines
                                        for access in [(at, 64, 0), (at + 4096, 64, 1)]]
    # Some QEMUs begin it once more, to find that no element is left.
    assert recording.instructions - (5 + 192 + 3) in (0, 1)


@pytest.mark.parametrize("before", [1, 6, 10])
def test_an_instruction_at_the_end_of_a_page_runs_once(link, record, before):
    link(f"jmp 1f; .balign 4096; .skip {4096 - before - 2}; 1: nop; nop;"
         f"movabs %rax, {DATA};" + EXIT)
    recording = record()
    assert len(set(recording.instruction_addresses())) == recording.instructions == 7
    assert data_accesses(recording) == [(0, 8, 1)]


def test_code_that_is_rewritten_is_stored_in_each_form(link, record):
    link("call 1f; movb $0x22, 1f + 1; call 1f;" + EXIT + "; .balign 4096; 1: mov $0x11, %al; ret",
         "--omagic")
    assert {b"\xb0\x11\xc3", b"\xb0\x22\xc3"} <= {block.code for block in record().blocks}


@pytest.mark.parametrize("arch, code, cpu, opcode", [
    ("x86_64", f"mov $3, %eax; xor %edx, %edx; xsave {DATA}; {EXIT}", "alderlake", "XSAVE"),
    ("aarch64", WALKS["aarch64"], "oryon-1", "LDRXui"),
], ids=["never issues", "plain load"])
def test_what_a_model_cannot_run_gets_a_stand_in(link, record, run, arch, code, cpu, opcode):
    link(code, arch=arch)
    record(status=7 if arch == "aarch64" else 0)
    result = run("rank", "--json", "--cpu", cpu, "a.trace")
    assert f"such as {opcode}" in result.stderr
    assert json.loads(result.stdout)["rows"][0]["cycles_per_iteration"] > 0


@pytest.fixture
def simulate(link, record, run, tmp_path):
    def simulate_program(code, cpu, arch="x86_64", *settings):
        link(code, arch=arch)
        record()
        (tmp_path / "a.ini").write_text(
            f"[machine]\ncpu = {cpu}\nmodel = hardware\n[kernels]\nfiles = a.trace\n")
        run("a.ini", "-o", "a.h5", "--force", *settings)
        return json.loads(run("show", "--json", "a.h5").stdout)["kernels"][0]
    return simulate_program


def test_endbr64_is_a_no_op_and_other_placeholders_are_doubted(simulate):
    nop, endbr, rdssp = (simulate(f"mov $999, %ecx; 1: {first}; dec %ecx; jnz 1b; {EXIT}", "znver4")
                         for first in (".long 0x401f0f", "endbr64", "rdsspq %rax"))
    assert endbr["ipc"] == nop["ipc"] > 10 * rdssp["ipc"]
    assert not endbr["doubts"] and "rdsspq is the model's placeholder" in str(rdssp["doubts"])


def test_endbr64_is_a_no_op_in_a_hot_loop(simulate):
    kernel = simulate(f"mov $999, %ecx; 1: endbr64; dec %ecx; jnz 1b; {EXIT}", "znver4", "x86_64",
                      "--set=kernels.hot_loops=90%")
    assert kernel["baseline"] < 2 and not kernel["doubts"]


def test_a_stub_of_the_plt_leaves_the_return_stack_alone(simulate):
    kernel = simulate("""li a2, 1000; la t3, 3f; 1: jal 2f; addi a2, a2, -1; bnez a2, 1b
                         li a7, 93; li a0, 0; ecall
                         2: jalr t1, t3; nop; 3: ret""", "sifive-p670", "riscv64")
    assert kernel["mispredicts_per_thousand"] < 2


@pytest.mark.parametrize("code, cause", [
    ("vaddps %zmm0, %zmm1, %zmm2", "in _start at an AVX-512 instruction"),
    ("kmovw %eax, %k1", "QEMU lacks, as it does AVX-512"),
])
def test_avx512_is_named(link, record, code, cause):
    link(f"nop; nop; {code};" + EXIT)
    recording = record(status=128 + signal.SIGILL)
    assert recording.instructions == 2 and cause in recording.notes[0]


def test_a_crash_leaves_out_what_did_not_run(link, record):
    link("nop; mov 0x400000, %rax; mov (%rax), %rax; nop;" + EXIT)
    recording = record(status=128 + signal.SIGSEGV)
    assert recording.instructions == 2 and "(Segmentation fault) in _start" in recording.notes[0]


def test_sve_has_its_addresses_or_a_note(link, record):
    link(".arch armv8-a+sve; mov x1, 0x400000; ptrue p0.b; ld1b {z0.b}, p0/z, [x1];"
         "mov x8, 93; mov x0, 0; svc 0", arch="aarch64")
    recording = record()
    assert data_accesses(recording) == [(0, 16, 0)] or "for 1 SVE" in recording.notes[0]


def test_a_sysroot_gives_the_loader(link, record, run, tmp_path):
    (tmp_path / "root/lib").mkdir(parents=True)
    link("li a7, 93; li a0, 5; ecall", "-shared", arch="riscv64", name="root/lib/loader.so")
    link("nop", "-pie", "--dynamic-linker=/lib/loader.so", arch="riscv64")
    message = run("record", "-o", "a.trace", "./program", status=2).stderr
    assert "needs /lib/loader.so" in message and "--sysroot" in message
    assert record("--sysroot", "root", status=5).symbols[0].module == "loader.so"


def test_debians_libraries_for_another_instruction_set_are_found(run, tmp_path):
    libc = Path("/usr/aarch64-linux-gnu/lib/libc.so.6")  # which prints its version
    if not libc.exists():
        pytest.skip("needs libc6-arm64-cross")
    assert "GNU C Library" in run("record", "-o", "a.trace", libc).stdout
    modules = {symbol.module for symbol in Recording(tmp_path / "a.trace").symbols}
    assert {"libc.so.6", "ld-linux-aarch64.so.1"} <= modules
