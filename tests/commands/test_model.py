"""model = hardware, and the files of machines/."""

import configparser
import json
import re

import h5py
import pytest

COUNTER = "addq %rax, 8(%rsp)\n"  # bound by forwarding, which LLVM's pipeline lacks
NOPS = "nop\n" * 12  # bound by the width


@pytest.fixture
def study(run, tmp_path):
    """study(machine, more) runs kernel.s, and returns its cycles and the warnings."""
    (tmp_path / "kernel.s").write_text(COUNTER)

    def run_study(machine, more="", *options):
        (tmp_path / "study.ini").write_text(
            f"[machine]\n{machine}\n[kernels]\nfiles = kernel.s\niterations = 200\n{more}")
        warnings = run("study.ini", "-o", "out.h5", "--force", *options).stderr
        with h5py.File(tmp_path / "out.h5") as results:
            return int(results["baseline_cycles"][0]), re.findall("warning: (.*)", warnings)
    return run_study


def total_cycles(result):
    return int(re.search(r"Total Cycles: +(\d+)", result.stdout)[1])


def mca(run, *options, cpu="skylake", text=COUNTER):
    return run("mca", f"-mcpu={cpu}", "-iterations=200", *options, input=text)


def attribute(path, name):
    with h5py.File(path) as results:
        return results.attrs.get(name)


def served_cpus(root):
    served = {}
    for path in sorted((root / "machines").rglob("*.ini")):
        parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
        parser.read(path)
        for cpu in re.findall(r"[^\s,]+", parser["machine"].get("cpu", "")):
            assert cpu not in served
            served[cpu] = path
    return served


def test_every_way_to_ask_gives_the_machine_file(study, run, root, tmp_path):
    (tmp_path / "says.ini").write_text("[machine]\nmodel = hardware\n")
    stock, warnings = study("cpu = skylake")
    assert stock < 300 and warnings
    cycles, warnings = study("cpu = skylake\nmodel = Hardware")
    assert cycles > 900 and not warnings
    assert study("cpu = skylake\noverlay = says.ini") == (cycles, [])
    assert study(f"cpu = skylake\noverlay = {root}/machines/skylake.ini") == (cycles, [])
    for option in "--model=hardware", "--overlay=says.ini":
        result = mca(run, option)
        assert (total_cycles(result), result.stderr) == (cycles, "")


def test_the_model_comes_before_every_overlay(study, tmp_path):
    (tmp_path / "slow.ini").write_text("[machine]\nstore_forward_latency = 20\n")
    (tmp_path / "says.ini").write_text("[machine]\nmodel = hardware\n")
    assert study("cpu = skylake\noverlay = slow.ini, says.ini")[0] > 4000
    cycles, warnings = study("cpu = skylake\nmodel = llvm\noverlay = says.ini")
    assert cycles < 300
    assert any("says.ini:2: this overlay is for model = hardware" in text for text in warnings)


def test_naming_the_default_changes_nothing(study, tmp_path):
    study("cpu = skylake")
    plain = attribute(tmp_path / "out.h5", "study_hash")
    study("cpu = skylake\nmodel = llvm")
    assert attribute(tmp_path / "out.h5", "study_hash") == plain
    assert attribute(tmp_path / "out.h5", "model") is None


def test_an_unknown_model_is_refused(run, tmp_path):
    (tmp_path / "kernel.s").write_text(COUNTER)
    (tmp_path / "a.ini").write_text("[machine]\ncpu=skylake\nmodel=real\n[kernels]\nfiles=kernel.s")
    assert "a.ini:3: model cannot be 'real'; give llvm or" in run("a.ini", status=2).stderr
    for command in "params", "init":
        result = run(command, "--cpu", "skylake", "--model", "real", "kernel.s", status=2)
        assert "model cannot be 'real'" in result.stderr


