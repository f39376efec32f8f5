"""A run is not lost when its process is killed, and can be read while it goes on.

CUMEMTRACE_TEST_KILLS sets how many runs are killed, and CUMEMTRACE_TEST_DAMAGE how many journals
are damaged in each way.
"""

import os
import random
import shutil
import time

import harness
import pytest
from harness import MIB
from safety.support import QUIET, files, only, program, requested, resume, total, wait_for

KILLS = int(os.environ.get("CUMEMTRACE_TEST_KILLS", 10))
DAMAGE = int(os.environ.get("CUMEMTRACE_TEST_DAMAGE", 25))
KEEP = {"CUMEMTRACE_KEEP_JOURNAL": 1}
# A journal that changes segment often, and has to move to a larger file as it goes.
TIGHT = {"CUMEMTRACE_JOURNAL_MAX": "256KiB"}
FOREVER = 1 << 62


def progress(directory):
    return int.from_bytes((directory / "progress").read_bytes(), "little")


def calls_held(report):
    """How many of counter.c's calls a report holds. They must be the first ones, with none
    missing: the live bytes are worked out again here."""
    made, freed = total(report, "device"), total(report, "free")
    if made:
        assert made - freed in ((63, 64) if freed else range(65))
        assert requested(report) == sum(1 + n * 7919 % (3 * MIB) for n in range(freed, made))
    return made + freed


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_run_holds_every_call_that_returned(tmp_path, snapshot, seed):
    env = TIGHT if seed % 2 else None
    with harness.start([program("counter"), FOREVER], tmp_path, env=env) as process:
        wait_for(process, "started")
        time.sleep(0.5 * random.Random(seed).random() ** 3)
        process.kill()
        process.wait()
    report = snapshot(only(tmp_path.glob("*.journal")))
    assert calls_held(report) - progress(tmp_path) in (0, 1)
    assert report["complete"]
    shutil.rmtree(tmp_path)  # a thousand journals would fill the disk


@pytest.mark.parametrize("argv", [["every_kind"], ["threads"], ["counter", 200_000]], ids=str)
def test_a_recovered_report_is_the_one_written_at_exit(run, snapshot, argv):
    done = run([program(argv[0]), *argv[1:]], env=KEEP, status=None)
    path = only(done.directory.glob("*.json"))
    assert snapshot(f"{path}.journal") == done.report


def test_snapshots_of_a_running_process(tmp_path, snapshot):
    with harness.start([program("counter"), FOREVER], tmp_path / "run") as process:
        wait_for(process, "started")
        for _ in range(4):
            before = progress(tmp_path / "run")
            report = snapshot(process.pid)
            assert before <= calls_held(report) <= progress(tmp_path / "run") + 1
            assert (report["process"]["ended"], report["complete"]) == ("running", True)
        assert process.poll() is None


def test_a_snapshot_of_a_process_that_is_not_profiled(cli, tmp_path):
    assert str(os.getpid()) in cli("snapshot", os.getpid(), "-o", "r.json", status=2).stderr
    assert files(tmp_path) == []


def test_a_failed_allocation_writes_the_report_at_once_but_not_each_time(tmp_path):
    def failures():
        return total(harness.load_report(only(tmp_path.glob("*.json"))), "device", "failed")

    with harness.start([program("out_of_memory")], tmp_path, env=QUIET) as process:
        wait_for(process, "failed")
        assert failures() == 1
        resume(process)
        wait_for(process, "failed again")
        assert failures() < 2001
        process.communicate("", harness.TIMEOUT)
    assert failures() == 2001


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The bytes of a killed run's journal, and where those are that are not 0."""
    directory = tmp_path_factory.mktemp("whole")
    with harness.start([program("counter"), 200], directory, env=TIGHT) as process:
        wait_for(process, "started")
        wait_for(process, "finished")
        process.kill()
        process.wait()
    data = only(directory.glob("*.journal")).read_bytes()
    pages = [at for at in range(0, len(data), 4096) if data[at : at + 4096].strip(b"\0")]
    return data, [at for page in pages for at in range(page, page + 4096) if any(data[at : at + 1])]


def cut(data, at, _):
    return data[:at]


def flip_a_bit(data, at, generator):
    return data[:at] + bytes([data[at] ^ 1 << generator.randrange(8)]) + data[at + 1 :]


def overwrite(data, at, generator):
    junk = generator.choice([b"\0" * 512, b"\xff" * 8, generator.randbytes(64)])
    return data[:at] + junk + data[at + len(junk) :]


@pytest.mark.parametrize("damage", [cut, flip_a_bit, overwrite])
def test_a_damaged_journal_gives_only_what_can_be_trusted(cli, tmp_path, whole, damage):
    data, used = whole
    generator = random.Random(damage.__name__)
    for attempt in range(DAMAGE):
        at = generator.choice(used if attempt % 3 else used[:200])
        (tmp_path / "bad.journal").write_bytes(damage(data, at, generator))
        done = cli("snapshot", "bad.journal", "-o", "r.json", status=None, timeout=20)
        assert done.returncode in (0, 2), (at, done.stderr)
        if done.returncode == 2:
            assert "bad.journal" in done.stderr
        else:
            report = harness.load_report(tmp_path / "r.json")
            assert calls_held(report) == 200 or not report["complete"], at


@pytest.mark.parametrize("content", [b"", b"{}", b"\0" * 100_000, b"\xff" * 100_000], ids=len)
def test_a_file_that_is_no_journal(cli, tmp_path, content):
    (tmp_path / "r.json").write_text("the old report")
    (tmp_path / "odd").write_bytes(content)
    assert "odd" in cli("snapshot", "odd", "-o", "r.json", status=2).stderr
    assert (tmp_path / "r.json").read_text() == "the old report"
