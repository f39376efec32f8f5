"""Diffs of real runs, on the simulated driver."""

import shutil

import harness
import pytest
from harness import BUILD, MIB, Simulated
from verdicts import (
    batch_line,
    change,
    check_streams_under_two_drivers,
    first_case,
    report_path,
    result_of,
    trainer,
)

GATE = ("--fail-above", "peak.used=0")


@pytest.fixture
def profile(run):
    return lambda way, batch=4: report_path(run([trainer(way)], env={"BATCH_MIB": batch}))


@pytest.mark.parametrize("way", ["plain", "moved", "stripped"])
def test_a_rebuild_shows_no_change(cli, profile, way):
    result = result_of(cli, "diff", profile("plain"), profile(way), *GATE)
    assert [comparison["sites"] for comparison in result["comparisons"]] == [[], []]
    if way != "stripped":
        rebuilt = [("library", "trainer")] * (way == "moved")
        assert [(each["kind"], each["name"]) for each in result["surroundings"]] == rebuilt


def test_growth_is_found_at_its_moved_line(cli, profile):
    result = result_of(cli, "diff", profile("plain"), profile("moved", 10), *GATE, status=1)
    [cause] = first_case(result)["sites"]
    assert (cause["function"], cause["line"]) == ("load_batch", batch_line() + 4)
    assert (cause["status"], cause["change_bytes"]) == ("paired", 6 * MIB)


@pytest.mark.parametrize("old_way", ["plain", "stripped"])
def test_growth_in_a_stripped_binary_is_found_by_library(cli, profile, old_way):
    result = result_of(cli, "diff", profile(old_way), profile("stripped", 10), *GATE, status=1)
    [cause] = first_case(result)["sites"]
    assert (cause["library"], cause["kind"], cause["change_bytes"]) == (
        "trainer",
        "device",
        6 * MIB,
    )


def test_a16_leaked_streams_under_two_driver_libraries(cli, run):
    program = [BUILD / "cases" / "cases_driver", "leaked_streams"]
    newer, older = (report_path(run(program, Simulated(compat=compat))) for compat in (True, False))
    check_streams_under_two_drivers(cli, newer, older)


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")
def test_mpirun_with_an_odd_and_a_missing_rank(cli, run):
    def launch(*programs, **env):
        argv = [
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "oob_tcp_if_include",
            "lo",
            *programs,
        ]
        return run([harness.COMMAND, "run", "--", *argv], preload=False, env=env).directory

    program = trainer("plain")
    whole = launch("-n", 5, program)
    broken = launch("-n", 4, program, ":", "-n", 1, "true", BATCH_MIB=68, ODD_RANK=2)
    assert result_of(cli, "check", whole, "--fail-on", "odd-rank")["new"]["report_count"] == 5

    result = result_of(cli, "diff", whole, broken, *GATE, status=1)
    assert {each["rank"]: change(each) for each in result["comparisons"]} == {
        0: 0,
        1: 0,
        2: 64 * MIB,
        3: 0,
    }
    assert [odd["rank"] for odd in result["new"]["odd_ranks"]] == [2]
    assert result["new"]["missing_ranks"] == [{"first": 4, "last": 4}]
    assert first_case(result)["sites"][0]["line"] == batch_line()
    cli("diff", whole, broken, "--fail-above", "peak.used=64MiB", status=3)
    cli("check", broken, "--max", "peak.used=1GiB", status=3)
