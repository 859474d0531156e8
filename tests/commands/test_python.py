"""The Python package of the build tree, against the command."""

import json
import math
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray

from sweeps import KERNELS, assert_same_values, stored_values, write_study

# Python cannot load a library that is built with the sanitizers. tests/unit/api runs under them.
pytestmark = pytest.mark.system

FILES = [KERNELS / f"btver2/{name}.s" for name in ("dot", "hash", "gemm")]


@pytest.fixture(scope="module")
def package(program):
    sys.path.insert(0, str(program.parent / "python"))
    import mca_sweep
    return mca_sweep


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(package):
    return package.Study(cpu="btver2", files=FILES, iterations="steady")


@pytest.fixture
def script(program):
    """script(text) runs Python in a process of its own, which must succeed with a silent stderr."""
    def run_script(text, **env):
        start = f"import mca_sweep, os, signal, sys\nFILES = {list(map(str, FILES))}\n"
        result = subprocess.run(
            [sys.executable, "-c", start + textwrap.dedent(text)], capture_output=True, text=True,
            env={**os.environ, "PYTHONPATH": str(program.parent / "python"), **env}, timeout=300,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout
    return run_script


@pytest.mark.parametrize("iterations, machine", [(100, ""), ("steady", ""),
                                                 ("steady", "decode_width = 1")])
def test_every_variable_is_as_in_the_commands_file(package, run, tmp_path, iterations, machine):
    config = write_study(tmp_path, "rob_size = 8, 64\ndispatch_width = 1, 6\nprf.JFpuPRF = 9, 50",
                         iterations=iterations, machine=machine,
                         more="statistics = full\n[derive]\nretire_width = dispatch_width")
    study = package.Study.from_config(config)
    assert os.listdir() == [config]
    run(config, "-q")
    data = package.open("out.h5")
    assert study.kernels == list(data.kernel.values) == ["dot", "hash", "gemm"]
    result = study.evaluate({name: data[name] for name in data.attrs["point_parameters"][:3]})
    found = result.to_xarray()
    numbered = {"point", "count", "instruction"}
    assert set(result) == {name for name in data.variables if "curve" not in name} - numbered
    for name in result:
        assert found[name].dims == data[name].dims
        assert result[name].dtype.kind == data[name].dtype.kind.replace("U", "O")
        np.testing.assert_array_equal(result[name], data[name], name)


def test_top_down_comes_on_request_or_with_a_mechanism(package):
    chain = {"assembly": {"add": "addq %rax, %rax"}, "iterations": "steady"}
    result = package.Study("btver2", topdown=True, **chain).evaluate({"dispatch_width": [1, 2]})
    assert result["topdown"].tolist() == [[[1, 0, 0, 0, 0], [0.5, 0, 0, 0, 0.5]]]
    study = package.Study("btver2", **chain)
    with pytest.raises(KeyError, match="topdown = yes"):
        study.evaluate()["topdown"]
    result = study.evaluate({"macro_fusion": True})
    assert result["baseline_topdown"].tolist() == [[0.5, 0, 0, 0, 0.5]]
    assert list(result["baseline_limit"]) == ["dependencies"]


def test_keywords_are_the_keys_of_a_config(package, run, tmp_path):
    odd = shutil.copy(FILES[0], tmp_path / "a, \"b\" #[1] 点.s")
    study = package.Study(
        "btver2", [odd], assembly={"sum": "addq (%rdi), %rax"}, iterations=1e3, rob_size=np.int8(9),
        noalias=False, machine={"prf.JFpuPRF": math.inf}, weights={"sum": 2.5}, cost="2 * rob_size")
    assert study.kernels == [odd.stem, "sum"]
    result = study.evaluate()
    baseline = dict(zip(result["parameter"], result["baseline_value"]))
    assert [baseline[name] for name in ("rob_size", "noalias", "prf.JFpuPRF")] == [9, 0, math.inf]
    assert result["iterations"].tolist() == [[1000], [1000]]
    assert (result["weight"].tolist(), result["cost"].tolist()) == ([1, 2.5], [18])

    config = write_study(tmp_path, machine="rob_size = 9\nfeatures = +nonsense")
    study = package.Study.from_config(tmp_path / config, rob_size=None, files=FILES[:1])
    assert study.kernels == ["dot"] and "nonsense" in study.warnings[0]
    assert 9 not in study.evaluate()["baseline_value"]


def test_compiler_flags_are_words(package, tmp_path):
    (tmp_path / "k.c").write_text("int f(int x) { return x * FACTOR; }")
    study = package.Study("znver4", "k.c", select="f",
                          cflags={"a": ["-O1", "-DFACTOR=(7 + 70)"], "b": "-DFACTOR=99"})
    texts = study.evaluate()["kernel_text"]
    assert [re.search(r"\$(\d+)", text)[1] for text in texts] == ["77", "99"]


def test_copies_outlive_their_originals(package):
    study = package.Study("btver2", (path for path in FILES), rob_size=9)
    expected = study.evaluate()["cycles"]
    saved = pickle.dumps([study, study.evaluate()])
    del study
    study, result = pickle.loads(saved)
    assert (study.evaluate()["cycles"] == expected).all() and (result["cycles"] == expected).all()


def test_points_are_given_in_many_ways(study):
    def points_of(points):
        result = study.evaluate(points)
        assert result["cycles"].shape == (3, len(result["cost"]))
        return [result[name].tolist() for name in points]

    assert points_of({"rob_size": 32, "noalias": False}) == [[32], [0]]
    assert points_of({"rob_size": range(8, 10), "noalias": "no"}) == [[8, 9], [0, 0]]
    assert points_of({"prf.JFpuPRF": ("unlimited", math.inf, 8)}) == [[math.inf, math.inf, 8]]
    assert points_of({"rob_size": np.arange(8, 14)[::3], "retire_width": [2]}) == [[8, 11], [2, 2]]
    assert points_of({"rob_size": []}) == [[]]
    assert points_of({"rob_size": (2**n for n in (3, 4))}) == [[8, 16]]
    assert points_of({"rob_size": np.nextafter(64, [0, 99])}) == [[64, 64]]
    assert points_of({"prf.JFpuPRF": "Unlimited", "noalias": "OFF"}) == [[math.inf], [0]]


def test_a_config_takes_assembly_and_numpys_scalars(package, tmp_path):
    study = package.Study.from_config(tmp_path / write_study(tmp_path), assembly={"k": "nop"},
                                      iterations=np.array(7))
    assert study.kernels == ["k"] and study.evaluate()["iterations"] == 7


def test_sizes_are_spelt_as_in_a_config(package):
    study = package.Study(cpu="skylake", files=[KERNELS / "skylake/dot.s"], model="hardware")
    spelt = study.evaluate({"l1d.size": "16k", "footprint": ["8 KiB", "0.125M", 65536]})["cycles"]
    plain = study.evaluate({"l1d.size": 16384, "footprint": [8192, 131072, 65536]})["cycles"]
    assert spelt.tolist() == plain.tolist() and spelt[0, 0] < spelt[0, 1]


@pytest.mark.parametrize("points, words", [
    ({"rob_sise": [8]}, "rob_size"),
    ({"rob_size": [8, -1]}, "point 1: "),
    ({"rob_size": [8.5]}, "8.5"),
    ({"rob_size": [8.0001]}, "8.0001"),
    ({"rob_size": [math.nan]}, "rob_size"),
    ({"rob_size": ["big"]}, "'big' is not a value"),
    ({"rob_size": [10**400]}, "is not a value"),
    ({"rob_size": [[8, 9], [8, 9]]}, "flat list"),
    ({"rob_size": [8, 9], "retire_width": [1, 2, 3]}, "rob_size has 2, retire_width has 3"),
    ({"rob_size": 8, "ROB_SIZE": 9}, "rob_size"),
    ({"rob_size\0": 8}, "null character"),
    ([8, 9], "dict of lists"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_points_raise_and_the_study_goes_on(package, study, points, words):
    with pytest.raises(package.Error, match=re.escape(words)):
        study.evaluate(points)
    assert study.evaluate()["status"].tolist() == [[0]] * 3


def test_bad_calls_raise(package, study):
    result = study.evaluate()
    assert "ipc" in result and result.get("ipk") is None
    for call, words in [(lambda: result["ipk"], "^these results have no variable 'ipk'.*'ipc'"),
                        (lambda: result["pressure_cycles"], "statistics = full"),
                        (lambda: package.Study("btver3", FILES), "unknown CPU 'btver3'"),
                        (lambda: package.Study("btver2, znver1", FILES), "has one CPU"),
                        (lambda: result["curve_cycles"], "only a results file has curves"),
                        (lambda: package.Study("btver2"), "^a study needs .* files or assembly"),
                        (lambda: package.Study("btver2", "absent.s"), "the working directory"),
                        (lambda: package.Study("btver2", FILES, iteration=5), "'iterations'"),
                        (lambda: package.Study("btver2", assembly={"k": ["nop"]}), "assembly"),
                        (lambda: package.Study("btver2", FILES, threads=1.5), "threads"),
                        (lambda: package.Study("btver2", FILES, threads=2**32), "threads")]:
        with pytest.raises(package.Error, match=words):
            call()


def test_errors_are_those_of_the_command(package, run, tmp_path):
    def check(function, path, *command):
        with pytest.raises(package.Error) as raised:
            function(path)
        assert f"{raised.value}\n" == run(*command, path, status=None).stderr

    (tmp_path / "bad.s").write_text("nop\nfrobnicate\n")
    for change in ({"cpu": "btver3"}, {"kernels": ["bad.s"]}, {"kernels": ["absent.s"]},
                   {"machine": "rob_size = -1"}, {"sweep": "rob_sise = 8"}):
        for function in (package.run, package.Study.from_config):
            check(function, write_study(tmp_path, **change))
    check(package.run, "absent.ini")
    run(write_study(tmp_path), "-q")
    check(package.run, write_study(tmp_path, iterations=7))
    (tmp_path / "cut.h5").write_bytes((tmp_path / "out.h5").read_bytes()[:3000])
    for path in ("absent.h5", "study.ini", "cut.h5"):
        check(package.open, path, "show")


def test_runs_are_reused_within_a_batch_and_from_call_to_call(package, study):
    points = {"rob_size": np.arange(8, 508)}
    first, second = study.evaluate(points), study.evaluate(points)
    assert first.reused > 1000 and first.reused + first.simulated + first.extrapolated == 1500
    assert second.reused == 1500
    plain = package.Study("btver2", FILES, iterations="steady", shortcuts=False).evaluate(points)
    assert plain.reused == 0
    for name in plain:
        np.testing.assert_array_equal(second[name], plain[name])


def test_run_writes_the_commands_file(package, run, tmp_path):
    config = write_study(tmp_path)
    run(config, "-q", "-o", "expected.h5")
    data = package.run(config)
    assert isinstance(data, xarray.Dataset) and data.cycles.dims == ("kernel", "point")
    assert_same_values("out.h5", stored_values("expected.h5"))
    assert package.run(config).identical(data)

    other = package.run(config, force=True, sweep={"rob_size": [8], "dispatch_width": None})
    assert (other.rob_size.values.tolist(), other.attrs["point_parameters"]) == ([8], ["rob_size"])
    assert data.cycles.values.shape == (3, 12)
    assert json.loads(run("show", "--json", "out.h5").stdout)["study"]["points"] == 1


def test_run_joins_several_cpus(package, tmp_path):
    data = package.run(write_study(tmp_path, cpu="btver2, znver1", more="statistics = full"),
                       output=tmp_path / "both.h5")
    assert list(data.cpu.values) == ["btver2", "znver1"]
    alone = package.open("both.znver1.h5")
    np.testing.assert_array_equal(data.cycles.sel(cpu="znver1"), alone.cycles)
    np.testing.assert_array_equal(data.resource_cycles.sel(cpu="znver1", resource=alone.resource),
                                  alone.resource_cycles)


def test_threads_share_a_study_or_have_their_own(package, study, tmp_path):
    points = {"rob_size": np.arange(8, 72)}
    config = write_study(tmp_path, "rob_size = 8..71", iterations="steady")

    def work(number):
        return [study.evaluate(points)["cycles"],
                package.Study.from_config(config).evaluate(points)["cycles"],
                package.run(config, output=f"{number}.h5").cycles.values]

    with ThreadPoolExecutor(4) as pool:
        answers = np.array(list(pool.map(work, range(8))))
    assert (answers == answers[0, 0]).all()


def test_a_batch_takes_all_threads_releases_the_gil_and_stops_on_ctrl_c(script):
    """The watcher can only send the signal if it runs while the endless batch does."""
    assert script("""
        import threading, time
        def busy_threads():
            fields = [open(f"/proc/self/task/{task}/stat").read().rsplit(")")[-1].split()
                      for task in os.listdir("/proc/self/task")]
            return sum(int(row[11]) >= 5 for row in fields)
        def watch(busy):
            while busy_threads() < busy:
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)
        study = mca_sweep.Study("btver2", FILES, iterations=10**12, shortcuts=False)
        for attempt in range(2):
            threading.Thread(target=watch, args=[busy_threads() + 3], daemon=True).start()
            try:
                study.evaluate({"rob_size": [8, 9, 10]})
            except KeyboardInterrupt:
                print("stopped")
        """, OMP_NUM_THREADS="3") == "stopped\n" * 2


def test_ctrl_c_stops_a_call_that_was_expected_to_be_brief(script):
    """Without the buffer, a run is stuck at once."""
    assert script("""
        import threading
        study = mca_sweep.Study("btver2", FILES[0], iterations=10**12, shortcuts=False,
                                buffer={"JALU01": 0})
        for attempt in range(5):
            assert study.evaluate({"buffer.JALU01": 0})["status"] == 2
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            study.evaluate({"buffer.JALU01": 20})
        except KeyboardInterrupt:
            print("stopped")
        """) == "stopped\n"


def test_any_handlers_exception_stops_a_run_which_then_resumes(script, run, tmp_path):
    config = write_study(tmp_path, "rob_size = 8..47", iterations=20000)
    assert script("""
        import xarray
        def stop_once_under_way(*_):
            if os.path.exists("out.h5.parts"):
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise TimeoutError
        signal.signal(signal.SIGALRM, stop_once_under_way)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        try:
            mca_sweep.run("study.ini", shortcuts=False, threads=1)
        except TimeoutError:
            print(os.path.exists("out.h5"))
        mca_sweep.run("study.ini")
        """) == "False\n"
    run(config, "-q", "-o", "expected.h5")
    assert_same_values("out.h5", stored_values("expected.h5"))


def test_a_forked_child_can_use_threads_again(script):
    assert script("""
        import multiprocessing
        study = mca_sweep.Study("btver2", FILES, threads=2, shortcuts=False)
        def total(_):
            return study.evaluate({"rob_size": range(8, 40)})["cycles"].sum()
        expected = total(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(total, [0]) == [expected])
        """) == "True\n"


@pytest.mark.parametrize("first", ["pass", "import h5py", "import netCDF4"])
def test_it_shares_a_process_with_other_users_of_hdf5(script, tmp_path, first):
    write_study(tmp_path)
    assert script(f"""
        {first}
        mca_sweep._library.library()
        import resource
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        for limit in (1024, 30000):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
            try:
                mca_sweep.run("study.ini")
            except mca_sweep.Error as error:
                print("File too large" in str(error))
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        mca_sweep.run("study.ini").close()

        import h5py, netCDF4
        for opener in (netCDF4.Dataset, h5py.File):
            with opener("out.h5") as file, mca_sweep.open("out.h5") as data:
                print((file["cycles"][:] == data.cycles.values).all(), len(file["kernel"][:]))
        with h5py.File("own.h5", "w") as file:
            file["names"] = ["a", "b"]
            print(list(file["names"].asstr()))
        """) == "True\nTrue\nTrue 3\nTrue 3\n['a', 'b']\n"


def test_the_hosts_locale_changes_nothing(script, run, tmp_path):
    made = shutil.which("localedef") and subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], capture_output=True)
    if not made or made.returncode:
        pytest.skip("needs localedef and the sources of locales")
    config = write_study(tmp_path, more="[goal]\nmax_loss = 2.5%\ncost = 1.5 * max(rob_size, 0.5)")
    printed = script("""
        import locale
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
        print(mca_sweep.run("study.ini").attrs["study_hash"])
        print(mca_sweep.Study.from_config("study.ini").evaluate({"rob_size": 9})["cost"][0])
        try:
            mca_sweep.run("absent.ini")
        except mca_sweep.Error as error:
            print(error)
        print(locale.str(1.5))
        """, LOCPATH=str(tmp_path))
    run(config, "-q", "-o", "expected.h5")
    assert_same_values("out.h5", stored_values("expected.h5"))
    with xarray.open_dataset("expected.h5") as expected:
        assert printed == (f"{expected.attrs['study_hash']}\n13.5\n"
                           f"{run('absent.ini', status=2).stderr}1,5\n")


def test_the_model_is_a_key(package):
    def cycles(points, **keys):
        study = package.Study("skylake", assembly={"sum": "addq %rax, (%rdi)"}, iterations="steady",
                              **keys)
        return study.evaluate(points)["cycles_per_iteration"][0].tolist()
    assert cycles({"rob_size": [64]}) == [1]
    assert cycles({"store_forward_latency": [5, 9]}, model="hardware") == [6, 10]


def test_the_work_of_each_kernel_is_a_variable(package):
    result = package.Study(cpu="btver2", files=[KERNELS / "btver2/daxpy.s"]).evaluate({})
    assert [list(result[name]) for name in ("elements", "flops", "bytes_loaded", "bytes_stored")] \
        == [[16], [32], [256], [128]]


def test_a_study_gives_its_baseline(package):
    study = package.Study(cpu="btver2", files=FILES, rob_size=96)
    names = "rob_size", "dispatch_width", "register_file_size"
    assert [study.baseline[name] for name in names] == [96, 2, math.inf]
    assert pickle.loads(pickle.dumps(study)).baseline == study.baseline
