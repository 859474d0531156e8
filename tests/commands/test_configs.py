"""The shipped studies run, and their kernels come from the shipped C."""

import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.ini")), ids=lambda path: path.stem)
def test_a_shipped_study_runs_cleanly_and_shows_an_effect(run, tmp_path, config):
    fewer_windows = ["--set=kernels.windows=20"] * ("\nrecord." in config.read_text())
    assert "warning" not in run(config, *fewer_windows).stderr
    with h5py.File(min(tmp_path.glob(f"results/{config.stem}*.h5"))) as results:
        cycles = results["cycles_per_iteration"][:]
        assert (results["status"][:] <= 1).all()
        assert (cycles.max(axis=1) > 1.1 * cycles.min(axis=1)).any()
        assert config.stem != "btver2-prf" or cycles.size >= 2000


@pytest.mark.parametrize("name, simulations", [("grid", "1013760"), ("random", "33000")])
def test_a_benchmark_config_has_its_size(run, name, simulations):
    result = run(ROOT / f"tests/bench/{name}.ini", "--dry-run")
    assert simulations in result.stdout.replace(",", "")


@pytest.mark.system
def test_the_kernels_can_be_made_again(run, tmp_path):
    if not shutil.which("clang-22"):
        pytest.skip("needs clang-22")
    subprocess.run([ROOT / "configs/kernels/regenerate", tmp_path], check=True)
    shipped = ROOT / "configs/kernels"
    made = sorted(path.relative_to(tmp_path) for path in tmp_path.glob("*/*.s"))
    assert made == sorted(path.relative_to(shipped) for path in shipped.glob("*/*.s"))
    # Patch releases of clang may differ in their code, so the text is not compared.
    for folder in tmp_path.iterdir():
        assert "gemm" in run("kernels", "--cpu", folder.name, *folder.iterdir()).stdout
