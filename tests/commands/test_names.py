"""Readable names, and picking kernels by function, address, line and short name."""

import shutil
import subprocess

import pytest

GCC = "x86_64-linux-gnu-gcc"
HASH = "17h0123456789abcdefE"


def functions(*symbols):
    return "".join(f'.globl "{name}"\n"{name}":\n1: dec %rcx\njne 1b\nret\n' for name in symbols)


@pytest.fixture
def names(run):
    def list_names(*arguments):
        lines = run("kernels", "--cpu", "skylake", *arguments).stdout.splitlines()[1:]
        return [line.split("  ")[0] for line in lines]
    return list_names


@pytest.fixture
def build(tmp_path):
    def run_tool(command):
        if not shutil.which(command.split()[0]):
            pytest.skip(f"needs {command.split()[0]}")
        return subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True).stdout
    return run_tool


@pytest.mark.parametrize("symbol, readable, words", [
    ("_ZN2ns3dotIfEET_PKS1_i", "ns::dot<float>", ["dot", "ns::dot", "dot<float>:1"]),
    ("__ZN12_GLOBAL__N_13hidEPii", "hid", []),
    ("_ZNK1VclEi.isra.0", "V::operator().isra.0", ["V::operator()"]),
    ("_Z5triadPd._omp_fn.0", "triad._omp_fn.0", ["triad"]),
    ("?sum@V@@QEAAHH@Z", "V::sum", ["sum"]),
    (f"_ZN4demo6smooth{HASH}.llvm.123", "demo::smooth", ["smooth"]),
    (f"_ZN37_$LT$demo..P$u20$as$u20$demo..Sum$GT$3sum{HASH}", "<demo::P as demo::Sum>::sum",
     ["sum", "P::sum"]),
    (f"_ZN4demo3run28_$u7b$$u7b$closure$u7d$$u7d${HASH}", "demo::run::{{closure}}", ["run"]),
    ("_RINvCs1234_4demo6smoothfEB2_", "demo::smooth::<f32>", ["smooth", "demo::smooth"]),
    ("__heat_MOD_relax", "heat::relax", ["relax", "Heat::RELAX"]),
    ("heat_mp_relax_", "heat::relax", ["relax"]),
    ("_QMheatFstepPrelax", "heat::step::relax", ["relax"]),
    ("_QPrelax", "relax", ["Relax"]),
    ("relax_", "relax_", ["relax"]),
    ("julia_settle_133", "settle", []),
    ("_Zebra", "_Zebra", [])])
def test_a_function_goes_by_its_name_in_the_source(names, tmp_path, symbol, readable, words):
    (tmp_path / "k.s").write_text(functions(symbol, "other"))
    for word in [readable, f"k:{readable}:1", symbol, f"k:{symbol}:1", *words]:
        assert names("k.s", "--select", word) == [f"k:{readable}:1"], word


def test_functions_of_one_name_are_told_apart(names, tmp_path):
    (tmp_path / "k.s").write_text(functions("_Z3dotPf", "_Z3dotPd", "_ZN1AC1Ev", "_ZN1AC2Ev"))
    assert names("k.s") == ["k:dot(float*):1", "k:dot(double*):1", "k:_ZN1AC1Ev:1", "k:_ZN1AC2Ev:1"]
    assert names("k.s", "--select", "dot(double*)") == ["k:dot(double*):1"]
    (tmp_path / "k.s").write_text(functions("relax", "relax_"))
    assert names("k.s", "--select", "relax") == ["k:relax:1"]
    (tmp_path / "k.s").write_text('.file "heat.f90"\n' + functions("relax_"))
    assert names("k.s") == ["k:relax:1"]


PARALLEL = """void triad(double *a, double *b, long n)
{
#pragma omp parallel for
    for (long i = 0; i < n; i++)
        a[i] /= b[i];
}
void other(long *p) { while (*p) p++; *p = 1; }
"""