def test_each_cpu_of_a_study_gets_its_own_file_or_a_doubt(run, tmp_path):
    (tmp_path / "kernel.s").write_text(COUNTER)
    (tmp_path / "a.ini").write_text("[machine]\ncpu = skylake, bdver2, atom\nmodel = hardware\n"
                                    "[kernels]\nfiles = kernel.s\n")
    warnings = run("a.ini", "-o", "a.h5").stderr
    assert "skylake with model = hardware" in run("show", "a.skylake.h5").stdout
    assert "?" not in run("show", "a.skylake.h5").stdout
    for cpu, doubt in ("bdver2", "has no file for bdver2"), ("atom", "atom is in-order"):
        assert doubt in warnings
        assert any(doubt in text for text in attribute(tmp_path / f"a.{cpu}.h5", "doubt_texts"))
    assert mca(run, "--model=hardware", cpu="atom").stdout == mca(run, cpu="atom").stdout
    assert total_cycles(mca(run, "--model=hardware", cpu="bdver2")) > 900


def test_explain_uses_the_stored_values_and_not_todays_file(study, run, tmp_path):
    cycles, _ = study("cpu = skylake\nmodel = hardware")
    assert total_cycles(run("explain", "out.h5")) == cycles
    assert total_cycles(run("explain", "out.h5", "--model=llvm")) == total_cycles(mca(run))
    with h5py.File(tmp_path / "out.h5", "r+") as results:
        stored = results.attrs["resolved_config"]
        results.attrs["resolved_config"] = stored.replace("memory_dependences = 1\n", "")
        assert results.attrs["resolved_config"] != stored
    assert total_cycles(run("explain", "out.h5")) < cycles / 2
    study("cpu = skylake")
    assert "\n? " in run("explain", "out.h5").stderr
    changed = run("explain", "out.h5", "--model=hardware")
    assert total_cycles(changed) == cycles and "\n? " not in changed.stderr


def test_the_resolved_config_repeats_the_study(study, run, tmp_path):
    study("cpu = skylake\nmodel = hardware\nuop_queue = stock\nrob_size = 50%")
    (tmp_path / "again.ini").write_text(attribute(tmp_path / "out.h5", "resolved_config"))
    assert "warning" not in run("again.ini", "-o", "again.h5").stderr
    assert attribute(tmp_path / "again.h5", "study_hash") == \
        attribute(tmp_path / "out.h5", "study_hash")
    setup = json.loads(run("show", "--json", "out.h5").stdout)["study"]
    assert (setup["model"], setup["settings"]) == ("hardware", {"rob_size": 112})


@pytest.mark.parametrize("machine, more, differs", [
    ("", "", False), ("model = hardware", "", True), ("", "[sweep]\nfetch_bytes = 4, 8", True)])
def test_the_hash_sees_encodings_only_with_a_mechanism(study, tmp_path, machine, more, differs):
    hashes = set()
    for code in "01d8", "4001d8":  # addl %ebx, %eax, with and without a needless prefix
        (tmp_path / "kernel.csv").write_text(f"{code},1\n")
        study(f"cpu = skylake\n{machine}", more, "--set", "kernels.files=kernel.csv")
        hashes.add(attribute(tmp_path / "out.h5", "study_hash"))
    assert len(hashes) == 1 + differs


@pytest.mark.parametrize("dependent, prerequisite", [
    ("store_forward_latency = 9", "memory_dependences = yes"),
    ("forward_failure_latency = 9", "memory_dependences = yes"),
    ("uop_cache_width = 6", "uop_cache_size = 64"),
    ("uop_cache_size = 64", "decode_width = 2"),
    ("microcode_penalty = 2", "decoder_uops = 4"),
    ("unlamination = 1", "micro_fusion = yes"),
    ("arithmetic_fusion = no", "macro_fusion = yes"),
    ("noalias = no\nmemory_dependences = yes", "memory_dependences = no")])
def test_a_parameter_that_needs_another_warns(study, tmp_path, dependent, prerequisite):
    (tmp_path / "kernel.s").write_text(NOPS)
    machine = f"cpu = skylake\n{dependent}"
    [warning] = study(machine)[1]
    assert warning.startswith(dependent.split()[0] + " changes nothing")
    assert not study(machine, f"[sweep]\n{prerequisite}")[1]


