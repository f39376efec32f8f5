"""What must hold after any sequence of calls. The answers are the program's own figures."""

from cases.outcome import only
from invariants import snapshots

EVERY_KIND = {
    *("device", "pitched", "array", "managed", "pool", "graph", "virtual"),
    *("context", "local_memory", "stream", "pinned"),
}


def check_random_calls(outcome, kinds=EVERY_KIND):
    """Loading the report has already checked both identities and the sites' sums."""
    report = outcome.report
    assert report["complete"], report["gaps"]
    assert kinds <= {site["kind"] for site in report["sites"] if site["calls"]}
    assert any(site["failed"] for site in report["sites"])
    assert len(outcome.used) == 100

    for stop, used in outcome.used.items():
        device = report["devices"][int(stop.split(":")[1])]
        mark = only(shot for shot in device["snapshots"] if shot["name"] == stop)
        own = {
            "used_bytes": used,
            "unattributed_bytes": 0,
            "requested_bytes": outcome.facts[f"requested@{stop}"],
            "managed_requested_bytes": outcome.facts[f"managed_requested@{stop}"],
        }
        assert {name: mark[name] for name in own} == own, f"at stop {stop}"
    assert outcome.snapshots("meminfo")[-1]["used_bytes"] == used

    for device in report["devices"]:
        assert device["max"]["unattributed_bytes"] == 0
        assert not device["max"]["other_processes_bytes"]
        for moment in [*snapshots(device), *device["timeline"]]:
            assert moment["unattributed_bytes"] == 0, f"at {moment['time_ns']} ns"
