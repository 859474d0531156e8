"""How `record` finds and runs a program, and what it does when either of them fails."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from recording_file import Recording

pytestmark = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")


@pytest.fixture(scope="module")
def guest(root, tmp_path_factory):
    path = tmp_path_factory.mktemp("guest") / "guest"
    subprocess.run(["cc", "-pthread", root / "tests/commands/inputs/guest.c", "-o", path],
                   check=True)
    return path


@pytest.fixture(scope="module")
def plain(run_in, guest):
    """The recording of a run in which nothing happens."""
    run_in(guest.parent, "record", "-o", "a.trace", guest)
    return Recording(guest.parent / "a.trace")


@pytest.fixture
def record(run):
    return lambda *words, **options: run("record", "-o", "a.trace", *words, **options)


@pytest.fixture
def recorded(tmp_path):
    return lambda: Recording(tmp_path / "a.trace")


@pytest.fixture
def calls_of_work(recorded, plain):
    return lambda: recorded().by_function()["work"] / (plain.by_function()["work"] / 2)


@pytest.fixture
def earlier_is_kept(plain, tmp_path):
    (tmp_path / "a.trace").write_bytes(plain.data)
    yield
    assert [path.read_bytes() for path in tmp_path.glob("a.trace*")] == [plain.data]


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def test_input_output_and_status_pass_through(record, recorded):
    script = 'read line; echo "$0 $line $1 $WORD"; echo oh >&2; exit 42'
    result = record("-q", "--", "sh", "-c", script, "-o", "--", input="in\n", env={"WORD": "é"},
                    status=42)
    assert (result.stdout, result.stderr) == ("-o in -- é\n", "oh\n")
    assert recorded().command == f"sh -c '{script}' -o --"


def test_options_after_the_programs_name_are_its_own(record):
    assert record("echo", "-q", "-o", "b", "--", "--help").stdout == "-q -o b -- --help\n"
    assert record("--limit=9", "-qo", "b", "--skip", "1", "echo", "-n", "x").stdout == "x"


def test_the_same_run_gives_the_same_file(record, recorded, guest, plain):
    record(guest)
    first = recorded().data
    record(guest)
    assert recorded().data == first
    names = {(symbol.name, symbol.module) for symbol in plain.symbols}
    assert {("main", "guest"), ("puts@plt", "guest"), ("puts", "libc.so.6")} <= names


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["-static"], ["-no-pie"], ["-s"]])
def test_any_way_of_linking_is_divided_into_functions(record, recorded, root, plain, tmp_path,
                                                      flags):
    subprocess.run(["cc", "-pthread", *flags, root / "tests/commands/inputs/guest.c"],
                   cwd=tmp_path, check=True)
    record("./a.out")
    expected = plain.by_function()["work"]
    (name,) = [name for name, count in recorded().by_function().items() if count == expected]
    assert name.startswith("a.out+0x" if "-s" in flags else "work")


@pytest.mark.parametrize("line", ["/bin/sh", " /bin/sh -e", "/usr/bin/env sh",
                                  "/usr/bin/env -S sh -e -u"])
def test_a_script_in_path_is_recorded_as_its_interpreter(record, recorded, tmp_path, line):
    write_script(tmp_path / "greet", f'#!{line}\necho "$0" "$1"\n')
    result = record("greet", "a b", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert result.stdout == f"{tmp_path}/greet a b\n" and recorded().notes == []


@pytest.mark.parametrize("deed, status, calls, note", [
    (["thread"], 0, 2, "only the first thread is recorded"),
    (["fork"], 0, 2, "started 1 other process by fork"),
    (["alarms"], 0, 2, None),
    (["exec", "/bin/false"], 1, 1, "replaced itself with /bin/false by exec"),
    (["exec", "/absent"], 0, 2, None),
    (["abort"], 128 + signal.SIGABRT, 1, "signal 6 (Aborted)"),
    (["kill"], 128 + signal.SIGKILL, 1, "signal 9 (Killed)"),
    (["close"], 0, 2, None),
])
def test_what_a_program_does_leaves_a_recording(record, recorded, calls_of_work, guest, deed,
                                                status, calls, note):
    result = record(guest, *deed, status=status)
    messages = result.stderr
    assert calls_of_work() == calls and set(result.stdout.split()) <= {"done"}
    assert [note in text and text in messages for text in recorded().notes] == [True] * bool(note)


def test_the_program_has_its_callers_descriptors_and_no_others(record, guest):
    with open(guest) as extra:
        result = record(guest, "files", pass_fds=[extra.fileno()])
        assert result.stdout == f"0 1 2 {extra.fileno()} done\n"


@pytest.mark.parametrize("deed, calls", [("recurse", 3), ("jump", 0)])
def test_a_function_is_recorded_with_its_callees(record, recorded, calls_of_work, guest, deed,
                                                 calls):
    record("--function", "descend", guest, deed)
    assert calls_of_work() == calls
    assert not {"main", "puts"} & recorded().by_function().keys()


def test_a_function_that_the_library_picks_is_found_by_its_stub(record, recorded, guest):
    record("--function", "strcmp", guest)
    assert "strcmp@plt" in recorded().by_function() and "main" not in recorded().by_function()


def test_a_function_of_cxx_ends_with_an_exception(record, recorded, tmp_path):
    source = ("namespace deep { void fail(int n) { throw n; } } void after() {}\n"
              "int main() { try { deep::fail(1); } catch (int) { after(); } }")
    subprocess.run(["c++", "-xc++", "-"], input=source, text=True, cwd=tmp_path, check=True)
    record("--function", "deep::fail", "./a.out")
    names = recorded().by_function().keys()
    assert {"_ZN4deep4failEi", "__cxa_throw"} <= names and "_Z5afterv" not in names


def test_the_program_finishes_after_the_limit(record, recorded, guest):
    for limit, count in [("1e3", 1000), ("1.5M", 1_500_000)]:
        assert record("--limit", limit, guest, "scatter").stdout == "done\n"
        assert recorded().instructions == count


@pytest.fixture
def waiting(program, guest, tmp_path):
    """Starts a recording of a program that then waits for its input."""
    def start(*arguments, prefix=()):
        process = subprocess.Popen(
            [*prefix, program, "record", "-o", "a.trace", guest, "wait", *arguments], cwd=tmp_path,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert process.stdout.readline() == b"waiting\n"
        return process
    return start


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_the_program_and_completes_the_file(waiting, recorded, calls_of_work, send,
                                                          number):
    with waiting() as process:
        send(process.pid, number)
        assert process.wait(60) == 128 + number
    assert calls_of_work() == 1 and f"signal {number:d}" in recorded().notes[0]


def test_the_program_may_handle_a_signal(waiting, recorded):
    with waiting("handling") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == signal.SIGINT
    assert "handle" in recorded().by_function() and recorded().notes == []


def test_nohup_protects_the_program(waiting):
    with waiting(prefix=["nohup"]) as process:
        os.killpg(process.pid, signal.SIGHUP)
        assert process.communicate(b"\n", 60)[0] == b"done\n" and process.returncode == 0


def test_the_program_does_not_outlive_a_killed_recorder(waiting, tmp_path):
    with waiting() as process:
        process.kill()
        assert process.stdout.read() == b""
    assert not (tmp_path / "a.trace").exists()


@pytest.mark.parametrize("deed, room", [("scatter", 100_000), ("nothing", 1000)])
def test_a_full_disk_loses_neither_file_nor_output(record, guest, earlier_is_kept, deed, room):
    result = record(guest, deed, status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "a.trace: cannot write the recording: File too large" in result.stderr
    assert result.stdout == "done\n"


def test_a_missing_qemu_is_named(record, guest, earlier_is_kept):
    assert "needs QEMU" in record(guest, env={"PATH": "/absent"}, status=1).stderr


def test_a_qemu_without_plugins_is_named(record, guest, earlier_is_kept, tmp_path):
    write_script(tmp_path / "static", "#!/bin/sh\necho \"qemu: unknown option 'plugin'\"; exit 1")
    assert "without plugin support" in record("--qemu", "./static", guest, status=1).stderr


@pytest.mark.parametrize("words, message", [
    ("absent", "absent: not found in PATH"),
    ("text", "write ./text"),
    ("./", "Is a directory"),
    ("./data", "not executable"),
    ("./text", "nor a script that begins with #!"),
    ("./orphan", "its #! line names /absent: No such file"),
    ("./circle", "too many scripts"),
    ("", "then a program"),
    ("--limt 5 true", "Unknown option --limt"),
    ("--limit", "Missing argument"),
    ("--limit 0 true", "--limit takes a number"),
    ("--skip 1.5 true", "--skip takes a number"),
    ("--skip 1G true", "passes all of the"),
    ("--function exitt true", "no function 'exitt' ran; did you mean 'exit'?"),
    ("--sysroot absent true", "no such folder"),
    ("-o data true", "data: exists and is not a recording"),
    ("-o . true", "not a regular file"),
])
def test_a_wrong_call_is_explained(record, earlier_is_kept, tmp_path, words, message):
    (tmp_path / "data").write_text("precious")
    write_script(tmp_path / "text", "echo\n")
    write_script(tmp_path / "orphan", "#!/absent\n")
    write_script(tmp_path / "circle", "#!./circle\n")
    assert message in record(*words.split(), status=2).stderr
    assert (tmp_path / "data").read_text() == "precious"


def test_an_unwritable_output_stops_before_the_program_runs(run, guest):
    result = run("record", "-o", "absent/a.trace", guest, status=1)
    assert "absent/a.trace: cannot write" in result.stderr and result.stdout == ""
