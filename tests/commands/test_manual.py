"""The examples of the manual. A page's fenced blocks are taken in order, in one empty folder.

After "as `NAME`:"         The block is saved under that name.
After "<!-- not run: -->"  The comment says why. The options in an sh block are checked.
sh                         Run by bash; every command must succeed.
python                     Run with the names that the page's earlier blocks defined.
ini                        Checked with --dry-run, with a CPU and a kernel if it names none.
text                       Must be in the output of the last block that ran; "..." skips lines.
"""

import contextlib
import io
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow,
              pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")]

needs_qemu = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")

PAGES = [
    pytest.param("../README", marks=[needs_qemu, needs_x86]),
    pytest.param("measure", marks=needs_x86),
    "fit",
    "hardware",
    "memory",
    pytest.param("recordings", marks=[needs_qemu, needs_x86]),
    "answers",
    "batch",
    "config",
    "designs",
    "kernels",
    "library",
    "parameters",
    pytest.param("tutorial", marks=[needs_qemu, needs_x86]),
    "results",
    "views",
    "work",
]
BLOCK = re.compile(r"(?:as\s`(?P<name>[\w.-]+)`:\n\n|(?P<excuse><!-- not run: [^>]+-->\n))?"
                   r"```(?P<language>\w*)\n(?P<text>.*?)```", re.DOTALL)
MISSING_SECTIONS = {"[machine]": "cpu = btver2",
                    "[kernels]": "files = configs/kernels/btver2/dot.s"}


@pytest.fixture
def readers_folder(root, program, tmp_path, monkeypatch):
    (tmp_path / "configs").symlink_to(root / "configs")
    # The program is built already, and scripts/test is what runs this test.
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/run").symlink_to(program)
    (tmp_path / "scripts/test").symlink_to(shutil.which("true"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(program.parent / "python"))
    monkeypatch.syspath_prepend(program.parent / "python")
    return tmp_path


def run_shell(text):
    python = f'python3() {{ {shlex.quote(sys.executable)} "$@"; }}\n'
    result = subprocess.run(["bash", "-eo", "pipefail", "-c", python + text], encoding="utf-8",
                            stdin=subprocess.DEVNULL, capture_output=True, timeout=600)
    assert result.returncode == 0, text + result.stderr
    return result.stdout + result.stderr


def run_python(text, names):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(text, names)
    return output.getvalue()


def check_config(run, folder, text):
    missing = [f"{name}\n{key}\n" for name, key in MISSING_SECTIONS.items() if name not in text]
    (folder / "example.ini").write_text("".join(missing) + text)
    run("example.ini", "--dry-run")


def check_options(run, text):
    subprocess.run(["bash", "-n", "-c", text], check=True)
    for line in re.findall(r"(?<![\w/-])mca-sweep (.*)", text.replace("\\\n", " ")):
        words = shlex.split(re.split(r" -- |[|;&]", line)[0], comments=True)
        usage = run("run" if words[0].endswith(".ini") else words[0], "--help").stdout
        known = re.findall(r"(?<![\w-])--?[\w-]+", usage)
        for word in words:
            assert not word.startswith("-") or word.partition("=")[0] in known, line


@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs_as_written(root, run, readers_folder, page):
    blocks = BLOCK.findall((root / "docs" / f"{page}.md").read_text())
    assert blocks
    output, names = "", {}
    for name, excuse, language, text in blocks:
        if name:
            (readers_folder / name).write_text(text)
        elif excuse:
            if language == "sh":
                check_options(run, text)
        elif language == "sh":
            output = run_shell(text)
        elif language == "python":
            output = run_python(text, names)
        elif language == "ini":
            check_config(run, readers_folder, text)
        else:
            assert language == "text", f"nothing checks this block:\n{text}"
            for excerpt in re.split(r"^ *\.\.\.\n", text, flags=re.MULTILINE):
                assert excerpt in output
