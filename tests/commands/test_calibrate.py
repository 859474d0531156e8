"""The command calibrate. What it makes of timings is tested in tests/unit/calibrate."""

import platform
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"),
                                reason="calibrate runs on x86-64 Linux only")


def test_even_a_hurried_overlay_is_whole_and_can_be_used(run, tmp_path):
    result = run("calibrate", "--cpu", "btver2", "--time-limit", "1", "-o", "host.ini")
    assert "stage 6 of 6" in result.stderr and "keep their defaults" in result.stderr
    text = (tmp_path / "host.ini").read_text()
    for name in ["dispatch_width", "alu_ports", "rob_size", "store_forward_latency", "l2.size",
                 "memory.latency", "memory.bandwidth", "mispredict_penalty",
                 "latency.opcode.IMUL64rr"]:
        name = re.escape(name)
        assert re.search(rf"^({name} = \w+ +; .*spread|;{name} = \w+ +; keeps its default, since)",
                         text, re.MULTILINE), name
    (tmp_path / "k.s").write_text("1: add %rcx, %rax\njne 1b\n")
    report = run("mca", "-mcpu=btver2", "--overlay", "host.ini", "k.s")
    assert "Total Cycles" in report.stdout and "host.ini" not in report.stderr


@pytest.mark.parametrize("arguments, words", [
    ([], "needs -o"),
    (["host.ini"], "takes no files"),
    (["-o", "missing/host.ini"], "missing"),
    (["-o", "host.ini", "--time-limit", "0"], "--time-limit"),
    (["-o", "host.ini", "--cpu", "bonnell"], "in-order"),
])
def test_wrong_calls_fail_before_any_timing(run, tmp_path, arguments, words):
    (tmp_path / "host.ini").write_text("kept")
    messages = run("calibrate", *arguments, status=2).stderr
    assert words in messages and "stage" not in messages
    assert (tmp_path / "host.ini").read_text() == "kept"


@pytest.mark.system
def test_a_host_that_runs_no_probe_keeps_the_earlier_overlay(program, tmp_path):
    if not shutil.which("strace") or subprocess.run(["strace", "-o/dev/null", "true"]).returncode:
        pytest.skip("needs strace")
    (tmp_path / "host.ini").write_text("kept")
    without_seccomp = ["strace", "-fo/dev/null", "--trace=prctl", "--inject=prctl:error=EINVAL"]
    result = subprocess.run([*without_seccomp, program, "calibrate", "--cpu", "btver2",
                             "--time-limit", "1", "-o", "host.ini"],
                            cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "seccomp" in result.stderr
    assert (tmp_path / "host.ini").read_text() == "kept"
