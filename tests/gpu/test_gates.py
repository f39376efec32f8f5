"""Gates on a real card: they fire on a real change, and on nothing else."""

import os
import shutil
import socket

import harness
import pytest
from harness import MIB, REAL
from verdicts import (
    batch_line,
    change,
    check_streams_under_two_drivers,
    first_case,
    report_path,
    result_of,
    trainer,
)

GATE = ("--fail-above", "peak.used=16MiB")
SECOND_DRIVER = "CUMEMTRACE_TEST_SECOND_DRIVER"


def test_twenty_runs_agree_beside_a_busy_neighbour(cli, run, machine):
    def ten_runs():
        return [report_path(run([trainer("real")], REAL)) for _ in range(10)]

    alone = ten_runs()
    with machine.neighbour("busy_neighbour"):
        crowded = ten_runs()
    for path in alone[1:]:
        for comparison in result_of(cli, "diff", alone[0], path)["comparisons"]:
            assert (change(comparison), comparison["sites"]) == (0, [])
    peaks = {
        path: result_of(cli, "diff", alone[0], path)["comparisons"][0] for path in alone + crowded
    }
    assert all(change(peaks[path], "other_processes") > 0 for path in crowded)
    # If the smallest and the largest pass against each other, every pair does.
    by_size = sorted(peaks, key=lambda path: change(peaks[path]))
    cli("diff", by_size[0], by_size[-1], *GATE)


def test_a16_leaked_streams_under_two_driver_libraries(cli, run, machine):
    folder = os.environ.get(SECOND_DRIVER) or pytest.skip(
        f"${SECOND_DRIVER} names no folder with libcuda 595.45.04"
    )
    program = machine.argv("driver", "leaked_streams")
    newer = run(program, REAL, env={"LD_LIBRARY_PATH": os.path.abspath(folder)}, name="streams-595")
    older = run(program, REAL, name="streams-580")
    check_streams_under_two_drivers(cli, report_path(newer), report_path(older))


@pytest.mark.skipif(not shutil.which("torchrun"), reason="no torchrun")
def test_torchrun_with_two_ranks_on_one_card(cli, run):
    def launch(**env):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        argv = [
            "torchrun",
            "--nproc-per-node=2",
            "--master-addr=127.0.0.1",
            f"--master-port={port}",
            "--no-python",
            trainer("real"),
        ]
        done = run([harness.COMMAND, "run", "--", *argv], REAL, preload=False, env=env)
        assert sorted(report["process"]["rank"] for report in done.reports) == [0, 1]
        return done.directory

    even, uneven = launch(), launch(BATCH_MIB=260, ODD_RANK=1)
    result = result_of(cli, "diff", even, uneven, *GATE, status=1)
    assert {each["rank"]: change(each, "requested") for each in result["comparisons"]} == {
        0: 0,
        1: 256 * MIB,
    }
    assert result["gates"][0]["counts"] == {"passed": 1, "cannot-judge": 0, "failed": 1}
    assert first_case(result)["sites"][0]["line"] == batch_line()
    assert [odd["rank"] for odd in result["new"]["odd_ranks"]] == [1]

    next(uneven.glob("cumemtrace.*.json")).unlink()
    assert len(result_of(cli, "check", uneven, status=3)["new"]["missing_ranks"]) == 1
