"""Where the report goes, also when it cannot go where it was asked to."""

import json
import socket
import subprocess

import harness
import pytest
from harness import MIB
from safety.support import QUIET, files, only, program, requested, wait_for

LAUNCHERS = ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"]
NO_LAUNCHER = dict.fromkeys(LAUNCHERS)


def written(directory):
    return sorted(str(p.relative_to(directory)) for p in directory.rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (None, "cumemtrace.plain.{pid}.json"),
        ("", "cumemtrace.plain.{pid}.json"),
        ("r.json", "r.json"),
        ("%e-%p-%h-%r.json", "plain-{pid}-{host}-0.json"),
        (".", "cumemtrace.plain.{pid}.json"),
        ("new/", "new/cumemtrace.plain.{pid}.json"),
        ("new/deeper/r.json", "new/deeper/r.json"),
        ("rank %r/r.json", "rank 0/r.json"),
        ("100%.json%", "100%.json%"),
    ],
)
def test_output_patterns(run, output, expected):
    done = run([program("plain")], env=NO_LAUNCHER | {"CUMEMTRACE_OUTPUT": output})
    path = expected.format(pid=done.pid, host=socket.gethostname())
    assert written(done.directory) == [path]
    assert requested(harness.load_report(done.directory / path)) == 4 * MIB
    assert path in done.stderr


@pytest.mark.parametrize("variable", LAUNCHERS)
def test_the_rank_comes_from_the_launcher(run, variable):
    env = NO_LAUNCHER | {variable: 3, "CUMEMTRACE_OUTPUT": "%r.json"}
    done = run([program("plain")], env=env)
    assert harness.load_report(done.directory / "3.json")["process"]["rank"] == 3


@pytest.mark.parametrize("separator", [";", "&"], ids=["in-turn", "at-once"])
def test_processes_of_one_run_never_share_a_path(run, separator):
    script = f'"$0" {separator} ' * 4 + "wait"
    done = run(["sh", "-c", script, program("plain")], env={"CUMEMTRACE_OUTPUT": "r.json"})
    reports = {name: harness.load_report(done.directory / name) for name in files(done.directory)}
    assert len({report["process"]["pid"] for report in reports.values()}) == 4
    del reports["r.json"]
    assert all(str(report["process"]["pid"]) in name for name, report in reports.items())


def test_a_later_run_replaces_the_report(tmp_path):
    for _ in range(2):
        done = harness.run([program("plain")], tmp_path, env={"CUMEMTRACE_OUTPUT": "r.json"})
    assert files(tmp_path) == ["r.json"]
    assert harness.load_report(tmp_path / "r.json")["process"]["pid"] == done.pid


def test_a_later_run_keeps_the_journal_of_a_killed_one(tmp_path, snapshot):
    env = {"CUMEMTRACE_OUTPUT": "r.json"}
    killed = harness.run([program("endings"), "SIGKILL"], tmp_path, env=env, status=-9)
    harness.run([program("plain")], tmp_path, env=env)
    assert snapshot(only(tmp_path.glob("*.journal")))["process"]["pid"] == killed.pid


def test_b14_the_folder_is_removed_during_the_run(tmp_path):
    env = QUIET | {"CUMEMTRACE_OUTPUT": "out/", "TMPDIR": tmp_path}
    with harness.start([program("plain")], tmp_path, env=env) as process:
        wait_for(process, "holding")
        only((tmp_path / "out").iterdir()).unlink()
        (tmp_path / "out").rmdir()
        _, stderr = process.communicate("", harness.TIMEOUT)
    assert process.returncode == 0
    assert list(tmp_path.rglob("*.json")) or "cumemtrace" in stderr


def test_b14_a_path_that_cannot_be_made_falls_back_on_tmpdir(same, tmp_path):
    env = {"CUMEMTRACE_OUTPUT": "/dev/null/r.json", "TMPDIR": tmp_path}
    done = same([program("plain")], env=env, may_complain=True)
    assert "/dev/null" in only(done.stderr.splitlines())
    assert requested(harness.load_report(only(tmp_path.glob("*.json")))) == 4 * MIB


def test_b14_nowhere_to_write(same):
    env = {"CUMEMTRACE_OUTPUT": "/dev/null/r.json", "TMPDIR": "/dev/null/tmp"}
    done = same([program("every_kind")], status=7, env=env, may_complain=True)
    assert 1 <= len(done.stderr.splitlines()) <= 2


@pytest.mark.parametrize("blocks", [1, 2048])
def test_b14_a_limit_on_file_size_raises_no_signal(same, tmp_path, blocks):
    argv = ["sh", "-c", f'ulimit -f {blocks}; exec "$0" 50000', program("counter")]
    done = same(argv, env={"TMPDIR": tmp_path}, may_complain=True)
    assert done.reports or "cumemtrace" in done.stderr


@pytest.fixture
def on_own_disk(same, tmp_path):
    """Compares runs whose output folder, "disk", is a small private file system. What the
    profiler left on it is copied to "saved"."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    trial = subprocess.run(
        [*private, "mount", "-t", "tmpfs", "disk", tmp_path], capture_output=True
    )
    if trial.returncode:
        pytest.skip("this user may not mount a private file system")

    def compare(options, *argv):
        script = (
            f'mkdir disk && mount -t tmpfs -o {options} disk disk && "$@" && '
            "rm -f disk/filler && cp -r disk saved"
        )
        env = {"CUMEMTRACE_OUTPUT": "disk/", "TMPDIR": tmp_path}
        return same([*private, "sh", "-c", script, "sh", *argv], env=env, may_complain=True)

    return compare


@pytest.mark.parametrize("options", ["ro", "size=4k"], ids=["read-only", "too-small"])
def test_b14_an_unusable_disk_falls_back_on_tmpdir(on_own_disk, tmp_path, options):
    done = on_own_disk(options, program("plain"))
    assert "disk" in only(done.stderr.splitlines())
    assert requested(harness.load_report(only(tmp_path.glob("*.json")))) == 4 * MIB
    assert files(done.directory / "saved") == []


def test_b14_the_disk_fills_up_and_the_run_is_not_lost(on_own_disk, snapshot, tmp_path):
    done = on_own_disk("size=80m", program("counter"), 100_000, "fill", "disk/filler")
    reports = [harness.load_report(path) for path in tmp_path.rglob("cumemtrace.*.json")]
    report = only(reports or map(snapshot, done.directory.glob("saved/*.journal")))
    assert reports or "cumemtrace" in done.stderr
    assert requested(report) > 0


@pytest.mark.parametrize("output", ["/dev/stdout", "-"])
@pytest.mark.parametrize("redirection", ["> out", "| cat > out"])
@pytest.mark.parametrize("name", ["racing_start", "out_of_memory"])  # the first never flushes
def test_one_report_follows_the_programs_own_output(run, output, redirection, name):
    command = ["sh", "-c", f'"$0" {redirection}', program(name)]
    bare = (run(command, preload=False).directory / "out").read_text()
    done = run(command, env={"CUMEMTRACE_OUTPUT": output})
    text = (done.directory / "out").read_text()
    assert bare and text.startswith(bare)
    assert json.loads(text.removeprefix(bare))["process"]["ended"] == "exit"
