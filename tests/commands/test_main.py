"""What the program does before and after any command."""

import os
import re
import shutil
import subprocess

import pytest


def test_version_names_the_libraries(run):
    assert re.fullmatch(r"mca-sweep [\d.]+\nLLVM 22\.\S+\nHDF5 [\d.]+\n", run("--version").stdout)


def test_no_arguments_is_a_wrong_call(run):
    assert run(status=2).stderr == run("--help").stdout


def test_a_full_disk_on_stdout_is_an_error(run):
    with open("/dev/full", "w") as full:
        assert "No space left" in run("--version", stdout=full, status=1).stderr


def test_every_command_has_help(run):
    commands = re.findall(r"^  (\w+)", run("--help").stdout, re.M)
    assert {"run", "mca", "submit"} <= set(commands)
    for command in commands:
        assert f"mca-sweep {command}" in run(command, "--help").stdout
    assert run("help", "run").stdout == run("run", "--help").stdout


def test_a_misspelt_command_gets_a_suggestion(run):
    assert "did you mean 'export'?" in run("exprot", "a.h5", status=2).stderr


def test_a_missing_config_is_not_taken_for_a_command(run):
    assert run("export.ini", status=2).stderr.startswith("export.ini: ")


def test_a_link_named_llvm_mca_acts_as_mca(run, program, tmp_path):
    (tmp_path / "llvm-mca-22").symlink_to(program)
    (tmp_path / "add.s").write_text("addq %rax, %rbx\n")
    arguments = ["-mtriple=x86_64", "-mcpu=btver2", "add.s"]
    linked = subprocess.check_output(["./llvm-mca-22", *arguments], cwd=tmp_path, text=True)
    assert "Total Cycles:" in linked and linked == run("mca", *arguments).stdout


@pytest.mark.parametrize("locale", ["C", "POSIX", "de_DE.ISO-8859-1"])
def test_names_beyond_ascii_work_in_any_locale(run, tmp_path, locale):
    (tmp_path / "größe.s").write_text("addq %rax, %rbx\n")
    (tmp_path / "größe.ini").write_text("[machine]\ncpu = btver2\n[kernels]\nfiles = größe.s\n")
    run("größe.ini", "-o", "結果.h5", env={"LC_ALL": locale})
    rows = run("export", "結果.h5", "--kernel", "größe", env={"LC_ALL": locale}).stdout
    assert "größe,0," in rows and ",1.03" in rows


def test_numbers_ignore_a_locale_with_a_decimal_comma(run, tmp_path):
    if not shutil.which("localedef"):
        pytest.skip("needs localedef")
    (tmp_path / "numbers").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\n'
                                      "grouping 3\nEND LC_NUMERIC\n")
    # It complains of the other categories, and writes the locale all the same.
    subprocess.run(["localedef", "-c", "-i", "numbers", tmp_path / "comma"], cwd=tmp_path,
                   capture_output=True)
    if not (tmp_path / "comma/LC_NUMERIC").exists():
        pytest.skip("needs the character maps of the package locales")
    comma = {"LOCPATH": str(tmp_path), "LC_ALL": "comma"}
    assert subprocess.check_output(["printf", "%.1f", "1"], env={**os.environ, **comma}) == b"1,0"

    (tmp_path / "add.s").write_text("addq %rax, %rbx\n")
    (tmp_path / "s.ini").write_text(
        "[machine]\ncpu = btver2\n[kernels]\nfiles = add.s\nwork = 2.5\n"
        "[sweep]\nrob_size = 4..9 x1.5\n[derive]\nload_queue = 2.5 * rob_size\n")

    def outputs(env):
        run("s.ini", "-o", "s.h5", "--force", env=env)
        return [run(*command.split(), env=env).stdout for command in [
            "export s.h5 --columns rob_size,load_queue,cycles_per_iteration", "show s.h5",
            "show s.h5 --json", "mca -mtriple=x86_64 -mcpu=btver2 -all-views add.s"]]
    found = outputs(comma)
    assert "6,15,1.03\n" in found[0] and found == outputs({"LC_ALL": "C"})


@pytest.mark.parametrize("line, expected", [
    ("sub", ["submit"]),
    ("st", ["study.ini"]),
    ("submit --shar", ["--shards"]),
    ("study.ini --dry", ["--dry-run"]),
    ("params --cpu btver", ["btver2"]),
    ("mca -mcpu=znver4", ["znver4"]),
    ("mca -mcpu=btver2 --set prf.JF", ["prf.JFpuPRF="]),
    ("study.ini --set sweep.rob", ["sweep.rob_size="]),
    ("show res", []),
    ("record --fun", ["--function"]),
    ("record -o a.trace -- sha224s", ["sha224sum"]),
    ("record -o a.trace -- sort --li", []),
])
def test_completion(program, root, tmp_path, line, expected):
    (tmp_path / "study.ini").write_text("[machine]\r\nCPU = btver2 ; Jaguar\r\n")
    (tmp_path / "m").symlink_to(program)
    script = ('source "$0"; COMP_LINE="./m $1"; COMP_POINT=${#COMP_LINE}; _mca_sweep; '
              'echo "${COMPREPLY[@]}"')
    offered = subprocess.check_output(["bash", "-c", script, root / "scripts/completion.bash",
                                       line], cwd=tmp_path, text=True)
    assert offered.split() == expected
