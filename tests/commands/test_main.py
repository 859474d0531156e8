"""What the program does before and after any command."""

import re


def test_version_names_the_libraries(run):
    assert re.fullmatch(r"mca-sweep [\d.]+\nLLVM 22\.\S+\nHDF5 [\d.]+\n", run("--version").stdout)


def test_no_arguments_is_a_wrong_call(run):
    assert run(status=2).stderr == run("--help").stdout


def test_a_full_disk_on_stdout_is_an_error(run):
    with open("/dev/full", "w") as full:
        assert "No space left" in run("--version", stdout=full, status=1).stderr