@pytest.mark.parametrize("compiler", [GCC, "clang-22 --target=x86_64-linux-gnu"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_an_openmp_loop_goes_by_its_function(run, build, tmp_path, compiler, language):
    (tmp_path / "k.c").write_text(PARALLEL)
    assembly = build(f"{compiler} -x {language} -O1 -fopenmp -S k.c -o -").decode()
    unnamed = assembly.replace("triad.omp_outlined", ".omp_outlined.")  # as before clang 17
    for text in {assembly, unnamed if language == "c" else assembly}:
        (tmp_path / "k.s").write_text(text)
        result = run("kernels", "-i", "--cpu", "skylake", "--select", "triad", "k.s")
        assert result.stdout.count("\nk:") == 1 and "divsd" in result.stdout and not result.stderr
    assert "call" in run("kernels", "-i", "--cpu", "skylake", "--select", "k:triad", "k.s").stdout


def test_rank_keeps_an_outlined_loop_in_the_row_of_its_function(run, build, tmp_path):
    build(f"{GCC} --version")
    (tmp_path / "k.c").write_text(PARALLEL)
    table = run("rank", "--cpu", "skylake", "--select", "triad", "--variant", f"one={GCC}",
                "--variant", f"many={GCC} -fopenmp", "k.c").stdout
    assert "k:triad._omp_fn.0:1@many" in table and "no loop" not in table


NEST = """void init(volatile long *p, long n)
{
    for (long i = 0; i < n; i++)
        p[i] = i;
}
void rows(volatile double *a, double *sums, long n)
{
    for (long i = 0; i < n; i++) {
        double sum = 0;
        for (long j = 0; j < n; j++)
            sum += a[i * n + j];
        sums[i] = 1 / sum;
    }
}
"""


@pytest.mark.parametrize("form", ["source", "-S", "-c -ffunction-sections", "-shared", "listing"])
def test_a_line_picks_the_smallest_loop_that_holds_it(run, names, build, tmp_path, form):
    (tmp_path / "k.c").write_text(NEST)
    build(f"{GCC} -O1 -g {form if form.startswith('-') else '-c'} k.c -o k.out")
    if form == "listing":
        (tmp_path / "k.out").write_bytes(build("x86_64-linux-gnu-objdump -dl k.out"))
    file = ["k.c", "--compiler", GCC, "--cflags=-O1"] if form == "source" else ["k.out"]
    for line, kernel in [(4, "init:1"), (10, "rows:1"), (11, "rows:1"), (12, "rows:outer1")]:
        assert names(*file, "--select", f"k.c:{line}") == [f"k:{kernel}"]
    for word in ("k.c:99", "other.c:4"):
        refusal = run("kernels", "--cpu", "skylake", *file, "--select", word, status=2)
        assert f"no kernel has an instruction from {word}" in refusal.stderr


def test_an_address_picks_the_smallest_loop_that_holds_it(names, build, tmp_path):
    (tmp_path / "k.c").write_text(NEST)
    build(f"{GCC} -O1 -shared k.c -o k.so")
    listing = build("x86_64-linux-gnu-objdump -d --no-show-raw-insn k.so").decode()
    (tmp_path / "k.txt").write_text(listing)
    for mnemonic, kernel in [("addsd", "k:rows:1"), ("divsd", "k:rows:outer1")]:
        [address] = [row.split(":")[0].strip() for row in listing.splitlines() if mnemonic in row]
        for file in ("k.so", "k.txt"):
            assert names(file, "--select", f"0x{address}") == [kernel]


DEEP = (".globl f\nf:\n.La: neg %r8\n.Lb: not %r8\n.Lc: cmp %r9, %r8\nje .Lout\ninc %r9\njmp .Lc\n"
        ".Lout: js .Lb\njl .La\nret\n")


def test_an_outer_loop_is_a_kernel_when_asked_for(run, names, tmp_path):
    (tmp_path / "k.s").write_text(DEEP)
    for word in ("*", "f", "f:*", "k"):
        assert names("k.s", "--select", word) == ["k:f:1"]
    assert names("k.s", "--select", "*:outer*") == ["k:f:outer1", "k:f:outer2"]
    for word in ("f:outer2", "k:f:outer2", ".Lb", "k.s:4"):
        assert names("k.s", "--select", word) == ["k:f:outer2"]
    result = run("kernels", "-i", "--cpu", "skylake", "--select", "f:outer1", "k.s")
    assert [line.split()[0] for line in result.stdout.splitlines()[2:]] == [
        "negq", "notq", "cmpq", "je", "incq", "jmp", "js", "jl"]
    assert "each loop inside it makes one trip" in result.stderr


def test_exclude_takes_the_words_of_select(run, names, tmp_path):
    (tmp_path / "k.s").write_text(functions("init_a", "_Z6init_bv", "dot", "sum"))
    assert names("k.s", "--exclude", "*:init*") == ["k:dot:1", "k:sum:1"]
    assert names("k.s", "--select", "init*", "--exclude", "init_a,sum") == ["k:init_b:1"]
    assert names("k.s", "--exclude", "k.s:3", "--exclude", "d?t") == ["k:init_b:1", "k:sum:1"]
    for word, message in [("dto", "exclude: 'dto' matches no"), ("*", "every kernel is excluded")]:
        assert message in run("kernels", "--cpu", "skylake", "--exclude", word, "k.s",
                              status=2).stderr


def test_commands_take_any_name_that_is_unambiguous(run, tmp_path):
    h5py = pytest.importorskip("h5py")
    (tmp_path / "k.s").write_text(functions("_ZN2ns3dotIfEEvv", "_ZN2ns3sumEv", "sum2", "init"))
    (tmp_path / "k.ini").write_text(
        "[machine]\ncpu = skylake\n[kernels]\nfiles = k.s\nexclude = init\n"
        "weights = k:_ZN2ns3dotIfEEvv:1 2, sum 3\n[sweep]\nrob_size = 8, 16\n"
        "[output]\nfile = k.h5\n")
    run("k.ini")
    shutil.copy(tmp_path / "k.h5", tmp_path / "old.h5")
    with h5py.File(tmp_path / "old.h5", "r+") as file:
        assert list(file["weight"]) == [2, 3, 1]
        file["kernel"][...] = file.attrs["kernel_symbols"]
        del file.attrs["kernel_symbols"]
    assert "Of 3 kernels" in run("compare", "old.h5", "k.h5").stdout

    for word, kernel in [("dot", "ns::dot<float>"), ("ns::dot:1", "ns::dot<float>"),
                         ("k:_ZN2ns3sumEv:1", "ns::sum"), ("sum", "ns::sum"), ("SUM2", "sum2")]:
        assert f"k:{kernel}:1" in run("explain", "k.h5", "--kernel", word).stderr
        rows = run("export", "k.h5", "--kernel", word).stdout.splitlines()[1:]
        assert rows and all(f"k:{kernel}:1" in row for row in rows)
    message = run("explain", "k.h5", "--kernel", "ns", status=2).stderr
    assert "ambiguous" in message and "k:ns::dot<float>:1, k:ns::sum:1" in message
    assert "no kernel is named 'su'" in run("explain", "k.h5", "--kernel", "su", status=2).stderr
