"""Many threads at once, and no host memory for the profiler."""

import itertools

import harness
import pytest
from harness import MIB
from safety.support import QUIET, at_exit, library, program, total, without_sanitizers


def check_threads(done):
    report, account = done.report, at_exit(done.report)
    assert total(report, "device") == 8 * 1001
    assert total(report, "device", "total_requested_bytes") == 8 * (500 * (4096 + 3 * MIB) + 1000)
    assert total(report, "pool") == 8 * 500
    assert sum(s["calls"] for s in report["sites"] if "Free" in (s["api"] or "")) == 8 * 1500
    assert account["used_bytes"] == int(done.stdout)
    assert (account["requested_bytes"], account["unattributed_bytes"]) == (8 * 1000, 0)


@pytest.mark.parametrize("measure", ["auto", "every-call"])
def test_eight_threads_leave_exact_totals(run, measure):
    check_threads(run([program("threads")], env={"CUMEMTRACE_MEASURE": measure}))


def test_threads_that_race_to_start_cuda_pay_for_one_whole_context(run):
    for _ in range(20):
        done = run([program("racing_start")])
        account = at_exit(done.report)
        assert account["context_bytes"] == account["used_bytes"] == int(done.stdout)


@without_sanitizers
@pytest.mark.parametrize("build", ["libcumemtrace-tsan.so", "libcumemtrace.so"])
def test_eight_threads_under_thread_sanitizer(run, build):
    env = QUIET | {"LD_PRELOAD": harness.LIBRARY.with_name(build)}
    done = run([program("with_tsan")], env=env)
    assert done.stderr == ""
    check_threads(done)


@without_sanitizers
@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from-then-on"])
def test_each_of_the_profilers_own_allocations_fails_in_turn(run, tmp_path, lasting):
    argv = [program("every_kind")]
    bare = run(argv, preload=False, status=7)
    right = at_exit(run(argv, status=7).report)
    env = QUIET | {"LD_PRELOAD": f"{harness.LIBRARY}:{library('failing_memory')}"}
    for number in itertools.count(1):
        failing = {"FAIL_FROM": number, "FAIL_TO": 1 << 30 if lasting else number}
        done = run(argv, env=env | failing | {"TMPDIR": tmp_path}, status=7)
        assert done.stdout == bare.stdout, number
        if not (done.directory / "failures").exists():
            break
        # Once that recording stopped, and once that no report could be made.
        assert len(done.stderr.splitlines()) <= 2, number
        if done.reports and done.report["complete"]:
            account = at_exit(done.report)
            assert all(account[key] == right[key] for key in right if "_bytes" in key), number
        else:
            assert "cumemtrace" in done.stderr, number
    assert number > 1
