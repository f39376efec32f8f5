"""What must hold in every report, whatever the program did."""

import functools
import json
from pathlib import Path

import jsonschema

SCHEMA = Path(__file__).resolve().parent.parent / "schema" / "report-1.schema.json"

BUCKETS = (
    "requested",
    "context",
    "granularity",
    "fragmentation",
    "pool_cache",
    "managed",
    "unattributed",
)
CONTEXT_ITEMS = (
    "base",
    "local_memory",
    "modules",
    "device_heap",
    "streams",
    "graphs",
    "page_tables",
)
# The validator is slow, so of a longer list it sees this many entries at each end.
VALIDATED_ENDS = 20


def parse_report(path):
    return json.loads(path.read_text(encoding="utf-8"))


def size(record, name):
    """The field `name_bytes`; one that is null or left out counts as 0."""
    return record.get(f"{name}_bytes") or 0


def snapshots(device):
    return [device["peak"], device["exit"], *device["snapshots"]]


def check_report(report):
    _validator().validate(_ends(report))
    assert report["complete"] == (not report["gaps"]), report["gaps"]
    assert [site["id"] for site in report["sites"]] == list(range(len(report["sites"])))
    for device in report["devices"]:
        for snapshot in snapshots(device):
            _check_snapshot(device, snapshot)
        for point in device["timeline"]:
            assert point["used_bytes"] == sum(size(point, name) for name in BUCKETS), point
            assert point["used_bytes"] <= device["peak"]["used_bytes"], point


def _check_snapshot(device, snapshot):
    where = f"device {device['ordinal']}, {snapshot['kind']} at {snapshot['time_ns']} ns"

    def equal(what, whole, parts):
        assert whole == parts, f"{where}: {what} is {whole}, and its parts add up to {parts}"

    card = sum(size(snapshot, name) for name in ("other_processes", "used", "free"))
    equal("total", device["total_bytes"], size(device, "driver_reserved") + card)
    equal("used", size(snapshot, "used"), sum(size(snapshot, name) for name in BUCKETS))
    items = sum(size(snapshot["context"], name) for name in CONTEXT_ITEMS)
    equal("context", size(snapshot, "context"), items)
    for name in ("used", *BUCKETS, "managed_requested", "imported"):
        held = sum(size(holding, name) for holding in snapshot["sites"])
        equal(f"{name}, by site,", size(snapshot, name), held)
    for holding in snapshot["sites"]:
        held = sum(size(holding, name) for name in BUCKETS)
        equal(f"site {holding['site']}", holding["used_bytes"], held)
    for name in ("used", *BUCKETS):
        assert size(snapshot, name) <= size(device["max"], name), f"{where}: {name} above its max"
        assert name == "unattributed" or size(snapshot, name) >= 0, f"{where}: {name} is negative"


@functools.cache
def _validator():
    schema = parse_report(SCHEMA)
    return jsonschema.validators.validator_for(schema)(schema)


def _ends(value):
    if isinstance(value, dict):
        return {name: _ends(field) for name, field in value.items()}
    if isinstance(value, list):
        if len(value) > 2 * VALIDATED_ENDS:
            value = value[:VALIDATED_ENDS] + value[-VALIDATED_ENDS:]
        return [_ends(entry) for entry in value]
    return value
