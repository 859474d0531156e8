"""The search against the grid of the same space."""

import h5py
import numpy as np
import pytest

# Kernels, axes, and the cost of a unit of each axis.
SPACES = {
    "gemm": ("gemm", {"register_file_size": "16..64", "rob_size": "32..64"}, [10, 1]),
    "gemm-buffer": ("gemm", {"register_file_size": "8..64", "rob_size": "8..64 step 4",
                             "buffer.JFPU01": "2..18 step 4"}, [3, 1, 2]),
    "files": ("dot hash", {"prf.JFpuPRF": "8..72 step 4", "prf.JIntegerPRF": "4..64 step 8",
                           "rob_size": "8..64 step 8", "dispatch_width": "1..3"}, [3, 1, 1, 20]),
    "buffers": ("stencil", {"buffer.JFPU01": "2..18", "buffer.JLSAGU": "1..12",
                            "rob_size": "8..64 step 4"}, [4, 4, 1]),
    "widths": ("daxpy crc", {"dispatch_width": "1..4", "retire_width": "1..4",
                             "rob_size": "4..64 step 4", "load_queue": "1..16 step 2"},
               [16, 8, 1, 2]),
    "latency": ("chase dot", {"extra_latency.load": "-3..3", "rob_size": "4..64 step 2",
                              "prf.JFpuPRF": "8..72 step 8"}, [-5, 1, 1]),
}


@pytest.fixture
def study(run, root, tmp_path):
    """Returns each point's axes, whether it is within 2%, and the suite's relative time."""
    def run_study(kernels, axes, prices, *arguments):
        files = ", ".join(f'"{root}/configs/kernels/btver2/{k}.s"' for k in kernels.split())
        (tmp_path / "s.ini").write_text(
            f"[machine]\ncpu = btver2\n[kernels]\nfiles = {files}\n[sweep]\n"
            + "".join(f"{name} = {values}\n" for name, values in axes.items())
            + "[design]\nmethod = search\n[output]\nstatistics = summary\n[goal]\ncost = "
            + " + ".join(f"({price}) * {name}" for name, price in zip(axes, prices)))
        run("s.ini", "-o", "out.h5", "--force", "-q", *arguments)
        with h5py.File(tmp_path / "out.h5") as file:
            ratios = file["cycles_per_iteration"][:].T / file["baseline_cycles_per_iteration"][:]
            points = np.column_stack([file[name][:] for name in axes])
        return points, ratios.max(axis=1) <= 1.02, np.exp(np.log(ratios).mean(axis=1))
    return run_study


@pytest.mark.slow
@pytest.mark.parametrize("name", SPACES)
def test_it_finds_the_cheapest_with_a_twentieth_of_the_points(study, name):
    prices = SPACES[name][2]
    grid, within, _ = study(*SPACES[name], "--set", "design.method=grid")
    for seed in (1, 2):
        tried, good, _ = study(*SPACES[name], "--set", f"design.seed={seed}")
        assert len(np.unique(tried, axis=0)) == len(tried) <= len(grid) / 20
        best = min(grid[within] @ prices)
        print(f"{name}: {len(tried)} of {len(grid)} points, cost {min(tried[good] @ prices)}, "
              f"least {best}")
        assert best <= min(tried[good] @ prices) <= best + abs(best) / 100


def test_it_looks_below_sizes_that_fail(study):
    axis = ("gemm", {"register_file_size": "1..128"}, [1])
    sizes, within, _ = study(*axis)
    assert len(sizes) == 128
    smallest = sizes[within].min()
    assert not within[sizes[:, 0] > smallest].all()
    sizes, within, _ = study(*axis, "--set", "design.samples=40")
    assert len(sizes) <= 40 and sizes[within].min() == smallest


@pytest.mark.slow
def test_it_follows_the_front(study):
    space = SPACES["buffers"]
    grid, _, times = study(*space, "--set", "design.method=grid")
    tried, _, found = study(*space)
    costs = grid @ space[2]
    gaps = [found[tried @ space[2] <= limit].min() / times[costs <= limit].min()
            for limit in np.linspace(costs.min(), costs.max(), 20)]
    print(f"front: {np.mean(gaps) - 1:.2%} slower on average, {max(gaps) - 1:.2%} at most")
    assert np.mean(gaps) < 1.03


def test_threads_do_not_change_its_path_and_where_holds(study):
    rule = ("--set", "design.where=rob_size >= 2 * register_file_size")
    one, _, _ = study(*SPACES["gemm-buffer"], *rule, "-j", "1")
    two, _, _ = study(*SPACES["gemm-buffer"], *rule, "-j", "2")
    assert np.array_equal(one, two)
    assert len(one) > 20 and (one[:, 1] >= 2 * one[:, 0]).all()


def test_a_space_of_a_trillion_points(study):
    names = ["prf.JFpuPRF", "prf.JIntegerPRF", "rob_size", "buffer.JFPU01", "buffer.JALU01",
             "buffer.JLSAGU"]
    tried, good, _ = study("dot", dict.fromkeys(names, "1..100"), [1] * 6,
                           "--set", "design.samples=600")
    best = tried[good][tried[good].sum(axis=1).argmin()]
    assert len(tried) == 600
    around = {name: f"{max(1, value - 1):.0f}..{value + 1:.0f}" for name, value in zip(names, best)}
    grid, within, _ = study("dot", around, [1] * 6, "--set", "design.method=grid")
    assert grid[within].sum(axis=1).min() == best.sum()
