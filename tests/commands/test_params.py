"""The commands params and cpus."""

import re

import pytest


def rows(text):
    """The table's rows by their first word, each split in columns."""
    return {line.split()[0]: re.split(r"\s{2,}", line.strip())[1:] for line in text.splitlines()
            if line.strip()}


def test_stock_values_are_the_models(run):
    table = rows(run("params", "--cpu", "btver2").stdout)
    stock = {"dispatch_width": "2", "retire_width": "2", "rob_size": "64", "prf.JFpuPRF": "72",
             "prf.JIntegerPRF": "64", "register_file_size": "unlimited", "buffer.JFPU01": "18",
             "buffer.JALU0": "unlimited", "units.JALU0": "1", "noalias": "1", "call_latency": "100"}
    assert {name: table[name][0] for name in stock} == stock
    assert table["buffer.JFPU01"][1:] == ["0..65536, unlimited", "group of JFPU0, JFPU1"]
    assert "units.JFPU01" not in table


def test_kernels_add_their_instructions(run, tmp_path):
    (tmp_path / "k.s").write_text("imulq %rax, %rbx\nvaddps (%rdi), %xmm0, %xmm0\n"
                                  "vaddps %xmm1, %xmm0, %xmm0\n")
    table = rows(run("params", "--cpu", "btver2", "k.s").stdout)
    assert table["latency.opcode.IMUL64rr"][0] == "6"
    assert table["busy.opcode.IMUL64rr"][0] == "4"
    assert table["latency.load"][0] == "8"
    assert table["latency.mnemonic.vaddps"][0] == "-"
    assert table["extra_latency.resource.JFPA"][0] == "0"


def test_an_in_order_core_lists_only_what_can_act(run):
    names = run("params", "--cpu", "cortex-a55", "--names").stdout.split()
    assert "dispatch_width" in names and "units.CortexA55UnitALU" in names
    assert "rob_size" not in names
    text = run("params", "--cpu", "cortex-a55").stdout
    assert re.search("No effect on an in-order core: .*rob_size", text)


@pytest.mark.parametrize("arguments, words", [
    (["params"], "needs --cpu"),
    (["params", "--cpu", "skylak"], "skylake"),
    (["params", "--cpu", "btver2", "absent.s"], "absent.s"),
    (["cpus", "no-such-core"], "no CPU matches"),
])
def test_wrong_calls(run, arguments, words):
    result = run(*arguments, status=2)
    assert words in result.stderr and not result.stdout


def test_a_register_file_has_one_name_and_one_value(run):
    names = run("params", "--cpu", "znver3", "--names").stdout.split()
    assert [name for name in names if name.startswith("prf.")] == ["prf.Zn3FpPRF",
                                                                   "prf.Zn3IntegerPRF"]
    assert rows(run("params", "--cpu", "znver3").stdout)["prf.int"][0] == "="
    assert "prf.int" in run("params", "--cpu", "neoverse-v2", "--names").stdout.split()


def test_cpus_says_which_share_a_model(run):
    table = rows(run("cpus").stdout)
    assert table["btver2"][1:] == ["out-of-order", "2", "its own"]
    assert table["cortex-a55"][1] == "in-order"
    assert table["znver5"][-1] == "shares znver4"
    assert run("cpus", "--names", "BTVER2").stdout == "btver2\n"


def test_the_manual_has_the_current_table(run, root):
    page = (root / "docs/parameters.md").read_text()
    table = page.split("<!-- mca-sweep params --markdown -->\n")[1].split("<!-- end -->")[0]
    assert table == run("params", "--markdown").stdout, "paste in that command's output"
