"""The fit command, on measurements that a sweep made up from a machine that we changed."""

import csv
import random
import re

import pytest
from test_exegesis import ADD, IMUL, point

# Each takes a ModRM byte with two registers, or with a register and (%rsi).
REGISTER_FORMS = ["4801", "4829", "4821", "4889", "480faf", "f3480fb8", "0f58", "0f59", "660ffe"]
MEMORY_FORMS = ["488b", "4889", "4803", "0f10"]
IMUL_CHAIN = "480fafc0"


def random_blocks(count, seed=1):
    chance = random.Random(seed)

    def instruction():
        register = chance.randrange(4) << 3
        if chance.random() < 0.3:
            return f"{chance.choice(MEMORY_FORMS)}{register | 6:02x}"
        return f"{chance.choice(REGISTER_FORMS)}{0xC0 | register | chance.randrange(4):02x}"
    return ["".join(instruction() for _ in range(chance.randint(1, 6))) for _ in range(count)]


def simulate(run, folder, cpu, blocks, machine):
    (folder / "blocks.csv").write_text("hex\n" + "\n".join(blocks) + "\n")
    (folder / "truth.ini").write_text(f"[machine]\ncpu = {cpu}\n{machine}\n[kernels]\n"
                                      "files = blocks.csv\niterations = steady\n")
    run("truth.ini", "-o", "truth.h5", "--force", "-q", "-j", 1)
    rows = csv.DictReader(run("export", "truth.h5").stdout.splitlines())
    return [float(row["cycles_per_iteration"]) for row in rows]


def table(blocks, cycles):
    return "hex,cycles_per_iteration\n" + "".join(f"{b},{c}\n" for b, c in zip(blocks, cycles))


def settings(overlay):
    return dict(re.findall(r"^([\w.]+) = (\S+)$", overlay, re.MULTILINE))


def errors(report, part="Held-out"):
    found = re.search(part + r" mean error: ([\d.]+)% before, ([\d.]+)% after", report)
    return float(found[1]), float(found[2])


@pytest.fixture
def fit(run, tmp_path):
    """Returns the process, with the overlay's text as `overlay` if it wrote one."""
    def fit_to(measurements, *flags, cpu="skylake", machine="", keys="", threads=1, **options):
        (tmp_path / "measured.csv").write_text(measurements)
        (tmp_path / "fit.ini").write_text(
            f"[machine]\ncpu = {cpu}\n{machine}\n[fit]\nmeasurements = measured.csv\n{keys}\n")
        result = run("fit", "fit.ini", "-o", "out.ini", "-j", threads, *flags, **options)
        result.overlay = (tmp_path / "out.ini").read_text() if result.returncode == 0 else None
        return result
    return fit_to


@pytest.mark.parametrize("cpu, planted", [
    ("skylake", {}),
    ("skylake", {"dispatch_width": "3", "latency.opcode.IMUL64rr": "6",
                 "latency.opcode.ADDPSrr": "2"}),
    ("btver2", {"units.JLAGU": "2", "busy.opcode.POPCNT64rr": "5", "uops.opcode.MULPSrr": "3"}),
    ("znver3", {"extra_latency.load": "3", "latency.opcode.MULPSrr": "19", "rob_size": "24"}),
    ("atom", {"latency.opcode.ADDPSrr": "8"}),
])
def test_planted_changes_are_recovered(run, fit, tmp_path, cpu, planted):
    blocks = [b for b in random_blocks(250) if cpu != "atom" or "f3480fb8" not in b]
    machine = "\n".join(f"{name} = {value}" for name, value in planted.items())
    result = fit(table(blocks, simulate(run, tmp_path, cpu, blocks, machine)), cpu=cpu)
    assert settings(result.overlay) == planted
    before, after = errors(result.stdout)
    assert (before > 0) == bool(planted)
    assert after == 0


@pytest.mark.parametrize("planted", [
    {}, {"store_forward_latency": "6"},
    {"fetch_bytes": "8", "length_prefix_penalty": "6", "forward_failure_latency": "11"}])
