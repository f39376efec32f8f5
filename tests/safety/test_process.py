"""The process lives and ends as it would without the profiler."""

import os
import shutil
import signal
import subprocess

import harness
import pytest
from harness import MIB
from safety.support import (
    at_exit,
    files,
    only,
    program,
    requested,
    total,
    without_sanitizers,
)

LOUD = {"CUMEMTRACE_QUIET": None}


@pytest.mark.parametrize("measure", ["auto", "every-call"])
def test_b7_wrong_calls_get_the_drivers_own_errors(same, measure):
    report = same([program("bad_arguments")], env={"CUMEMTRACE_MEASURE": measure}).report
    assert requested(report) == 4 * MIB
    assert at_exit(report)["unattributed_bytes"] == 0


@without_sanitizers
def test_b9_forks_under_threads(same):
    done = same([program("forks")])
    assert files(done.directory) == [f"cumemtrace.forks.{done.pid}.json", "pairs"]
    assert done.report["complete"]
    assert total(done.report, "device") == 1 + int((done.directory / "pairs").read_text())
    assert requested(done.report) == 4 * MIB


def test_b9_a_child_that_starts_cuda_gets_its_own_report(same):
    done = same([program("forked_worker")])
    sizes = {report["process"]["pid"] == done.pid: requested(report) for report in done.reports}
    assert sizes == {True: 4 * MIB, False: 8 * MIB}


@pytest.mark.parametrize(
    ("way", "status"),
    [
        ("_exit", 5),
        ("abort", -signal.SIGABRT),
        ("SIGTERM", -signal.SIGTERM),
        ("SIGKILL", -signal.SIGKILL),
        ("exec", 0),
    ],
)
def test_b10_a_sudden_end_leaves_a_journal(same, snapshot, way, status):
    done = same([program("endings"), way], status=status)
    report = snapshot(only(done.directory.glob("*.journal")))
    assert requested(report) == 4 * MIB
    assert report["process"]["ended"] == "killed"


def test_b10_a_program_that_replaces_itself_loses_neither_run(same, snapshot):
    done = same([program("endings"), "exec-self"], status=5)
    recovered = [snapshot(journal) for journal in done.directory.glob("*.journal")]
    commands = {report["process"]["command"][1] for report in done.reports + recovered}
    assert commands == {"exec-self", "return"}


@pytest.mark.parametrize(("way", "status"), [("exit-in-thread", 5), ("pthread_exit", 0)])
def test_b10_an_orderly_end_leaves_a_report(same, way, status):
    done = same([program("endings"), way], status=status)
    assert requested(done.report) == 4 * MIB
    assert len(files(done.directory)) == 1


@pytest.mark.parametrize("attempt", range(5))
def test_b10_exit_while_threads_allocate(same, attempt):
    report = same([program("endings"), "exit-under-threads"], status=5).report
    assert requested(report) - 4 * MIB in range(0, 8 * 4096 + 1, 4096)


@pytest.mark.parametrize("attempt", range(5))
def test_b10_exit_from_a_signal_handler_in_the_middle_of_a_call(run, attempt):
    report = run([program("endings"), "exit-in-handler"], status=5, timeout=20).report
    assert requested(report) - 4 * MIB in (0, 4096)


def test_b10_frees_from_destructors(same):
    done = same([program("static_destructor")])
    assert "the early handler got 0" in done.stdout
    # The program's own results say which frees reached a live driver.
    refused = [line for line in done.stdout.splitlines() if not line.endswith(" 0")]
    assert requested(done.report) == sum(8 if "library" in line else 4 for line in refused) * MIB


@without_sanitizers
@pytest.mark.parametrize("arguments", [[], ["ignore"]], ids=["SIGCHLD-handled", "SIGCHLD-ignored"])
def test_b11_handlers_children_threads_and_descriptors_are_the_programs_own(same, arguments):
    done = same([program("bystander"), *arguments], env=LOUD, may_complain=True)
    assert f"signal {signal.SIGTERM.value}\n" in done.stdout
    assert done.stdout.count("child 0, threads 1") == 3
    assert done.report["process"]["ended"] == "exit"
    assert len(files(done.directory)) == 1


@pytest.fixture(scope="module")
def comma_locale(tmp_path_factory):
    """The variables for a locale with a decimal comma, built here as few machines have one."""
    folder = tmp_path_factory.mktemp("locale")
    (folder / "charmap").write_text(
        "<code_set_name> ASCII\n<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n"
    )
    numbers = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    command = ["localedef", "--force", "--charmap", folder / "charmap", folder / "comma"]
    subprocess.run(command, input=numbers, text=True, capture_output=True)
    return {"LOCPATH": folder, "LC_NUMERIC": "comma", "LC_ALL": None, "LANG": "C"}


@pytest.mark.parametrize("when", ["before", "after"])
def test_b12_a_daemons_data_file_is_untouched(same, comma_locale, when):
    done = same([program("daemon"), when], env=comma_locale | LOUD, may_complain=True)
    assert (done.directory / "data").read_text() == "1,5\n"
    assert files(done.directory / "elsewhere") == []
    assert requested(done.report) == 3 * MIB // 2


@pytest.mark.parametrize("output", [None, "/dev/null/r.json"], ids=["summary", "complaint"])
def test_a_closed_pipe_on_standard_error_kills_nobody(same, tmp_path, output):
    env = LOUD | {"CUMEMTRACE_OUTPUT": output, "TMPDIR": tmp_path}
    same([program("closed_pipe")], env=env)
    assert requested(harness.load_report(only(tmp_path.rglob("*.json")))) == 4 * MIB


@without_sanitizers
@pytest.mark.parametrize("way", ["small-stack", "cancelled"])
def test_awkward_threads(same, way):
    done = same([program("awkward_threads"), way])
    assert done.stdout == "2\n"
    assert requested(done.report) == 4 * MIB


@pytest.mark.parametrize(
    "name",
    [b"two words", b'it\'s "$(x)"', b"<script>", b"caf\xe9\xff", b"-%p%s\n\x1b[2J", b"n" * 250],
    ids=["space", "quotes", "script", "not-utf8", "controls", "long"],
)
def test_b13_odd_paths(same, tmp_path, name):
    path = tmp_path / os.fsdecode(name) / os.fsdecode(name)
    path.parent.mkdir()
    shutil.copy(program("plain"), path)
    done = same([path], env=LOUD, may_complain=True)
    assert "\x1b" not in done.stderr
    assert done.report["process"]["command"] == [bytes(path).decode(errors="backslashreplace")]
    assert "main" in [frame["function"] for frame in done.report["frames"]]


def test_b13_a_program_with_its_own_cjson(same):
    assert requested(same([program("own_cjson")]).report) == 4 * MIB


@without_sanitizers
def test_b13_a_program_built_with_address_sanitizer(same):
    assert requested(same([program("with_asan")]).report) == 4 * MIB
