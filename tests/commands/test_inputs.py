"""Files of the kinds that people bring. Line 1 of each gives its llvm-mca flags."""

import csv
import re
from pathlib import Path

import pytest

from llvm_mca import llvm_mca

INPUTS = Path(__file__).parent / "inputs"


def flags_of(name):
    return (INPUTS / name).read_text(encoding="utf-8").splitlines()[0].split("flags:")[1].split()


def find_kernels(run, name, **options):
    flags = [re.sub("^-m", "--", flag).replace("attr", "features") for flag in flags_of(name)]
    return run("kernels", *flags, name, cwd=INPUTS, **options)


def sweep(run, tmp_path, name):
    machine = "\n".join(flag[2:].replace("=", " = ") for flag in flags_of(name))
    config = f"[machine]\n{machine}\n[kernels]\nfiles = {INPUTS / name}\n"
    (tmp_path / "study.ini").write_text(config)
    run("study.ini", "-o", "study.h5")
    rows = csv.DictReader(run("export", "study.h5").stdout.splitlines())
    return {row["kernel"].removeprefix(name[:-2]): int(row["cycles"]) for row in rows}


# The kernels' names after the stem, with their instruction counts; and a part of a warning.
FOUND = {
    "gcc-debug-info-loc.s": ({":weigh:1": 6}, None),
    "clang-debug-info.s": ({":weigh:1": 6}, None),
    "clang-darwin-subsections.s": ({":_weigh:1": 5}, "borrows"),
    "clang-windows-seh.s": ({":weigh:1": 6}, None),
    "clang-arm32-eabi.s": ({":weigh:1": 5}, None),
    "gcc-intel-syntax.s": ({":weigh:1": 6}, None),
    "gcc-O2-plain.s": ({":weigh:1": 7}, None),
    "objdump-listing.s": ({":weigh:1": 6}, None),
    "numeric-local-label.s": ({"": 3}, None),
    "encoded-instruction-dropped.s": ({"": 2}, None),
    "intel-no-directive.s": ({"": 4}, "read as Intel syntax"),
    "utf8-bom.s": ({"": 1}, None),
    "crlf-named-region.s": ({":hot": 1}, None),
    "compiler-explorer-paste.s": ({"": 4}, ":5: the model does not follow calls"),
    "marker-double-hash.s": ({":hot": 1}, None),
    "marker-end-duplicated.s": ({":1": 4}, ":13: this END marker is a repeat"),
    "marker-hash-on-aarch64.s": ({":hot": 1}, None),
    "marker-no-final-newline.s": ({":hot": 1}, None),
    "marker-osaca-and-iaca.s": ({":1": 1}, None),
    "marker-trailing-comment.s": ({":tail": 2}, None),
    "edge-region-empty.s": ({":something": 1}, ":2: this region has no instructions"),
    "edge-region-end-without-begin.s": ({":1": 1}, None),
    "edge-region-nested.s": ({":outer": 3, ":inner": 1}, None),
    "edge-region-overlapping.s": ({":one": 2, ":two": 2}, None),
    "edge-region-same-name-twice.s": ({":hot": 1, ":hot:2": 1}, None),
    "edge-region-unclosed.s": ({":open": 2}, ":3: this region has no END"),
    "edge-region-unnamed-sequential.s": ({":1": 1, ":2": 1}, None),
    "riscv-lmul-without-sew.s": ({"": 2}, ":3: LMUL is given without SEW"),
    "isa-not-on-cpu.s": ({"": 2}, ":2: sandybridge lacks the extension avx512f"),
    "placeholder-latency-100.s": ({"": 3}, ":4: the latency of fsin is the model's placeholder"),
    "memory-carried-dependency.s": ({"": 3}, ":2: a load has the address of an earlier store"),
    "edge-call-return.s": ({"": 4}, ":3: the model does not follow calls"),
    "borrowed-model.s": ({"": 1}, "no model of apple-m4 itself; it borrows that of apple-a7"),
    "push-segment-register.s": ({"": 1}, "placeholder"),
}

