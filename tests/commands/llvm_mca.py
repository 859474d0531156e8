"""The installed llvm-mca 22, as the reference for `mca` and `explain`."""

import difflib
import json
import shutil
import subprocess

import pytest

ADDED_VIEWS = ("SchedulerStatistics", "RetireControlUnitStatistics", "RegisterFileStatistics")


def llvm_mca(*arguments, input=""):
    program = shutil.which("llvm-mca-22")
    if not program:
        pytest.skip("needs llvm-mca-22")
    return subprocess.run([program, *map(str, arguments)], input=input.encode(), check=True,
                          capture_output=True, timeout=120).stdout.decode()


def without_additions(text):
    """Our JSON, less what llvm-mca leaves out."""
    document = json.loads(text)
    for region in document["CodeRegions"]:
        for view in ADDED_VIEWS:
            region.pop(view, None)
        region.get("TimelineView", {}).pop("Truncated", None)
    return document


def assert_same_report(ours, theirs):
    if theirs.startswith("{") and ours != theirs:
        assert any(key in ours for key in (*ADDED_VIEWS, "Truncated")), "JSON is laid out otherwise"
        ours = json.dumps(without_additions(ours), indent=1)
        theirs = json.dumps(json.loads(theirs), indent=1)
    if ours != theirs:
        lines = difflib.unified_diff(theirs.split("\n"), ours.split("\n"), "llvm-mca", "ours", n=1)
        raise AssertionError("\n".join(list(lines)[:40]))
