"""What the set-up scripts install, seen through stand-ins for the system's tools."""

import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.system


@pytest.fixture
def set_up(root, tmp_path):
    """Sets up for running, on a system whose tools are those given, as lines of shell."""
    def run_set_up(**changes):
        tools = dict.fromkeys(["cc", "c++", "cmake", "make", "pkg-config", "python3", "clang-22",
                               "qemu-aarch64"], "true")
        tools.update({"llvm-config": "echo 22.1.0", "sudo": 'exec "$@"',
                      "apt-get": f'echo "$*" >>"{tmp_path}/apt.log"'})
        tools.update({name.replace("_", "-"): line for name, line in changes.items()})
        for name, line in tools.items():
            if line:
                (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
                (tmp_path / name).chmod(0o755)
        for name in ("dirname", "env"):
            os.symlink(shutil.which(name), tmp_path / name)
        (tmp_path / "apt.log").touch()
        result = subprocess.run(
            [shutil.which("bash"), "-euc", 'source "$0"; need_to_run; install_missing',
             root / "scripts/setup.sh"], env={"PATH": tmp_path}, capture_output=True, text=True)
        assert result.stdout == ""
        return result, (tmp_path / "apt.log").read_text().splitlines()
    return run_set_up


NO_GSL = '[ "$1" != gsl ]'


def test_nothing_is_installed_if_all_is_there(set_up):
    result, calls = set_up()
    assert (result.returncode, result.stderr, calls) == (0, "", [])


def test_only_what_is_missing_is_installed(set_up):
    result, (update, install) = set_up(pkg_config=NO_GSL)
    assert (result.returncode, update) == (0, "update")
    assert [word for word in install.split() if word[0] != "-"] == ["install", "libgsl-dev"]


def test_debians_llvm_is_installed_with_zstd(set_up):
    _, (_, install) = set_up(pkg_config='[ "$1" != libzstd ]', llvm_config=None)
    assert "libzstd-dev" in install.split()


def test_clang_comes_along_with_other_packages(set_up):
    _, (_, install) = set_up(pkg_config=NO_GSL, clang_22=None)
    assert install.split()[-2:] == ["libgsl-dev", "clang-22"]


def test_clang_alone_starts_no_install(set_up):
    result, calls = set_up(clang_22=None)
    assert (result.returncode, calls) == (0, [])


def test_qemu_comes_along_with_other_packages(set_up):
    _, (_, install) = set_up(pkg_config=NO_GSL, qemu_aarch64=None)
    assert install.split()[-2:] == ["libgsl-dev", "qemu-user"]


def test_qemu_alone_starts_no_install(set_up):
    result, calls = set_up(qemu_aarch64=None)
    assert (result.returncode, calls) == (0, [])


def test_an_unknown_system_gets_a_list(set_up):
    result, _ = set_up(pkg_config=NO_GSL, cmake=None, apt_get=None)
    assert result.returncode == 1
    assert "  cmake\n  libgsl-dev\n" in result.stderr


def test_an_old_glib_is_named(set_up):
    result, calls = set_up(
        pkg_config='case $1 in --atleast-version=2.68) exit 1;; --modversion) echo 2.66.8;; esac')
    assert (result.returncode, calls) == (1, [])
    assert "needs GLib 2.68 or later, and this is 2.66.8" in result.stderr


def test_a_failed_install_stops_the_script(set_up):
    result, _ = set_up(pkg_config=NO_GSL, apt_get="exit 100")
    assert result.returncode == 1
    assert "Could not install" in result.stderr