@pytest.mark.parametrize("cpu, setting, warning", [
    ("neoverse-n1", "stack_engine = yes", "stack_engine changes nothing on neoverse-n1"),
    ("neoverse-n1", "macro_fusion = yes", None),
    ("sifive-p670", "macro_fusion = no, yes", "macro_fusion changes nothing on sifive-p670"),
    ("pwr9", "memory_dependences = yes", "memory_dependences changes nothing on pwr9"),
    ("znver3", "micro_fusion = no, yes", "micro_fusion changes nothing without split_uops"),
    ("znver3", "move_elimination = no, yes", "with move_elimination = no, LLVM's model of znver3"),
    ("skylake", "move_elimination = no, yes\nmicro_fusion = yes\nstack_engine = yes", None)])
def test_a_mechanism_that_the_cpu_keeps_idle_warns(study, tmp_path, cpu, setting, warning):
    (tmp_path / "kernel.s").write_text(NOPS)
    warnings = study(f"cpu = {cpu}", f"[sweep]\n{setting}")[1]
    assert [text.startswith(warning) for text in warnings] == ([True] if warning else [])


def test_x87_arithmetic_warns(run):
    assert "x87 stack" in mca(run, "--model=hardware", text="fmul %st(1), %st").stderr
    assert not mca(run, "--model=hardware", text="fnstcw (%rdi)").stderr


@pytest.mark.parametrize("cpu, text", [("znver1", "movq %rax, (%rdi)\nincq %rax\n"),
                                       ("sifive-p670", "sd a0, 0(a1)\naddi a2, a3, 1\n")])
def test_a_store_takes_one_slot_on_a_cpu_with_no_file(run, cpu, text):
    report = mca(run, "--model=hardware", cpu=cpu, text=text).stdout
    assert re.search(r"Total uOps: +400\n", report)


@pytest.mark.parametrize("cpu, text, cycles", [
    ("haswell", "divsd %xmm0, %xmm1", 10), ("broadwell", "divsd %xmm0, %xmm1", 14),
    ("haswell", "divw %bx", 23), ("haswell", "cmovel (%rdi), %eax\n" + "nop\n" * 9, 3),
    ("icelake-server", "lock incq (%rdi)", 18), ("alderlake", "lock incq (%rdi)", 18),
    ("icelake-server", "mfence", 33), ("alderlake", "mfence", 33)])
def test_the_files_mend_llvms_tables(run, cpu, text, cycles):
    assert round(total_cycles(mca(run, "--model=hardware", cpu=cpu, text=text)) / 200) == cycles


def test_switching_off_a_mechanism_of_the_model_is_no_mistake(study, run):
    assert not study("cpu = skylake\nmodel = hardware\nmicro_fusion = no")[1]
    assert "noalias changes nothing" in mca(run, "--model=hardware", "--noalias=false").stderr


def test_params_and_init_show_the_model(run, tmp_path):
    (tmp_path / "kernel.s").write_text(NOPS)
    assert re.search(r"^fetch_bytes +unlimited", run("params", "--cpu", "skylake").stdout, re.M)
    assert re.search(r"^fetch_bytes +16 ",
                     run("params", "--cpu", "skylake", "--model", "hardware").stdout, re.M)
    assert "\n;model = hardware\n" in run("init", "--cpu", "skylake", "kernel.s").stdout
    config = run("init", "--cpu", "skylake", "--model", "hardware", "kernel.s").stdout
    assert "\nmodel = hardware\n" in config and "\n;decode_width = " in config


def test_a_fitted_overlay_carries_the_model(run, tmp_path):
    (tmp_path / "measured.csv").write_text("hex,cycles_per_iteration\n480fafc0,5\n")
    (tmp_path / "fit.ini").write_text(
        "[machine]\ncpu = skylake\nmodel = hardware\n[fit]\nmeasurements = measured.csv\n")
    run("fit", "fit.ini", "-o", "fitted.ini")
    assert "fetch_bytes" not in (tmp_path / "fitted.ini").read_text()
    assert total_cycles(mca(run, "--overlay=fitted.ini")) == \
        total_cycles(mca(run, "--model=hardware"))
    assert total_cycles(mca(run, "--overlay=fitted.ini", text="imulq %rax, %rax\n")) > 1000


