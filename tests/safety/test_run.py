"""`cumemtrace run` stands in for its command, and recovers what the command could not write."""

import json
import shutil
import signal

import harness
import pytest
from harness import COMMAND, MIB
from safety.support import files, only, program, requested, wait_for, without_sanitizers

pytestmark = without_sanitizers


def as_a_shell_sees(status):
    return 128 - status if status < 0 else status


@pytest.mark.parametrize("status", [0, 1, 2, 42])
def test_it_exits_as_its_command_does(cli, status):
    done = cli("run", "--", program("plain"), status, status=status)
    assert done.stdout == "holding\n"
    assert requested(done.report) == 4 * MIB


def test_input_output_and_arguments_pass_through(cli):
    done = cli("run", "sh", "-c", 'cat; echo "$@"', "sh", "-o", "--help", stdin="in\n")
    assert done.stdout == "in\n-o --help\n"


@pytest.mark.parametrize(("command", "status"), [("./missing", 127), ("/dev/null", 126)])
def test_a_command_that_cannot_start(cli, command, status):
    assert command in cli("run", "--", command, status=status).stderr


def test_the_command_inherits_the_signals_that_it_would_have(run):
    ignoring = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1"]
    show = ["grep", "^Sig[BI]", "/proc/self/status"]
    wrapped = run([*ignoring, COMMAND, "run", "--", *show], preload=False)
    assert wrapped.stdout == run([*ignoring, *show], preload=False).stdout


def test_another_preloaded_library_stays(cli):
    # The option lets a sanitized build of the command start with it too.
    env = {"LD_PRELOAD": "libresolv.so.2", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = cli("run", "--", "cat", "/proc/self/maps", env=env)
    assert "libresolv" in done.stdout and "libcumemtrace" in done.stdout


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGUSR2"])
def test_it_passes_signals_on(tmp_path, name):
    number = signal.Signals[name]
    argv = ["env", "--default-signal", COMMAND, "run", "-o", "r.json", "--", program("plain")]
    with harness.start(argv, tmp_path, preload=False) as process:
        wait_for(process, "holding")
        process.send_signal(number)
        assert as_a_shell_sees(process.wait(harness.TIMEOUT)) == 128 + number
    report = harness.load_report(tmp_path / "r.json")
    assert (report["process"]["ended"], requested(report)) == (f"signal {number.value}", 4 * MIB)


@pytest.mark.parametrize(
    ("way", "status", "ended"),
    [("SIGKILL", 137, "signal 9"), ("abort", 134, "signal 6"), ("_exit", 5, "exit")],
)
def test_it_recovers_the_report_of_its_command(cli, tmp_path, way, status, ended):
    done = cli("run", "--", program("endings"), way, status=None)
    assert as_a_shell_sees(done.returncode) == status
    assert (done.report["process"]["ended"], requested(done.report)) == (ended, 4 * MIB)
    assert only(files(tmp_path)) in done.stderr


@pytest.mark.parametrize("output", ["r.json", "out/", "%p/r.json"])
def test_it_recovers_and_lists_the_reports_of_children(cli, tmp_path, output):
    script = 'cd /; "$0" SIGKILL; "$0" return; "$0" _exit; true'
    done = cli("run", "-o", output, "--", "sh", "-c", script, program("endings"))
    paths = [path for path in tmp_path.rglob("*") if path.is_file()]
    reports = [harness.load_report(path) for path in paths]
    ways = sorted(report["process"]["command"][1] for report in reports)
    assert ways == ["SIGKILL", "_exit", "return"]
    assert all(str(path.relative_to(tmp_path)) in done.stderr for path in paths)


def test_it_leaves_the_journal_of_another_run_alone(cli, tmp_path):
    with harness.start([program("plain")], tmp_path) as other:
        wait_for(other, "holding")
        before = files(tmp_path)
        cli("run", "--", "true")
        assert files(tmp_path) == before


@pytest.mark.parametrize("way", ["return", "SIGKILL"])
def test_the_report_can_go_to_standard_output(cli, tmp_path, way):
    done = cli("run", "-o", "-", "--", program("endings"), way, status=None)
    assert requested(json.loads(done.stdout[done.stdout.index("{") :])) == 4 * MIB
    assert files(tmp_path) == []


@pytest.mark.parametrize("folder", ["my tools", "a:b", "100%p", "$LIB"])
def test_it_works_from_a_folder_with_an_odd_name(tmp_path, folder):
    for part, path in {"bin": COMMAND, "lib": harness.LIBRARY}.items():
        (tmp_path / folder / part).mkdir(parents=True)
        shutil.copy(path, tmp_path / folder / part)
    argv = ["bin/cumemtrace", "run", "--", "env", "-C", "/", program("plain")]
    done = harness.run(argv, tmp_path / folder, preload=False)
    assert requested(done.report) == 4 * MIB
    assert "no report" not in done.stderr


def test_each_program_of_a_process_that_calls_exec_gets_a_report(cli, tmp_path):
    cli("run", "-o", "r.json", "--", program("replaced"), program("plain"))
    reports = [harness.load_report(path) for path in tmp_path.iterdir()]
    held = {report["process"]["program"]: requested(report) for report in reports}
    assert held == {"replaced": 2 * MIB, "plain": 4 * MIB}
