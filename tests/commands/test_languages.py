"""Fortran, Rust, LLVM IR and preprocessed assembly as sources."""

import platform
import shutil
import subprocess

import pytest


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture
def kernels(run, tmp_path):
    """Writes the files, and gives each kernel's mnemonics by its name."""
    def list_kernels(files, *arguments, cpu="skylake"):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        result = run("kernels", "-i", "--cpu", cpu, *files, *arguments)
        list_kernels.result = result
        found = {}
        for line in result.stdout.splitlines()[1:]:
            if line.startswith("    "):
                found[list(found)[-1]].append(line.split()[0])
            else:
                found[line.split("  ")[0]] = []
        return found
    return list_kernels


PRECISION = "module precision\n  integer, parameter :: wp = 8\nend module\n"
HEAT = """module heat
  use precision
contains
  subroutine relax(n, u)
    real(wp) :: u(n)
    do i = 2, n
      u(i) = u(i) / u(i - 1)
    end do
  end subroutine
end module
"""
FIXED_FORM = """      SUBROUTINE SCALE(N, A, X)
      REAL X(N)
C     A comment in the first column.
      DO 10 I = 1, N
   10 X(I) = A * X(I)
      END
"""


@needs("gfortran")
def test_fortran_modules_find_each_other_and_leave_no_files(kernels, tmp_path):
    found = kernels({"precision.f90": PRECISION, "heat.F90": HEAT})
    assert len(found) == 1 and "vdivsd" in next(iter(found.values()))
    assert "heat.F90:6-7" in kernels.result.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["heat.F90", "precision.f90"]


@needs("gfortran")
def test_a_missing_module_gets_advice(run, tmp_path):
    (tmp_path / "heat.f90").write_text(HEAT)
    assert "module's source before" in run("kernels", "--cpu", "skylake", "heat.f90",
                                           status=2).stderr


@needs("gfortran")
def test_fortran_takes_variants_beside_a_compiler_for_c(kernels):
    found = kernels({"s.f": FIXED_FORM}, "--compiler", "clang-22", "--variant", "O1=-O1",
                    "--variant", "O3=-O3")
    vector = {name.split("@")[1] for name, body in found.items() if "vmulps" in body}
    assert vector == {"O3"} and any(name.endswith("@O1") for name in found)


@needs("gfortran")
def test_a_cpu_newer_than_the_fortran_compiler(kernels, tmp_path):
    old = tmp_path / "old-fortran"
    old.write_text('#!/bin/sh\ncase "$*" in *znver5*) echo "bad value for -march=" >&2; exit 1;;'
                   ' esac\nexec gfortran "$@"\n')
    old.chmod(0o755)
    assert kernels({"s.f": FIXED_FORM}, "--compiler", old, cpu="znver5")
    assert "does not know znver5, so this is compiled for x86-64-v4" in \
        kernels.result.stderr


def test_without_a_compiler_the_usual_one_is_named(run, tmp_path):
    for name, compiler in [("k.f90", "gfortran"), ("k.rs", "rustc"), ("k.ll", "clang-22")]:
        (tmp_path / name).write_text("\n")
        refusal = run("kernels", "--cpu", "skylake", name, status=2, env={"PATH": str(tmp_path)})
        assert compiler in refusal.stderr and "install" in refusal.stderr


RUST = """pub fn mix(mut a: u32, mut b: u32) -> u32 {
    while a > b { a = a.rotate_left(3) ^ b; b += 1; }
    a
}
fn total(x: &[u32]) -> u32 { x.iter().map(|v| v ^ 3).sum() }
"""


@needs("rustc")
def test_rust_keeps_small_and_private_functions(kernels):
    found = kernels({"my-demo.v2.rs": RUST})
    assert any("mix" in name and "rorxl" in body for name, body in found.items())
    assert "my-demo.v2.rs:5\n" in kernels.result.stdout
    assert any("total" in name and "vpaddd" in body for name, body in found.items())


@needs("rustc")
def test_rust_takes_levels_as_c_does_and_hides_its_unused_library(kernels):
    source = {"k.rs": "pub fn sum(x: &[u32]) -> u64 { x.iter().map(|&v| v as u64).sum() }\n"}
    found = kernels(source, "--variant", "wide=-O3", "--variant", "small=-O1")
    assert {name.split("@")[1] for name, body in found.items() if "vpaddq" in body} == {"wide"}
    assert all(name.startswith("k:k::sum:") for name in found if name.endswith("@wide"))
    assert any("core::" in name for name in kernels(source, "--select", "*"))
    assert any("core::" in name for name in kernels(source, "--cflags=-O0"))


