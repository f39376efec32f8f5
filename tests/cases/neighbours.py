"""Right answers on a card that other processes use too."""

import pytest
from cases.machine import CONTEXT_DOUBT, FIRST_CONTEXT, FURTHER_CONTEXT, Way
from cases.outcome import Outcome, beside_context
from harness import MIB


def check_tiles_beside_busy_neighbours(machine, way):
    with machine.neighbour("busy_neighbour"), machine.neighbour("busy_neighbour"):
        outcome = machine.profiled("many_tiles", way=way)
    for snapshot in (outcome.device["peak"], outcome.exit):
        assert beside_context(snapshot) == {"requested": 2250 * MIB, "granularity": 750 * MIB}
        assert snapshot["context_bytes"] == pytest.approx(FIRST_CONTEXT, abs=CONTEXT_DOUBT)
        assert snapshot["other_processes_bytes"] > 2 * FURTHER_CONTEXT - CONTEXT_DOUBT
    assert outcome.deltas("tiles") == [2 * MIB, 0] * 1500
    assert len(outcome.exit["other_processes"]) == 2
    return outcome


class Neighbours:
    def test_a19_workers_that_only_select_a_device(self, machine):
        parent = machine.profiled("idle_workers", way=Way("static"))
        reports = [report for report in parent.run.reports if report is not parent.report]
        workers = [Outcome(parent.run, report["process"]["pid"]) for report in reports]
        assert len(workers) == 2
        for worker in workers:
            context = worker.exit["context_bytes"]
            assert worker.report["process"]["ppid"] == parent.pid
            assert beside_context(worker.exit) == {}
            assert context == pytest.approx(FURTHER_CONTEXT, abs=CONTEXT_DOUBT)
            site = worker.site("select", "context")
            assert worker.finding("idle-context", site)["bytes"] == context

        end = parent.at("end")
        assert beside_context(end) == {"requested": 64 * MIB}
        assert end["context_bytes"] == pytest.approx(FURTHER_CONTEXT, abs=CONTEXT_DOUBT)
        assert end["used_bytes"] + end["other_processes_bytes"] == parent.used["end"]
        assert {other["pid"] for other in end["other_processes"]} == {w.pid for w in workers}
        assert all("cases_static" in other["name"] for other in end["other_processes"])
        assert parent.findings("idle-context") == []

    def test_a20_busy_neighbours_stay_out_of_the_buckets(self, machine, way):
        check_tiles_beside_busy_neighbours(machine, way)