def test_the_mechanisms_figures_are_recovered(run, fit, tmp_path, planted):
    # These have a prefix that changes their length, a store that forwards, or one that cannot.
    special = ["6605e803", "6681c1e803", "6681c2e803", "480106", "48ff06", "8906488b06",
               "890e488b0e", "8916488b16"]
    blocks = random_blocks(150) + [block + "90" * n for block in special for n in range(7)]
    machine = "\n".join(f"{name} = {value}" for name, value in planted.items())
    cycles = simulate(run, tmp_path, "skylake", blocks, f"model = hardware\n{machine}")
    result = fit(table(blocks, cycles), machine="model = hardware")
    assert settings(result.overlay) == {"model": "hardware", **planted}
    assert errors(result.stdout)[1] == 0


def test_a_fit_switches_no_mechanism_on_unless_it_is_named(run, fit, tmp_path):
    blocks = random_blocks(60)
    measured = table(blocks, simulate(run, tmp_path, "skylake", blocks,
                                      "stack_engine = yes\ndecode_width = 1"))
    assert "decode_width" not in settings(fit(measured, machine="stack_engine = yes").overlay)
    named = fit(measured, machine="stack_engine = yes", keys="parameters = decode_width")
    assert settings(named.overlay)["decode_width"] == "1"


def test_a_move_that_takes_no_port_is_found(fit):
    # Four slots a cycle, though the model has only three ports for moves.
    moves = ["4889f0", "4889f1", "4889f2", "4889f3"]
    result = fit(table(["".join(moves[:n]) for n in (1, 2, 4)], [0.25, 0.5, 1]), cpu="ivybridge",
                 keys="parameters = busy.opcode.*")
    assert settings(result.overlay) == {"busy.opcode.MOV64rr": "0"}
    assert errors(result.stdout, "Training")[1] == 0


def test_a_family_lists_only_the_opcodes_that_need_it(run, fit, tmp_path):
    # The subtraction is timed like the others, but hides behind a multiplication.
    blocks = ["4801c8", "4801d1", "4809c8", "4809d1", "4831c8", "4831d1", IMUL_CHAIN + "4829d1"]
    planted = {f"latency.opcode.{name}64rr": "2" for name in ("ADD", "OR", "XOR")}
    machine = "\n".join(f"{name} = {value}" for name, value in planted.items())
    result = fit(table(blocks, simulate(run, tmp_path, "skylake", blocks, machine)),
                 keys="parameters = latency")
    assert settings(result.overlay) == planted
    assert "and 2 alike" in result.stdout


def test_noise_is_not_fitted_and_hides_no_change(run, fit, tmp_path):
    blocks = random_blocks(300)
    chance = random.Random(2)
    cycles = [c * chance.gauss(1, 0.03) * (4 if chance.random() < 0.02 else 1)
              for c in simulate(run, tmp_path, "btver2", blocks, "latency.opcode.IMUL64rr = 9")]
    assert settings(fit(table(blocks, cycles), cpu="btver2").overlay) == {
        "latency.opcode.IMUL64rr": "9"}


@pytest.fixture
def slow_machine(run, tmp_path):
    blocks = random_blocks(100)
    return blocks, simulate(run, tmp_path, "skylake", blocks,
                            "dispatch_width = 2\nlatency.opcode.IMUL64rr = 6")


def test_threads_and_row_order_change_nothing(fit, slow_machine):
    blocks, cycles = slow_machine
    noisy = [c * (1 + (i % 7 - 3) / 40) for i, c in enumerate(cycles)]
    keys = "parameters = *_width, latency"
    alone = fit(table(blocks, noisy), keys=keys)
    shared = fit(table(blocks[::-1], noisy[::-1]), keys=keys, threads=3,
                 env={"OMP_WAIT_POLICY": "passive"})
    assert settings(alone.overlay)
    assert alone.overlay == shared.overlay


