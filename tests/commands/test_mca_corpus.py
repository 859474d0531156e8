"""`mca` against llvm-mca on the command lines of LLVM's own tests. Needs --corpus."""

import csv
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from llvm_mca import assert_same_report, llvm_mca


def check(run_in, folder, scratch, row):
    source = folder / row["file"]
    arguments = [word.replace("%s", str(source)) for word in shlex.split(row["args"])]
    # The report is compared as it is printed, and not in a scratch file.
    arguments = ["-" if "%t" in word else word for word in arguments]
    text = source.read_bytes()
    ours = run_in(scratch, "mca", *arguments, input=text, text=False, status=None)
    if row["llvm_mca_22_exit"] != "0":
        assert ours.returncode == 1 and ours.stderr and not ours.stdout, "should fail"
        return
    assert ours.returncode == 0, ours.stderr
    assert_same_report(ours.stdout.decode(), llvm_mca(*arguments, input=text.decode()))


@pytest.mark.slow
def test_every_command_line(run_in, corpus, tmp_path):
    folder = corpus / "llvm-mca"
    with open(folder / "runs.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    with ThreadPoolExecutor(4) as pool:
        checks = [pool.submit(check, run_in, folder, tmp_path, row) for row in rows]
    failures = [f"{row['file']} {row['args']}: {str(done.exception())[:300]}"
                for row, done in zip(rows, checks) if done.exception()]
    assert not failures, f"{len(failures)} of {len(rows)} differ:\n" + "\n".join(failures)
