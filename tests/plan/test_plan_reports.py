"""`cumemtrace plan --calls REPORT`."""

import json
import sys
from pathlib import Path

import pytest
import reports
from harness import COMMAND, GIB, MIB

CONTEXT, MALLOC, POOL, FREE = range(4)
OUT_OF_MEMORY = 2


def call(seq, site, size=0, **fields):
    plain = {"device": 0, "delta_bytes": 0, "source": "block", "result": 0, "frees": None}
    return plain | {"seq": seq, "site": site, "requested_bytes": size} | fields


@pytest.fixture
def plan(cli, tmp_path):
    def plan_calls(calls, *arguments, card="NVIDIA H100 80GB HBM3", omitted=0, status=0):
        kinds = ["context", "device", "pool", "free"]
        report = reports.report(*(reports.site(kind, kind=kind) for kind in kinds), card=card)
        reports.write(tmp_path / "r.json", report | {"calls": calls, "calls_omitted": omitted})
        done = cli("plan", "--format=json", "--calls=r.json", *arguments, status=status)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return plan_calls


def test_only_plain_requests_and_their_frees_are_planned(plan):
    planned = plan(
        [
            call(0, CONTEXT, delta_bytes=500 * MIB),
            call(1, MALLOC, 40),
            call(2, POOL, 40, delta_bytes=32 * MIB),
            call(3, MALLOC, 90 * GIB, result=OUT_OF_MEMORY),
            call(4, MALLOC, 3 * MIB),
            call(5, MALLOC, 9 * MIB, device=1),
            call(6, FREE, 40, frees=2, delta_bytes=-32 * MIB),
            call(7, FREE, 40, frees=1),
            call(8, FREE, 0, result=1),
        ]
    )
    rows = [(each["seq"], each["delta_bytes"]) for each in planned["calls"]]
    assert rows == [(1, 2 * MIB), (4, 4 * MIB), (7, -2 * MIB)]
    assert "failed and are left out: 1" in planned["notes"][0]
    assert "up to 32 MiB" in planned["notes"][1]


def test_the_request_that_stopped_a_program_on_a_larger_card(plan):
    calls = [call(0, MALLOC, 50 * GIB), call(1, MALLOC, 50 * GIB, result=OUT_OF_MEMORY)]
    assert plan(calls, status=1)["first_failure"] == 1
    assert plan(calls, "--profile=h200")["peak_bytes"] == 100 * GIB
    assert plan(calls, card="NVIDIA H200")["fits"]
    assert "another card (Other)" in plan(calls, card="Other", status=1)["notes"][0]


def test_a_report_that_lacks_calls_never_passes(plan):
    calls = [call(0, MALLOC, 40), call(1, MALLOC, 40), call(9, MALLOC, 40)]
    planned = plan(calls, omitted=7, status=3)
    assert not planned["complete"] and len(planned["calls"]) == 2


def test_memory_outside_the_model_that_may_not_fit_never_passes(plan):
    calls = [call(0, POOL, 60 * GIB, delta_bytes=60 * GIB), call(1, MALLOC, 30 * GIB)]
    assert not plan(calls, status=3)["complete"]
    assert plan(calls, "--profile=h200")["complete"]


def test_a_device_that_the_report_lacks(plan):
    assert "r.json: the report has no device" in plan([], "--device=3", status=2)


def test_a_profiled_run_is_planned_as_it_happened(run, cli):
    script = [sys.executable, Path(__file__).with_name("on_card.py"), COMMAND, "h100", 400, 1]
    done = run(script)
    happened = {call["seq"]: call["delta_bytes"] for call in done.report["calls"]}
    (path,) = done.directory.glob("cumemtrace.*.json")
    # The script ends by asking for more than fits.
    planned = json.loads(cli("plan", "--format=json", "--calls", path, status=1).stdout)
    *succeeded, failed = planned["calls"]
    assert planned["first_failure"] == len(succeeded) > 400 and happened[failed["seq"]] == 0
    assert all(call["delta_bytes"] == happened[call["seq"]] for call in succeeded)