def test_every_file_loads_quietly_on_the_cpus_that_it_serves(run, root):
    for cpu, path in served_cpus(root).items():
        built_in = mca(run, "--model=hardware", cpu=cpu, text=NOPS)
        from_disk = mca(run, f"--overlay={path}", cpu=cpu, text=NOPS)
        assert (built_in.stdout, built_in.stderr) == (from_disk.stdout, from_disk.stderr), cpu
        assert all("it borrows that of" in line for line in built_in.stderr.splitlines()), cpu


# An addition through memory where addresses are followed, and a plain one elsewhere.
FOLLOWED = {"x86_64": COUNTER, "i686": "addl %eax, 8(%esp)",
            "aarch64": "ldur x0, [x1, #-8]\nadd x0, x0, #1\nstur x0, [x1, #-8]",
            "riscv64": "lw a0, 0(a1)\naddi a0, a0, 1\nsw a0, 0(a1)",
            "riscv32": "lw a0, 0(a1)\naddi a0, a0, 1\nsw a0, 0(a1)"}
UNFOLLOWED = {"arm": "add r0, r0, #1", "powerpc64le": "fadd 1, 1, 2", "s390x": "aghi %r2, 1",
              "mipsel": "addiu $2, $2, 1"}


@pytest.mark.slow
def test_every_out_of_order_cpu_runs_and_waits_for_its_store(run):
    cpus = re.findall(r"^(\S+) +((\w+)\S+) +out-of-order", run("cpus").stdout, re.M)
    assert len(cpus) > 150
    for cpu, triple, architecture in cpus:
        text = {**FOLLOWED, **UNFOLLOWED}[architecture] + "\n"
        if run("mca", f"-mcpu={cpu}", f"-mtriple={triple}", input=text, status=None).returncode:
            assert cpu in ("pwr7", "pwr8", "ppc64le", "p5600")  # Their models lack even this.
            continue
        result = mca(run, "--model=hardware", f"-mtriple={triple}", cpu=cpu, text=text)
        assert ("addresses are not followed" in result.stderr) == (architecture in UNFOLLOWED), cpu
        assert architecture in UNFOLLOWED or total_cycles(result) > 3 * 200, cpu


@pytest.mark.parametrize("cpu, text, cycles", [
    ("icelake-client", "nop\n" * 29, 6),
    ("tigerlake", "divl %ecx\n", 12),
    ("alderlake", "andq %rbx, %rax\n", 1),
    ("sapphirerapids", "vdivpd %ymm0, %ymm1, %ymm2\n", 8),
    ("znver2", "nop\n" * 29, 6),
    ("znver3", "movq (%rax), %rax\n", 4),
    ("znver3", "movq %rax, (%rdi)\nmovq %rax, 8(%rdi)\n", 1),
    ("znver5", "imulq $3, %rax, %rbx\n" * 6, 2),
    ("znver5", "movq (%rax), %rbx\n" * 8, 2),
    ("znver5", "vfmadd231ps %zmm0, %zmm1, %zmm2\nvaddps %zmm3, %zmm3, %zmm3\n" * 2, 8),
    ("neoverse-n1", "str x2, [x3]\nadd x4, x5, x6\nadd x7, x5, x6\n" * 5, 4),
    ("neoverse-v2", "nop\n" * 15, 2)])
def test_published_rates(run, cpu, text, cycles):
    """A loop, so that it runs from the micro-op cache. Its branch is one more instruction."""
    branch = "b .L\n" if cpu.startswith("neoverse") else "jmp .L\n"
    result = mca(run, "--model=hardware", cpu=cpu, text=f".L:\n{text}{branch}")
    assert total_cycles(result) / 200 == pytest.approx(cycles, rel=0.13)


