"""mca-sweep export."""

import h5py
import pytest
from sweeps import rows_of, write_study


@pytest.fixture(scope="module")
def export(run_in, tmp_path_factory):
    """export(*arguments) runs on 9,000 points, which make two slabs."""
    folder = tmp_path_factory.mktemp("export")
    (folder / "=a,b.s").write_text("imulq %rax, %rbx\n")
    sweep = "rob_size = 1..100\nprf.JFpuPRF = 12..100, unlimited"
    run_in(folder, write_study(folder, sweep, kernels=['"=a,b.s"', "dot"],
                               more="[derive]\nload_queue = rob_size * 2"), "-q")

    def run_export(*arguments, **options):
        return run_in(folder, "export", "out.h5", *arguments, **options)
    run_export.path = folder / "out.h5"
    return run_export


def test_columns_come_in_order_and_hold_the_stored_values(export):
    rows = rows_of(export())
    assert list(rows[0])[:16] == [
        "kernel", "point", "rob_size", "prf.JFpuPRF", "load_queue", "status", "iterations",
        "cycles", "instructions", "uops", "ipc", "cycles_per_iteration", "rob_mean", "rob_peak",
        "stalls.register_file", "stalls.rob"]
    with h5py.File(export.path) as file:
        kernel = list(file["kernel"].asstr()).index("dot")
        assert {row["kernel"] for row in rows} == {"dot", "'=a,b"}
        rows = rows[9000 * kernel:][:9000]
        for column, values in [("point", range(9000)), ("prf.JFpuPRF", file["prf.JFpuPRF"][...]),
                               ("ipc", file["ipc"][kernel]),
                               ("stalls.rob", file["stalls"][kernel, :, 1]),
                               ("issue_histogram.2", file["issue_histogram"][kernel, :, 2]),
                               ("buffer_mean.JFPU01", file["buffer_mean"][kernel, :, 1])]:
            assert [float(row[column]) for row in rows] == list(values), column
    assert [rows[89][name] for name in ("rob_size", "prf.JFpuPRF")] == ["1", "inf"]


def test_rows_and_columns_can_be_chosen(export):
    rows = rows_of(export("--kernel", "d*", "--columns", "CYCLES, point,mappings_peak",
                          "--where", "load_queue == 200 && prf.JFpuPRF < 14 && stalls.rob >= 0"))
    assert [row["point"] for row in rows] == ["8910", "8911"]
    assert list(rows[0]) == ["cycles", "point", "mappings_peak.all", "mappings_peak.JFpuPRF",
                             "mappings_peak.JIntegerPRF"]
    assert export("--columns=cost", "--where=0").stdout == "cost\n"


def test_only_what_is_asked_for_is_read(export, run, tmp_path):
    content = bytearray(export.path.read_bytes())
    with h5py.File(export.path) as file:
        last = list(file["kernel"].asstr())[1]
        chunk = file["cycles"].id.get_chunk_info_by_coord((0, 0))
    content[chunk.byte_offset:chunk.byte_offset + chunk.size] = bytes(chunk.size)
    (tmp_path / "holed.h5").write_bytes(content)
    run("export", "holed.h5", "--columns", "ipc")
    run("export", "holed.h5", "--kernel", last, "--columns", "cycles")
    assert "'cycles' is missing or damaged" in run("export", "holed.h5", status=1).stderr


@pytest.mark.parametrize("arguments, advice", [
    (["--columns", "cylces"], "did you mean 'cycles'"),
    (["--columns", "pressure_cycles"], "statistics = full"),
    (["--columns", ","], "no column"),
    (["--kernel", "dott"], "did you mean 'dot'"),
    (["--where", "rob_sise > 1"], "rob_size"),
    (["--where", "kernel == 1"], "--kernel"),
])
def test_a_wrong_name_gets_advice_and_no_rows(export, arguments, advice):
    result = export(*arguments, status=2)
    assert advice in result.stderr and result.stdout == ""


def test_a_full_disk_is_an_error(export):
    with open("/dev/full", "w") as full:
        assert "cannot write" in export(stdout=full, status=1).stderr
