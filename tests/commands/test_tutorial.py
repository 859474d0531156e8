"""Pages of the manual: their files are saved, their commands run, their output checked."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow,
              pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")]

BLOCK = re.compile(r"(?:as\s`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page, command_count", [("tutorial.md", 10), ("answers.md", 3),
                                                 ("work.md", 1)])
def test_a_page_runs_as_written(root, program, tmp_path, page, command_count):
    (tmp_path / "configs").symlink_to(root / "configs")
    environment = {**os.environ, "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    outputs = []
    for name, language, text in BLOCK.findall((root / "docs" / page).read_text()):
        if name:
            (tmp_path / name).write_text(text)
        for line in text.splitlines() if language == "sh" else []:
            words = [sys.executable if word == "python3" else word for word in shlex.split(line)]
            result = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True,
                                    encoding="utf-8", timeout=600)
            assert result.returncode == 0, result.stderr
            outputs.append(result.stdout)
        if language == "text":
            for excerpt in text.split("...\n"):
                assert excerpt in outputs[-1]
    assert len(outputs) == command_count
