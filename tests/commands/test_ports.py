"""Editing ports, the sizes that every CPU has, storage_bits, and how a machine is shown."""

import json
import re

import h5py
import numpy as np
import pytest
import sweeps

# Twelve independent instructions each.
FMAS = "".join(f"vfmadd231ps %xmm14, %xmm15, %xmm{n}\n" for n in range(12))
MULTIPLIES = "imulq $3, %rbx, %rax\n" * 12
ADDS = "".join(f"addq %r15, %r{name}\n" for name in "ax bx cx dx si di 8 9 10 11 12 13".split())
LOADS = "movq (%rdi), %rax\n" * 12
STORES = "movq %rax, (%rdi)\n" * 12
ARM_LOADS = "ldr x0, [x1, #8]\n" * 12
WIDE = ("dispatch_width = 8\nretire_width = 8\nfetch_bytes = unlimited\ndecode_width = unlimited\n"
        "predecode_width = unlimited\ndecoder_uops = unlimited\ncomplex_decoders = unlimited")
FMA_ON = "runs.{}.mnemonic.vfmadd231ps = {}"


@pytest.fixture
def study(run, tmp_path):
    """study(code, machine, sweep) runs it in the steady state, and returns the process."""
    def run_study(code, machine="", sweep="", *, cpu="skylake", more="", status=0):
        (tmp_path / "k.s").write_text(code)
        name = sweeps.write_study(tmp_path, sweep, cpu=cpu, kernels=["k.s"], iterations="steady",
                                  machine=machine, more=more)
        return run(name, "--force", status=status)
    return run_study


@pytest.fixture
def stored(tmp_path):
    def read(name):
        with h5py.File(tmp_path / "out.h5") as results:
            data = results[name]
            return list(data.asstr()) if data.dtype == object else np.squeeze(data[...])
    return read


@pytest.mark.parametrize("model", ["llvm", "hardware"])
@pytest.mark.parametrize("code, sweep, cycles", [
    (FMAS, FMA_ON.format("SKLPort5", "no, yes"), [6, 4]),
    (FMAS, FMA_ON.format("SKLPort1", "no, yes"), [12, 6]),
    (MULTIPLIES, "runs.Extra.opcode.IMUL64rri8 = no, yes", [12, 6]),
    (LOADS, "runs.Extra.load = no, yes", [6, 4]),
    (ADDS, "runs.SKLPort6.resource.SKLPort0156 = no, yes", [4, 3]),
    (ADDS, "alu_ports = 1, 2, 3, stock, 6", [12, 6, 4, 3, 2]),
    (FMAS, "fp_ports = 1, stock, 3", [12, 6, 4]),
    (LOADS, "load_ports = 1, stock, 200%", [12, 6, 3]),
    (STORES, "store_ports = stock, 2, 4", [12, 6, 3]),
    (ADDS, "issue_width = 1, 3, unlimited", [12, 4, 3]),
], ids=lambda value: value.split()[0] if isinstance(value, str) else "")
def test_work_spreads_over_the_ports_that_it_has(study, stored, model, code, sweep, cycles):
    study(code, f"model = {model}\nnew_ports = Extra\n{WIDE}", sweep)
    assert stored("cycles_per_iteration") == pytest.approx(cycles, rel=0.03)


@pytest.mark.parametrize("cpu, code, cycles", [
    ("znver4", LOADS, [12, 6, 4, 3]),
    ("exynos-m5", ARM_LOADS, [12, 6, 4, 3]),  # its table of resources is almost full
    ("neoverse-v2", ARM_LOADS, [12, 6, 4, 3]),  # one of its load ports has two units
    ("sifive-p670", "ld a0, 8(a1)\n" * 12, [12, 6, 4, 3]),
    ("cortex-a55", ARM_LOADS.replace("x0", "xzr"), [12, 6, 6, 6]),  # it issues two a cycle
], ids=["x86", "full", "arm", "riscv", "in-order"])
def test_one_axis_runs_on_every_architecture(study, stored, cpu, code, cycles):
    study(code, sweep="load_ports = 1..4", cpu=cpu, more="statistics = full")
    assert stored("cycles_per_iteration") == pytest.approx(cycles, rel=0.03)
    added = stored("resource").index("AddedLoad")
    assert stored("resource_cycles")[0, added] == 0 < stored("resource_cycles")[3, added]
    assert np.array_equal(stored("instruction_resource_cycles").sum(axis=0).squeeze() > 0,
                          stored("resource_cycles") > 0)


def test_a_later_and_narrower_rule_wins(study, stored):
    study(MULTIPLIES + FMAS, "runs.SKLPort1.resource.SKLPort01 = no\n"
          "runs.SKLPort1.mnemonic.imulq = yes")
    cycles = dict(zip(stored("resource"), stored("resource_cycles") / stored("iterations")))
    assert (cycles["SKLPort0"], cycles["SKLPort1"]) == (12, 12)