def test_held_out_kernels_do_not_steer_the_fit(fit, slow_machine, tmp_path):
    blocks, cycles = slow_machine
    honest = fit(table(blocks, cycles), "--predictions", "p.csv", keys="holdout = 50%")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    held = {row["hex"] for row in rows if row["part"] == "held_out"}
    assert len(held) > 40
    assert not held & {row["hex"] for row in rows if row["part"] == "training"}
    spoiled = fit(table(blocks, [c / 3 if b in held else c for b, c in zip(blocks, cycles)]),
                  keys="holdout = 50%")
    assert settings(honest.overlay) and not settings(spoiled.overlay)
    assert spoiled.stdout.startswith("The fit does not help: it is worse on the held-out kernels")
    assert "worse on the held-out kernels" in spoiled.stderr
    assert len(set(errors(spoiled.stdout))) == 1
    nudged = fit(table(blocks, [c * 1.1 if b in held else c for b, c in zip(blocks, cycles)]),
                 keys="holdout = 50%")
    assert settings(nudged.overlay) == settings(honest.overlay)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_noisy_rows_leave_a_right_model_alone(run, fit, tmp_path, seed):
    blocks = random_blocks(40, seed)
    chance = random.Random(seed)
    cycles = [c * chance.lognormvariate(0, 0.3)
              for c in simulate(run, tmp_path, "btver2", blocks, "")]
    result = fit(table(blocks, cycles), cpu="btver2")
    assert settings(result.overlay) == {}
    assert result.stdout.startswith("The fit does not help")


@pytest.mark.parametrize("others_off_by, kept", [(1, True), (1.5, False)])
def test_four_kernels_convince_only_among_clean_rows(fit, others_off_by, kept):
    agreeing = [IMUL_CHAIN + "90" * n for n in range(1, 5)]
    others = ["4801c0" * n for n in range(1, 7)]
    cycles = [4, 4.1, 3.9, 4.2] + [n * others_off_by for n in range(1, 7)]
    result = fit(table(agreeing + others, cycles),
                 keys="parameters = latency.opcode.IMUL64rr\nholdout = 0")
    assert settings(result.overlay) == ({"latency.opcode.IMUL64rr": "4"} if kept else {})


def test_an_implausible_value_needs_a_direct_measurement(fit):
    blocks = [IMUL_CHAIN + "90" * n for n in range(1, 7)]
    cycles = [30.4, 29.5, 30.5, 29.6, 30.6, 29.4]
    keys = "parameters = latency.opcode.IMUL64rr"
    assert settings(fit(table(blocks, cycles), keys=keys).overlay) == {
        "latency.opcode.IMUL64rr": "6"}
    direct = fit(table(blocks + [IMUL_CHAIN], cycles + [30]), keys=keys)
    assert 28 <= int(settings(direct.overlay)["latency.opcode.IMUL64rr"]) <= 32


def test_a_direct_measurement_speaks_only_for_its_own_opcode(fit):
    """The decoder stalls on this compare's 16-bit immediate, which the other cmpw forms lack."""
    measured = table(["663d4807"], [3.25])
    found = settings(fit(measured).overlay)
    assert found and all(name.endswith(".opcode.CMP16i16") for name in found)
    named = fit(measured, keys="parameters = uops.mnemonic.cmpw")
    assert list(settings(named.overlay)) == ["uops.mnemonic.cmpw"]


def test_one_kernel_is_counted_in_the_singular(fit):
    result = fit(table(["480fafc0"], [5]))
    assert "(1 kernel)" in result.stdout and "on 1 training kernel:" in result.overlay


def test_noisy_rows_count_less(fit):
    rows = [f"{IMUL_CHAIN}{'90' * n},{'4,1' if n % 3 == 0 else '6,60'}\n" for n in range(18)]
    for column, latency in ("spread_percent", "4"), ("ignored", "6"):
        result = fit(f"hex,cycles_per_iteration,{column}\n" + "".join(rows),
                     keys="parameters = latency.opcode.IMUL64rr\nholdout = 0")
        assert settings(result.overlay) == {"latency.opcode.IMUL64rr": latency}


@pytest.mark.parametrize("cycles, words", [
    ([300] * 4, "4 of 4 measurements are over 10 times larger"),
    ([0.03, 0.03, 0.03, 3], "3 of 4 measurements are over 10 times smaller"),
    ([300, 300, 3, 3], None)])
def test_measurements_in_another_unit_are_questioned(fit, cycles, words):
    result = fit(table([IMUL_CHAIN + "90" * n for n in range(4)], cycles),
                 keys="parameters = dispatch_width")
    assert words in result.stderr if words else "their unit" not in result.stderr


def test_rows_that_made_up_data_steered_are_left_out(fit):
    result = fit(f"hex,cycles_per_iteration,data_decides\n{IMUL_CHAIN},5,\n488b00,9,an address\n")
    assert settings(result.overlay) == {"latency.opcode.IMUL64rr": "5"}
    assert "measured.csv:3: made-up data" in result.stderr


