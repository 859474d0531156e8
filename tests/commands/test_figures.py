"""`plot` and `report`."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.slow

ODD_NAME = "<img src=x onerror=alert(1)> $\\frac{$ & 点"
KERNELS = f"""# LLVM-MCA-BEGIN {ODD_NAME}
vmulps %xmm0, %xmm1, %xmm2
vaddps %xmm2, %xmm2, %xmm3
# LLVM-MCA-END
# LLVM-MCA-BEGIN sum
addq (%rdi), %rax
# LLVM-MCA-END
"""
CONFIG = """; </pre><script>document.title = "taken"</script>
[machine]
cpu = btver2
[kernels]
files = k.s
[sweep]
prf.JFpuPRF = 2..16 x2, unlimited
dispatch_width = 1, 2
"""


@pytest.fixture(scope="module")
def folder(run_in, tmp_path_factory):
    made = tmp_path_factory.mktemp("figures")
    (made / "k.s").write_text(KERNELS)
    (made / "study.ini").write_text(CONFIG)
    run_in(made, "study.ini", "-o", "my study.h5")
    return made


def texts_of(svg):
    """Matplotlib draws text as outlines, and keeps the words in comments."""
    ElementTree.parse(svg)
    return " ".join(re.findall(r"<!-- (.*?) -->", svg.read_text()))


def test_every_figure_is_drawn_and_says_what_is_held(run_in, folder):
    result = run_in(folder, "plot", "my study.h5", "--format", "svg",
                    env={"DISPLAY": "", "MPLBACKEND": "missing"})
    assert result.stderr == ""
    texts = {path.stem: texts_of(path) for path in (folder / "my study-plots").iterdir()}
    assert set(texts) == {
        "curve-prf.JFpuPRF", "curve-dispatch_width", "stalls-prf.JFpuPRF", "stalls-dispatch_width",
        "map-prf.JFpuPRF-dispatch_width", "occupancy-prf.JFpuPRF", "occupancy", "sensitivity",
        "sensitivity-by-kernel", "pareto", "kernels"}
    knee = json.loads(run_in(folder, "show", "--json", "my study.h5").stdout)["knees"][0]
    for words in (f"from 72 to {knee['smallest_safe']}", "dispatch_width = 2", "(registers)",
                  "2% loss", "$\\frac{$"):
        assert words in texts["curve-prf.JFpuPRF"]
    assert "overlap" in texts["stalls-prf.JFpuPRF"]
    assert all(re.search("[Hh]eld|varies", text) for text in texts.values())


def test_three_formats_by_default_even_without_a_sweep(run, folder, tmp_path):
    (tmp_path / "bare.ini").write_text(f"[machine]\ncpu = btver2\n[kernels]\nfiles = {folder}/k.s\n"
                                       "[output]\nstatistics = summary\n")
    run("bare.ini", "-o", "bare.h5")
    (tmp_path / "argparse.py").write_text("raise SystemExit('the working directory was searched')")
    assert "statistics = summary" in run("plot", "bare.h5", "-o", "a/b").stderr
    assert {path.name: path.read_bytes()[:4] for path in (tmp_path / "a/b").iterdir()} == {
        "kernels.png": b"\x89PNG", "kernels.svg": b"<?xm", "kernels.pdf": b"%PDF"}


def test_a_study_in_which_nothing_ran_is_still_drawn(run, tmp_path):
    (tmp_path / "k.s").write_text("rdmsr\n")
    (tmp_path / "stuck.ini").write_text(
        "[machine]\ncpu = alderlake\n[kernels]\nfiles = k.s\n[sweep]\nrob_size = 64, 128\n")
    assert "2 simulations got stuck" in run("stuck.ini", "-o", "stuck.h5", status=3).stdout
    assert run("plot", "stuck.h5", "--format", "svg").stderr == ""
    assert "did not run" in texts_of(tmp_path / "stuck-plots/curve-rob_size.svg")


def test_wrong_calls_are_refused_and_lose_nothing(run_in, folder):
    before = (folder / "my study.h5").read_bytes()
    assert "gif" in run_in(folder, "plot", "my study.h5", "--format", "gif", status=2).stderr
    assert "nope" in run_in(folder, "plot", "my study.h5", "--kernel", "nope", status=2).stderr
    assert "h5py" in run_in(folder, "plot", "my study.h5", env={"PATH": "/none"}, status=1).stderr
    run_in(folder, "report", "my study.h5", "-o", "./my study.h5", status=2)
    assert (folder / "my study.h5").read_bytes() == before


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(run_in, folder):
    run_in(folder, "report", "my study.h5")
    return folder / "my study.html"


def check_page(page):
    assert [attributes["id"] for tag, attributes in page.tags if tag == "section"] == [
        "answers", "figures", "kernels", "warnings", "repeat"]
    for tag, attributes in page.tags:
        assert tag != "script" and "onerror" not in attributes
        assert attributes.get("src", attributes.get("href", "#")).startswith(("#", "data:"))
    for words in (ODD_NAME, CONFIG, "vmulps", "can shrink from 72", "LLVM 22",
                  "dispatch_width cannot shrink to the next swept value, 1,"):
        assert words in page.text
    assert "mc:" not in page.text


def test_the_page_is_self_contained_and_keeps_text_as_text(report):
    check_page(Page(report.read_text()))


def test_the_pages_config_repeats_the_study(run_in, folder, report):
    resolved = re.search("The resolved config</summary><pre>(.*?)</pre>", report.read_text(), re.S)
    (folder / "repeat.ini").write_text(Page(resolved[1]).text)
    run_in(folder, "repeat.ini", "-o", "repeat.h5")
    assert run_in(folder, "export", "repeat.h5").stdout == \
        run_in(folder, "export", "my study.h5").stdout


def test_the_page_in_a_browser(report, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs chromium")
    # The page forbids scripts, so a second one looks at it from outside.
    probe = tmp_path / "probe.html"
    probe.write_text(f"""<iframe src="{report.as_uri()}" width="1000" onload="
        const page = this.contentDocument, root = page.documentElement;
        document.body.textContent = JSON.stringify({{title: page.title, html: root.outerHTML,
            drawn: [...page.images].map(image => image.naturalWidth > 0),
            fits: root.scrollWidth <= root.clientWidth}})"></iframe>""")
    dumped = subprocess.run(
        [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         f"--user-data-dir={tmp_path / 'profile'}", "--allow-file-access-from-files",
         *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", probe.as_uri()],
        capture_output=True, encoding="utf-8", timeout=300, check=True)
    seen = json.loads(Page(dumped.stdout).text)
    assert (seen["title"], seen["fits"]) == ("my study: a sweep of btver2", True)
    assert seen["drawn"] == [True] * 11
    check_page(Page(seen["html"]))