def test_a_second_multiplier_needs_the_unit_behind_the_port(study, stored):
    result = study(MULTIPLIES, "runs.JALU0.mnemonic.imulq = yes", cpu="btver2")
    assert "units.JMul" in result.stderr and stored("cycles_per_iteration") == 48
    result = study(MULTIPLIES, "runs.JALU0.mnemonic.imulq = yes\nunits.JMul = 2", cpu="btver2")
    assert "JMul" not in result.stderr and stored("cycles_per_iteration") == 24


def test_moved_work_still_waits_in_its_scheduler(study, stored):
    study(MULTIPLIES, "new_ports = Extra\nruns.Extra.mnemonic.imulq = yes")
    assert stored("buffer_peak") == 60


def test_no_port_is_an_error_in_the_baseline_and_an_invalid_point(run, study, stored):
    rule = "runs.SKLPort1.mnemonic.imulq"
    message = study(MULTIPLIES, f"{rule} = no", status=2).stderr
    assert "imulq $3, %rbx, %rax" in message and f"no port by {rule} = no" in message
    assert "no port" in run("mca", "-mcpu=skylake", "--set", f"{rule}=no", "k.s", status=1).stderr

    result = study(MULTIPLIES, sweep=f"{rule} = no, yes", status=3)
    assert "no port" in result.stdout + result.stderr
    assert list(stored("status")) == [3, 0]
    assert "no port" in run("explain", "out.h5", "--at", "point=0", status=None).stderr


def test_a_search_chooses_a_port_map(run, study):
    study(FMAS + MULTIPLIES, sweep="runs.SKLPort?.mnemonic.vfmadd231ps = no, yes",
          more="[design]\nmethod = search\n[goal]\nmax_loss = 0%", status=None)
    cheapest = json.loads(run("show", "--json", "out.h5").stdout)["cheapest"]
    chosen = [name for name, value in cheapest["parameters"].items() if value]
    # The multiplies fill port 1, so one port is enough, unless it is that one.
    assert len(cheapest["parameters"]) == 8 and len(chosen) == 1 and "Port1" not in chosen[0]


def test_a_stored_point_reopens_with_its_edits(run, study, stored, tmp_path):
    (tmp_path / "more.ini").write_text("[machine]\nunits.Extra = 2\nnew_ports = Extra\n")
    study(MULTIPLIES + LOADS, "overlay = more.ini\nnew_ports = Other\nprf.int = 90\n"
          "runs.Other.load = yes", "runs.Extra.mnemonic.imulq = no, yes\nscheduler_size = 2, 30")
    (tmp_path / "more.ini").unlink()
    for point, cycles in enumerate(stored("cycles_per_iteration")):
        text = run("explain", "out.h5", "--at", f"point={point}", "--iterations=999").stdout
        assert int(re.search(r"Total Cycles: +(\d+)", text)[1]) / 999 == pytest.approx(cycles, 0.01)
    assert "Third" in run("explain", "out.h5", "--at", "new_ports=Third,runs.Third.load=yes").stdout


def test_mca_shows_the_new_ports(run, tmp_path):
    (tmp_path / "k.s").write_text(MULTIPLIES + LOADS)
    for name in "AB":
        (tmp_path / name).write_text(f"[machine]\nnew_ports = {name}\nruns.{name}.load = yes\n")
    edits = ["-mcpu=znver3", "--overlay=A", "--overlay=B", "--set", "new_ports=C", "--set",
             "runs.C.mnemonic.imulq=yes,store_ports=1,alu_ports=5", "k.s"]
    report = json.loads(run("mca", "--json", *edits).stdout)
    names = report["TargetInfo"]["Resources"]
    used = {names[cell["ResourceIndex"]] for cell in
            report["CodeRegions"][0]["ResourcePressureView"]["ResourcePressureInfo"]}
    assert {"A", "B", "C"} <= used
    assert "Zn3ALU1|C" in run("mca", "-instruction-tables=full", *edits).stdout


@pytest.mark.parametrize("machine, sweep, words", [
    ("runs.Extra.load = yes", "", "new_ports"),
    ("runs.SKLPort01.load = yes", "", "SKLPort0, SKLPort1"),
    ("runs.SKLPort0 = yes", "", "runs.SKLPort0.mnemonic.NAME"),
    ("runs.SKLPort0.load = 2", "", "yes or no"),
    ("new_ports = SKLPort0", "", "already"),
    ("new_ports = a.b", "", "letters, digits"),
    ("new_ports = AddedALU", "", "choose another"),
    ("new_ports = a, b, c, d, e, f, g, h, i", "", "room for 8"),
    ("", "new_ports = A, B", "[machine]"),
    ("alu_ports = 0", "", "from 1 to 16"),
    ("", "rob_size = 8\n[derive]\nload_queue = storage_bits", "only cost and where"),
])
def test_wrong_edits(study, machine, sweep, words):
    assert words in study(LOADS, machine, sweep, status=2).stderr