def test_a_parameter_that_the_model_overrules_warns(study, tmp_path):
    (tmp_path / "kernel.s").write_text("andq %rbx, %rax\n")
    machine = "cpu = alderlake\nmodel = hardware"
    [warning] = study(machine, "[sweep]\nlatency.mnemonic.andq = 1..3")[1]
    assert "latency.mnemonic.andq" in warning and "latency.opcode.AND64rr" in warning
    assert not study(machine, "[sweep]\nlatency.opcode.AND64rr = 1..3")[1]


def calibrated(tmp_path, lines):
    (tmp_path / "host.ini").write_text(
        "; What mca-sweep calibrate found this host to have, over LLVM 22's model of this CPU.\n"
        f"[machine]\nmodel = hardware\n{lines}\n")
    return "overlay = host.ini"


@pytest.mark.parametrize("lines, lack", [("macro_fusion = yes\ndecode_width = 4", None),
                                         ("macro_fusion = yes", "core: no front end"),
                                         ("decode_width = 4", "core: no macro-fusion")])
def test_an_overlay_makes_up_for_a_missing_file(study, run, tmp_path, lines, lack):
    _, warnings = study("cpu = bdver2\n" + calibrated(tmp_path, lines))
    assert [text.endswith(lack) for text in warnings] == ([True] if lack else [])
    assert ("has no file" in run("show", "out.h5").stdout) == bool(lack)
    assert ("has no file" in mca(run, "--overlay", "host.ini", cpu="bdver2").stderr) == bool(lack)


def test_a_confirmed_count_of_ports_leaves_units_free(run, tmp_path):
    calibrated(tmp_path, "alu_ports = 4")
    adds = "".join(f"addq %rax, %r{n}\n" for n in range(8, 16))
    result = mca(run, "--overlay", "host.ini", "--set", "units.Zn4ALU0=2", "--set",
                 "uop_cache_size=0", "--set", "decode_width=8", cpu="znver4", text=adds)
    assert total_cycles(result) == pytest.approx(200 * 8 / 5, abs=8)
    assert "precedence" not in result.stderr


@pytest.mark.parametrize("line, axis, is_overruled", [
    ("latency.opcode.IMUL64rr = 3", "latency.mnemonic.imulq = 1, 9", True),
    ("latency.opcode.IMUL64rr = 3", "latency.opcode.IMUL64rr = 1, 9", False),
    ("alu_ports = 5", "units.SKLPort0 = 1, 2", True),
    ("alu_ports = 5", "units.SKLPort2 = 1, 2", False),
    ("runs.SKLPort5.opcode.SHL64ri = yes", "alu_ports = 1, 4", True),
    ("runs.SKLPort5.opcode.SHL64ri = yes", "fp_ports = 1, 2", False),
    ("runs.SKLPort5.opcode.SHL64ri = yes", "runs.SKLPort5.mnemonic.shlq = no, yes", True),
    ("runs.SKLPort5.opcode.SHL64ri = yes", "runs.SKLPort1.mnemonic.shlq = no, yes", False)])
def test_an_axis_that_a_calibrated_value_overrules_gets_a_warning(study, tmp_path, line, axis,
                                                                  is_overruled):
    (tmp_path / "kernel.s").write_text("imulq %rax, %rax\nshlq $3, %rbx\n")
    _, warnings = study("cpu = skylake\n" + calibrated(tmp_path, line), f"[sweep]\n{axis}\n")
    told = [text for text in warnings if "takes precedence" in text]
    assert [line.split()[0] in text for text in told] == [True] * is_overruled


def test_a_note_above_a_calibrated_overlay_changes_nothing(run, tmp_path):
    calibrated(tmp_path, "latency.opcode.PDEP64rr = 3")
    overlay = tmp_path / "host.ini"
    overlay.write_text("; The build server\n\n" + overlay.read_text())
    assert mca(run, "--overlay", "host.ini").stderr == ""
    overlay.write_text("[machine]\nlatency.opcode.PDEP64rr = 3\n; LLVM 22's model of it is right\n")
    assert "PDEP64rr" in mca(run, "--overlay", "host.ini").stderr
