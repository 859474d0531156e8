"""Recordings of a real program, for the tests that sweep one."""

import os
import shutil

import pytest


def record_sort(run_in, folder, name, lines, *options):
    """Records sort on so many shuffled numbers, or skips the test where that cannot be done."""
    if os.uname().machine != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-x86_64, and programs for it")
    (folder / "lines").write_text("".join(f"{i * 7919 % 10007}\n" for i in range(lines)))
    run_in(folder, "record", "-o", name, *options, "--", "sort", "lines", env={"LC_ALL": "C"})