def test_a_fitted_overlay_is_quiet_on_other_kernels(run, fit, tmp_path):
    assert settings(fit(GOOD).overlay)
    (tmp_path / "other.s").write_text("imul %eax, %eax\n")
    assert run("mca", "-mcpu=skylake", "--overlay", "out.ini", "other.s").stderr == ""
    (tmp_path / "s.ini").write_text(
        "[machine]\ncpu = skylake\noverlay = out.ini\n[kernels]\nfiles = other.s\n")
    result = run("s.ini")
    assert "no instruction" not in result.stdout + result.stderr


@pytest.mark.parametrize("flag", ["-o", "--predictions"])
def test_a_missing_folder_is_found_before_the_measurements_are_read(fit, flag):
    assert "there is no folder" in fit("not a table", flag, "missing/x", status=2).stderr


def test_the_overlay_alone_gives_the_fitted_machine(run, fit, slow_machine, tmp_path):
    result = fit(table(*slow_machine), "--predictions", "p.csv", machine="rob_size = 20",
                 keys="parameters = decoder_throughput, latency.*")
    assert {"rob_size", "uop_queue", "decoder_throughput"} <= settings(result.overlay).keys()
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    again = simulate(run, tmp_path, "skylake", [row["hex"] for row in rows], "overlay = out.ini")
    assert again == pytest.approx([float(row["after"]) for row in rows], rel=1e-5)


@pytest.mark.parametrize("parameters, machine, expected", [
    ("Dispatch_Width", "", {"dispatch_width"}),
    ("latency.opcode.imul*", "", {"latency.opcode.IMUL64rr"}),
    ("dispatch_width, latency.mnemonic.imulq", "", {"dispatch_width", "latency.mnemonic.imulq"}),
    ("*_width, latency", "dispatch_width = 2", {"dispatch_width", "latency.opcode.IMUL64rr"}),
])
def test_parameters_narrow_the_search(fit, slow_machine, parameters, machine, expected):
    result = fit(table(*slow_machine), machine=machine, keys=f"parameters = {parameters}")
    assert settings(result.overlay).keys() == expected


def test_what_the_config_fixes_stays(fit, slow_machine):
    assert settings(fit(table(*slow_machine), machine="dispatch_width = 3").overlay)[
        "dispatch_width"] == "3"


def test_exegesis_points_give_latency_and_busy_cycles(run, fit, tmp_path):
    parallel = [f"POPCNT64rr {name} RSI" for name in ("RAX", "RBX", "RCX", "RDX", "RDI", "R8")]
    result = fit(point(IMUL, 5.02) + point(ADD, 1.01) + point("BSWAP64r RAX RAX", 7, cpu="znver3")
                 + point(parallel, 1.98, "inverse_throughput") + point("NEW64r RAX", 1))
    assert settings(result.overlay) == {"latency.opcode.IMUL64rr": "5",
                                        "busy.opcode.POPCNT64rr": "2"}
    assert "skipped 2 of 5" in result.stderr
    assert "Nothing is held out" in result.stdout
    report = run("mca", "-mcpu=skylake", "--overlay", "out.ini", input="imul %rax, %rax\n").stdout
    assert re.search(r"Total Cycles: +503", report)


def test_a_long_overlay_gives_few_warnings(run, tmp_path):
    (tmp_path / "long.ini").write_text("[machine]\n" + "".join(
        f"uops.opcode.{name}{bits}rr = 2\n" for name in ("ADD", "SUB", "AND") for bits in (32, 64)))
    result = run("mca", "-mcpu=skylake", "--overlay", "long.ini", input="nop\n")
    assert result.stderr.count("no instruction") == 5
    assert "further parameters" in result.stderr


def test_the_shipped_example(run, root, tmp_path):
    run("fit", root / "configs/measurements/fit.ini")
    assert settings((tmp_path / "results/fit.fitted.ini").read_text()) == {
        "latency.opcode.IMUL64rr": "5"}