def test_portable_register_files_are_the_models_own_or_new_ones(study, stored):
    study(FMAS, "prf.fp = 3", cpu="znver3")
    by_alias = stored("cycles_per_iteration")
    study(FMAS, "prf.Zn3FpPRF = 3", cpu="znver3")
    assert stored("cycles_per_iteration") == by_alias > 6
    assert "as prf.fp" in study(FMAS, sweep="prf.fp = 3\nprf.Zn3FpPRF = 4", cpu="znver3",
                                status=2).stderr

    study(ARM_LOADS, sweep="prf.int = 2, unlimited\nprf.fp = 1", cpu="neoverse-v2")
    assert stored("register_file") == ["all", "int", "fp"]
    assert list(stored("mappings_peak")[0]) == [2, 2, 0]
    assert stored("cycles_per_iteration")[1] == 4


def test_one_scheduler_in_place_of_three(study, stored):
    study(MULTIPLIES, "buffer.* = unlimited", "scheduler_size = 3, 30", cpu="btver2")
    waiting = stored("stalls")[:, stored("stall").index("scheduler")]
    assert waiting.all() and list(stored("cycles_per_iteration")) == [48, 48]


def test_patterns_keep_their_meaning(study, tmp_path):
    def axes(pattern, machine=""):
        study(LOADS, machine, f"{pattern} = 2", cpu="btver2")
        with h5py.File(tmp_path / "out.h5") as results:
            return set(results.attrs["point_parameters"])

    assert axes("prf.*") == {"prf.JFpuPRF", "prf.JIntegerPRF"}
    assert axes("*_width") == {"dispatch_width", "retire_width"}
    assert axes("*_ports") == {"alu_ports", "fp_ports", "load_ports", "store_ports"}
    assert not [name for name in axes("all") if re.search(r"_ports|\.int|\.fp|sched|issue", name)]
    assert "scheduler_size" in axes("all", "scheduler_size = 9")


def test_storage_bits_follows_the_manual(study, stored):
    # btver2 has 64 integer registers, 72 of 128 bits, and schedulers of 20, 18 and 12 entries.
    def bits(rob, cache):
        return (rob * (64 + 64 + 64 + 128) + 50 * 128 + 64 * 64 + 72 * 128
                + cache * 8 + cache // 64 * 32 + 1024 * 8 + 512 * 64)

    study(LOADS, "predictor_size = 1K\nbtb_size = 512",
          "rob_size = 32, 64, 128\nl1d.size = 16K, 32K, unlimited", cpu="btver2",
          more=f"[goal]\ncost = storage_bits\n[design]\nwhere = storage_bits <= {bits(64, 32768)}")
    assert list(stored("cost")) == [bits(32, 16384), bits(32, 32768), bits(64, 16384),
                                    bits(64, 32768), bits(128, 16384)]


def test_params_tabulates_ports_against_work(run):
    text = run("params", "--cpu", "skylake", "--set", "new_ports=Extra", "--set",
               "runs.Extra.load=yes,fp_ports=1").stdout
    heading, *lines = text[text.index("\nPort "):].strip().split("\n\n")[0].splitlines()
    table = {line.split()[0]: {kind for kind, mark in zip(heading.split(), line.split())
                               if mark in "xu"} for line in lines}
    assert table["SKLPort5"] == {"add", "div", "vadd", "shuffle"}
    assert table["SKLPort1"] == {"add", "mul", "div", "vadd"}
    assert (table["Extra"], table["SKLFPDivider"]) == ({"load"}, {"fdiv"})


def test_the_report_draws_the_baseline_and_names_the_cpu_of_its_front(run, study, tmp_path):
    result = study(FMAS, "model = hardware\nnew_ports = Extra\nl2.size = 1M\nl1d.size = 48K\n"
                   + FMA_ON.format("Extra", "yes"), "prf.fp = 4, 8, 64")
    assert "Pareto front of skylake" in result.stdout
    run("report", "out.h5")
    page = (tmp_path / "out.html").read_text()
    words = re.findall(r"<text [^>]*>(.*?)</text>", page[page.index('<figure id="machine">'):])
    assert {"224 entries", "97 entries", "4 micro-ops a cycle", "48 KiB, 8 ways", "Port0", "Extra",
            "+vfmadd231ps"} <= set(words)
    assert "<h3>Pareto front of skylake" in page


def test_a_port_for_everything_leaves_a_division_able_to_issue(study, stored):
    study("divl %ebx\n" + ADDS, "new_ports = Extra", "runs.Extra.resource.SKLPortAny = no, yes")
    assert list(stored("status")) == [0, 0]
    assert stored("resource_cycles")[1, stored("resource").index("Extra")] > 0
