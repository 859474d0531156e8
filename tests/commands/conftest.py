"""Fixtures for the tests that run the built program."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--program", default=os.environ.get("MCA_SWEEP", ROOT / "build/mca-sweep"),
                     help="the mca-sweep to test; also MCA_SWEEP")
    parser.addoption("--corpus", default=os.environ.get("MCA_SWEEP_CORPUS"),
                     help="folder with bhive/, exegesis/ and llvm-mca/; also MCA_SWEEP_CORPUS")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes many seconds; left out under the sanitizers")
    config.addinivalue_line("markers", "system: uses Slurm, MPI or packaging tools; likewise")


@pytest.fixture(scope="session")
def root():
    """The source tree."""
    return ROOT


@pytest.fixture(scope="session")
def program(request):
    """The path of mca-sweep. The tests' helper programs are built beside it."""
    return Path(request.config.getoption("--program")).resolve()


@pytest.fixture(scope="session")
def corpus(request):
    folder = request.config.getoption("--corpus")
    if not folder:
        pytest.skip("needs --corpus or MCA_SWEEP_CORPUS")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def run_in(program):
    """run_in(folder, *arguments) runs mca-sweep there and returns the CompletedProcess.

    It must exit with `status` (None: any). `env` adds to the environment. Other keywords go to
    subprocess.run.
    """
    def run_program(folder, *arguments, status=0, env=None, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600}
        if options.pop("text", True):
            defaults["encoding"] = "utf-8"
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        result = subprocess.run([program, *map(str, arguments)], cwd=folder,
                                env={**os.environ, **(env or {})}, **{**defaults, **options})
        # A sanitizer's exit status can be the expected one.
        for report in ("Sanitizer:", ": runtime error:"):
            assert report not in str(result.stderr), result.stderr
        assert status in (None, result.returncode), result.stderr
        return result
    return run_program


@pytest.fixture
def run(run_in, tmp_path):
    """run(*arguments) is run_in() for this test's tmp_path, or for `cwd`."""
    return lambda *arguments, cwd=tmp_path, **options: run_in(cwd, *arguments, **options)