@pytest.mark.parametrize("text", [
    f"hex,cycles_per_100_iterations\n{IMUL_CHAIN},500\n",
    f"kernel,hex,cycles_per_iteration,method,error\nk,{IMUL_CHAIN},5.0,clock,\nbad,90,,,a fault\n",
    "\ufeffMy runs\r\nCycles per iteration;Hex\r\n5,0;48 0F AF C0\r\n\r\n",
    f"hex,cycles_per_iteration\n06,1\nhex,cycles_per_iteration\n,3\n0x{IMUL_CHAIN},5\n",
])
def test_tables_as_users_save_them(fit, text):
    assert settings(fit(text).overlay) == {"latency.opcode.IMUL64rr": "5"}


def test_rows_can_name_the_configs_kernels(fit, tmp_path):
    (tmp_path / "chain.s").write_text("mul x0, x0, x0\n")
    result = fit("kernel,cycles_per_iteration\nchain,5\n", "--set", "kernels.files=chain.s",
                 cpu="neoverse-v2")
    assert settings(result.overlay) == {"latency.opcode.MADDXrrr": "5"}


GOOD = f"hex,cycles_per_iteration\n{IMUL_CHAIN},5\n"


@pytest.mark.parametrize("text, options, reason", [
    (f"{IMUL_CHAIN},500\n", {}, "no header"),
    ("hex,cycles_per_iteration\n06,1\n", {}, "does not decode"),
    (f"hex;cycles_per_100_iterations\n{IMUL_CHAIN};1.250\n", {}, "decimals or thousands"),
    (GOOD + "90,fast\n", {}, "measured.csv:3"),
    (GOOD, {"keys": "parameters = dispatch_widht"}, "dispatch_width"),
    (GOOD, {"keys": "parameters = nothing.*"}, "matches no parameter"),
    (GOOD, {"keys": "parameters = rob_size", "cpu": "atom"}, "cannot act"),
    (GOOD, {"keys": "parameters = l2.size"}, "leaves caches and branches alone"),
    (GOOD, {"keys": "parameters = l2.*", "machine": "model = hardware"}, "matches no parameter"),
    (GOOD, {"keys": "holdout = 90%"}, "fit.ini:6"),
    (GOOD, {"cpu": "skylake, znver3"}, "one CPU"),
])
def test_wrong_input_exits_2(fit, tmp_path, text, options, reason):
    assert reason in fit(text, status=2, **options).stderr
    assert not (tmp_path / "out.ini").exists()


def test_an_input_is_never_overwritten(run, fit, tmp_path):
    fit(GOOD)
    for name in ("fit.ini", "measured.csv"):
        before = (tmp_path / name).read_text()
        assert "is an input" in run("fit", "fit.ini", "-o", name, status=2).stderr
        assert (tmp_path / name).read_text() == before


@pytest.mark.slow
@pytest.mark.parametrize("cpu, name", [("skylake", "skl"), ("ivybridge", "ivb")])
def test_bhive_is_predicted_better(fit, corpus, cpu, name):
    lines = (corpus / f"bhive/measured-{name}.csv").read_text().splitlines(keepends=True)
    before, after = errors(fit("".join(lines[::6]), cpu=cpu, keys="holdout = 40%").stdout)
    assert after < before


def test_fifty_blocks_of_bhive_that_agree_by_luck_change_nothing(fit, corpus):
    """Their changes gain 1.9 times the scatter, and add three points of error on other blocks."""
    header, *rows = (corpus / "bhive/measured-skl.csv").read_text().splitlines(keepends=True)
    random.Random(2).shuffle(rows)
    assert settings(fit(header + "".join(rows[720:770])).overlay) == {}


@pytest.mark.parametrize("harness, expected", [("none", [1, 1, 1]), ("bhive", [4, 1, 1])])
def test_pointers_overlap_only_in_bhives_harness(fit, tmp_path, harness, expected):
    # A word is copied from (%rsi) to (%rdi), (%rsp) or (%rbp). Onto itself, it is forwarded.
    blocks = ["488b06488907", "488b0648890424", "488b0648894500"]
    result = fit(table(blocks, expected), "--predictions", "p.csv", machine="model = hardware",
                 keys=f"harness = {harness}\nparameters = call_latency")
    with open(tmp_path / "p.csv") as file:
        predicted = {row["hex"]: float(row["before"]) for row in csv.DictReader(file)}
    assert [predicted[block] for block in blocks] == expected
    assert "harness" not in result.overlay


def test_an_unknown_harness_is_refused(fit):
    assert "none or bhive" in fit(table(["90"], [1]), keys="harness = mine", status=2).stderr
