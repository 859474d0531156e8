"""Installed trees and packages work away from the sources."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest

from cluster import require

pytestmark = pytest.mark.system


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_study_runs_and_plots(prefix, folder):
    folder.mkdir()
    (folder / "link").symlink_to(prefix / "bin/mca-sweep")
    # Two of the kernels are enough, and plotting all of them takes long.
    call("./link", prefix / "share/mca-sweep/configs/btver2-prf.ini",
         "--set", "kernels.files=" + str(prefix / "share/mca-sweep/configs/kernels/btver2/d*.s"),
         cwd=folder)
    call("./link", "plot", "results/btver2-prf.h5", "-o", "figures", cwd=folder)
    assert list((folder / "figures").glob("*.png"))
    assert call("./link", "record", "-o", "echo.trace", "--", "echo", "hi", cwd=folder) == "hi\n"
    # An installed machine file finds those that it builds on.
    overlay = f"--overlay={prefix}/share/mca-sweep/machines/skylake.ini"
    reports = [call("./link", "mca", "-mcpu=skylake", option, input="incq (%rdi)", cwd=folder)
               for option in (overlay, "--model=hardware")]
    assert reports[0] == reports[1]


def check_library_and_package(prefix, site, folder):
    """Users build the example in both ways, and import the package from where Python looks."""
    example = prefix / "share/doc/mca-sweep/examples/evaluate.c"
    flags = call("pkg-config", "--cflags", "--libs", "mca-sweep",
                 env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
    call("cc", example, *shlex.split(flags), "-o", folder / "a.out")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n"
        f'find_package(mca-sweep 0.1 REQUIRED)\nadd_executable(user "{example}")\n'
        "target_link_libraries(user mca-sweep::mca-sweep)\n")
    call("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", folder / "build")
    for program in ("a.out", "build/user"):
        assert "2.50 cycles per iteration" in call(folder / program, cwd="/")

    (package,) = prefix.glob(f"lib/{site}/mca_sweep")
    assert (package / "py.typed").exists()
    script = ("import mca_sweep\n"
              "study = mca_sweep.Study('btver2', assembly={'k': 'imull %eax, %eax'})\n"
              "print(study.evaluate()['instructions'])")
    env = {**os.environ, "PYTHONPATH": str(package.parent)}
    assert call(sys.executable, "-Bc", script, cwd=folder, env=env) == "[[100]]\n"

    # The library finds the command that records, and that finds the plugin.
    script = ("import mca_sweep\n"
              "command = ['--limit', '2K', 'echo', 'two words']\n"
              "print(mca_sweep.Study('native', record={'echo': command}).kernels)")
    assert call(sys.executable, "-Bc", script, cwd=folder, env=env) == "['echo']\n"
    receipt = folder / "results/study-recordings/echo.command"
    assert receipt.read_text() == "--limit 2K echo 'two words'\n"


def test_a_moved_install_outlives_its_clone(root, tmp_path):
    require("git")
    if not (root / ".git").exists():
        pytest.skip("needs a git clone")
    clone = tmp_path / "a clone"
    call("git", "clone", root.as_uri(), clone)
    unoptimised = ["-DCMAKE_BUILD_TYPE=None", "-DBUILD_TESTING=OFF", "-DMCA_SWEEP_PRECOMPILE=ON"]
    call("cmake", "-S", clone, "-B", clone / "build", *unoptimised)
    assert call(clone / "scripts/run", "--version").startswith("mca-sweep ")
    call("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    prefix = (tmp_path / "prefix").rename(tmp_path / "moved here")
    check_study_runs_and_plots(prefix, tmp_path / "elsewhere")
    check_library_and_package(prefix, "python3*/site-packages", tmp_path)


@pytest.fixture(scope="module")
def package(program, tmp_path_factory):
    require("dpkg-shlibdeps", "file")
    if "CONDA_PREFIX" in os.environ:
        pytest.skip("needs a build against Debian's libraries")
    folder = tmp_path_factory.mktemp("deb")
    call("cpack", "--config", program.parent / "CPackConfig.cmake", cwd=folder)
    (deb,) = folder.glob("mca-sweep_*.deb")
    call("dpkg-deb", "--extract", deb, folder)
    return deb


def test_the_package_runs_and_plots(package, tmp_path):
    check_study_runs_and_plots(package.parent / "usr", tmp_path / "elsewhere")


def test_the_package_has_the_library_where_debian_looks(package, tmp_path):
    prefix = shutil.copytree(package.parent / "usr", tmp_path / "a prefix", symlinks=True)
    check_library_and_package(prefix, "python3/dist-packages", tmp_path)


def test_the_package_names_its_dependencies(package):
    depends = call("dpkg-deb", "--field", package, "Depends")
    for name in ("libgsl", "libglib2.0", "libhdf5", "python3-h5py", "python3-matplotlib",
                 "python3-xarray"):
        assert name in depends
    assert "-dev" not in depends
    assert "qemu-user" in call("dpkg-deb", "--field", package, "Recommends")


def test_the_man_page_has_every_command(package, run):
    page = (package.parent / "usr/share/man/man1/mca-sweep.1").read_text()
    assert re.findall(r"^\.SS (\w+)", page, re.M) == re.findall(r"^  (\w+)", run("--help").stdout,
                                                                re.M)
    assert r"\-\-shards" in page


def test_the_source_archive_has_the_sources_alone(program, root, tmp_path):
    call("cpack", "--config", program.parent / "CPackSourceConfig.cmake", cwd=tmp_path)
    (path,) = tmp_path.glob("mca-sweep-*.tar.gz")
    with tarfile.open(path) as archive:
        modes = {member.name.partition("/")[2]: member.mode for member in archive}
    sources = {str(path.relative_to(root)) for path in root.glob("src/*/*.[ch]")}
    assert sources | {"LICENSE", "CMakeLists.txt", "configs/btver2-prf.ini"} <= modes.keys()
    assert modes["scripts/run"] & 0o100
    assert not [name for name in modes if name.startswith(("build", ".git/", "results/"))]


def test_another_llvm_is_named(root, tmp_path):
    folder = tmp_path / "usr/lib/cmake/llvm"
    folder.mkdir(parents=True)
    (folder / "LLVMConfig.cmake").touch()
    (folder / "LLVMConfigVersion.cmake").write_text("set(PACKAGE_VERSION 19.1.7)")
    result = subprocess.run(
        ["cmake", "-S", root, "-B", tmp_path / "build", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}",
         "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY"], capture_output=True, text=True)
    assert result.returncode != 0
    assert "LLVM 22" in result.stderr and f"found LLVM 19.1.7: {folder}" in result.stderr


def test_an_old_glib_is_refused(root, tmp_path):
    (tmp_path / "glib-2.0.pc").write_text("Name: GLib\nDescription: old\nVersion: 2.66.8\n")
    result = subprocess.run(["cmake", "-S", root, "-B", tmp_path / "build"], capture_output=True,
                            text=True, env={**os.environ, "PKG_CONFIG_PATH": str(tmp_path)})
    assert result.returncode != 0 and "glib-2.0>=2.68" in result.stdout + result.stderr


def test_every_file_is_held_to_the_oldest_glib(program):
    commands = json.loads((program.parent / "compile_commands.json").read_text())
    users = [entry["command"] for entry in commands if "glib-2.0" in entry["command"]]
    assert users and all("MAX_ALLOWED=GLIB_VERSION_2_68" in command for command in users)