SCALE = {"k.c": "void scale(float *a, long n) { for (long i = 0; i < n; i++) a[i] *= 3; }\n"}


@needs("clang-22")
def test_link_time_optimisation_is_left_out(kernels):
    assert kernels(SCALE) == kernels(SCALE, "--cflags=-flto=thin")
    assert "-flto is left out" in kernels.result.stderr


@needs("x86_64-linux-gnu-gcc")
@needs("aarch64-linux-gnu-gcc")
@pytest.mark.parametrize("cpu, multiply", [("znver5", "vmulps"), ("cortex-a76", "fmul")])
def test_a_variant_of_gcc_serves_any_architecture_and_new_cpus(kernels, cpu, multiply):
    assert multiply in kernels(SCALE, "--variant", "g=gcc -O3", cpu=cpu)["k:scale:1@g"]


def test_variants_of_assembly_are_not_passed_over_in_silence(kernels):
    assert kernels({"k.s": "incq %rax\n"}, "--variant", "a=-O3") == {"k": ["incq"]}
    assert "the variants change nothing" in kernels.result.stderr


@needs("rustc")
def test_a_cpu_newer_than_rustc(kernels, tmp_path):
    old = tmp_path / "old-rustc"
    old.write_text('#!/bin/sh\ncase "$*" in *znver5*) echo "it is not a recognized processor" >&2;'
                   ' exit 1;; esac\nexec rustc "$@"\n')
    old.chmod(0o755)
    assert kernels({"k.rs": RUST}, "--compiler", old, cpu="znver5")
    assert "compiled for x86-64-v4" in kernels.result.stderr


IR = """define void @halve(ptr noalias %y, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %y, i64 %i
  %old = load float, ptr %at
  %new = fmul float %old, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"""


@needs("clang-22")
def test_ir_is_optimised_only_on_request(kernels):
    plain = kernels({"k.ll": IR})
    assert plain == {"k:halve:1": ["vmulss", "vmovss", "incq", "cmpq", "jne"]}
    assert kernels({"k.txt": "\ufeff" + IR.replace("\n", "\r\n")}) == plain
    assert "vmulps" in kernels({"k.ll": IR}, "--cflags", "-O3")["k:halve:1"]
    assert "fmul" in kernels({"k.ll": IR}, cpu="cortex-a55")["k:halve:1"]
    if shutil.which("llc-22"):
        assert kernels({"k.ll": IR}, "--compiler", "llc-22") == plain


@needs("clang-22")
def test_bitcode_and_a_cpu_of_its_own(kernels, run, tmp_path):
    pinned = IR.replace(") {", ') "target-cpu"="x86-64" "target-features"="+sse2" {')
    assert "mulss" in kernels({"k.ll": pinned})["k:halve:1"]
    assert "makes this code for x86-64" in kernels.result.stderr
    subprocess.run(["clang-22", "-w", "-c", "-emit-llvm", "k.ll", "-o", "k.o"], cwd=tmp_path,
                   check=True)
    assert "k:halve:1" in run("kernels", "--cpu", "skylake", "k.o").stdout
    assert "is LLVM bitcode" in run("mca", "-mcpu=skylake", "k.o", status=1).stderr


def test_directives_of_c_in_any_assembly_file(kernels):
    text = ("#define WIDE 1\n.globl f\nf:\n1:\n#  if WIDE\naddq $1, %rax\n#else\naddl $1, %eax\n"
            "#endif\njne 1b\nret\n")
    assert kernels({"k.s": text}) == {"k:f:1": ["addq", "jne"]}
    assert "preprocessed" in kernels.result.stderr and "k.s:6-10" in kernels.result.stdout


def test_comments_that_resemble_directives(kernels):
    assert kernels({"k.s": "# if it is odd\n# define nothing\ninc %r8\n"}) == {"k": ["incq"]}
    assert not kernels.result.stderr
    assert kernels({"k.s": '#include "missing.h"\ninc %r8\n'}) == {"k": ["incq"]}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a gcc for x86")
def test_a_compiler_for_another_architecture_is_named_as_the_cause(run, tmp_path):
    (tmp_path / "k.c").write_text("void f(int *a, int n) { while (n--) a[n]++; }\n")
    refusal = run("kernels", "--cpu=neoverse-v2", "--compiler=x86_64-linux-gnu-gcc", "k.c",
                  status=2).stderr
    assert "makes code only for x86" in refusal and "Install clang-22" in refusal