REFUSED = {
    "edge-region-bad-line-outside.s": [":2: invalid instruction mnemonic 'frobnicate'"],
    "edge-region-bare-end-two-open.s": [":6: this END marker could end several regions"],
    "edge-region-unnamed-nested.s": [":4: this BEGIN marker overlaps"],
    "edge-region-only-empty.s": ["instructions found"],
    "edge-empty.s": ["instructions found"],
    "edge-only-labels.s": ["instructions found"],
    "edge-cpu-without-model.s": ["no instruction-level scheduling model for 'cortex-m0'"],
    "riscv-zvl-without-vector.s": ["requires 'v' or 'zve*'"],
    "unsupported-on-cpu.s": [":2: unsupported instruction", ":3: unsupported instruction"],
}

# Cycles in `mca` for files that llvm-mca refuses or crashes on.
ONLY_OURS = {
    "gcc-debug-info-loc.s": 361,
    "gcc-intel-syntax.s": 361,
    "objdump-listing.s": 361,
    "intel-no-directive.s": 111,
    "utf8-bom.s": 303,
    "marker-no-final-newline.s": 303,
    "marker-end-duplicated.s": 108,
    "compiler-explorer-paste.s": 529,
    "push-segment-register.s": 127,
    "riscv-lmul-without-sew.s": 504,
}


@pytest.mark.parametrize("name", FOUND)
def test_kernels_are_found(run, name):
    expected, warning = FOUND[name]
    result = find_kernels(run, name)
    rows = [line.split() for line in result.stdout.splitlines()[1:]]
    assert {row[0].removeprefix(name[:-2]): int(row[1]) for row in rows} == expected
    assert warning in result.stderr if warning else not result.stderr


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_their_cause(run, name, monkeypatch):
    if name == "riscv-zvl-without-vector.s":  # LLVM aborts inside a constructor, past all freeing.
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    for result in find_kernels(run, name, status=2), run("mca", *flags_of(name), INPUTS / name,
                                                         status=1):
        assert all(part in result.stderr for part in REFUSED[name])


@pytest.mark.parametrize("name", ONLY_OURS)
def test_mca_reads_what_llvm_mca_does_not(run, name):
    report = run("mca", *flags_of(name), INPUTS / name).stdout
    assert re.findall(r"Total Cycles: +(\d+)", report) == [str(ONLY_OURS[name])]


@pytest.mark.parametrize("name", sorted(FOUND.keys() - ONLY_OURS.keys()))
def test_mca_keeps_llvm_mcas_report(run, name):
    arguments = [*flags_of(name), INPUTS / name]
    assert run("mca", *arguments).stdout == llvm_mca(*arguments)


@pytest.mark.parametrize("name, warning", [
    ("intel-silently-read-as-att.s", "looks like Intel syntax but is read as AT&T"),
    ("encoded-instruction-dropped.s", ":2: an instruction given as .inst is left out"),
    ("gcc-O2-plain.s", "whole functions are simulated as one loop body"),
    ("marker-osaca-and-iaca.s", "its markers are ignored"),
    ("edge-lock-prefix.s", ":6: the model ignores the lock"),
    ("edge-lock-prefix.s", ":15: the model ignores a rep prefix"),
])
def test_mca_warns(run, name, warning):
    assert warning in run("mca", *flags_of(name), INPUTS / name).stderr


def test_intel_syntax_is_noticed_by_a_sweep_alone(run, tmp_path):
    name = "intel-silently-read-as-att.s"
    assert sweep(run, tmp_path, name) == {"": 108}
    assert "Total Cycles:      208" in run("mca", *flags_of(name), INPUTS / name).stdout


def test_a_hoisted_vsetvli_reaches_its_loop(run, tmp_path):
    assert sweep(run, tmp_path, "riscv-hoisted-vsetvli.s")[":gemm:1"] // 100 == 24
