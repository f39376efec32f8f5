"""The calls that a profiled Python program can make, on the simulated driver."""

import json
import re
import sys

import cumemtrace
import harness
import pytest
from cases.machine import FIRST_CONTEXT
from cumemtrace._words import parse_size
from harness import MIB

PROGRAM = """\
import json, sys, cumemtrace, gpu
seen = {"loaded": cumemtrace.is_loaded(), "early": cumemtrace.mark("early")}
gpu.start()
gpu.free(gpu.take(64))
gpu.take(6)
cumemtrace.report_allocator("é" * 20, 0, 1 << 20, 6 << 20)
account = cumemtrace.read_account()
seen["account"] = account and account._asdict()
seen["absent"] = [cumemtrace.read_account(device) for device in (-1, 1, 1000)]
seen["marks"] = [cumemtrace.mark(name) for name in ("epoch 1", "é" * 200, "a\\0b\\udcff")]
seen["written"] = cumemtrace.write_report("now.json")
seen["heavy"] = list({"pandas", "numpy", "pyarrow", "matplotlib"} & sys.modules.keys())
print(json.dumps(seen))
"""


def test_under_the_profiler(run, python_env):
    done = run([sys.executable, "-c", PROGRAM], env=python_env)
    seen = json.loads(done.stdout)
    account = seen.pop("account")
    expected = dict(loaded=True, early=False, marks=[True] * 3, written=True, heavy=[])
    assert seen == expected | {"absent": [None] * 3}
    assert account["requested_bytes"] == 6 * MIB
    assert account["used_bytes"] == FIRST_CONTEXT + 6 * MIB
    assert account["interval_peak_bytes"] == FIRST_CONTEXT + 64 * MIB

    marks = done.report["devices"][0]["snapshots"]
    assert [mark["name"] for mark in marks] == ["epoch 1", "é" * 127, "a\\x00b\\udcff"]
    assert account == {name: marks[0][name] for name in account}

    now = cumemtrace.load(done.directory / "now.json")
    assert list(now.processes["ended"]) == ["running"]
    allocator = now.allocators.query("moment == 'epoch 1'").iloc[0]
    assert list(allocator[["name", "allocated_bytes", "reserved_bytes"]]) == [
        "é" * 15,
        MIB,
        6 * MIB,
    ]


def test_without_it_nothing_happens(run, python_env):
    done = run([sys.executable, "-c", PROGRAM], env=python_env, preload=False)
    expected = dict(loaded=False, early=False, marks=[False] * 3, written=False, heavy=[])
    assert json.loads(done.stdout) == expected | {"account": None, "absent": [None] * 3}
    assert (done.stderr, list(done.directory.iterdir())) == ("", [])


def test_the_account_has_the_fields_of_the_header():
    header = (harness.ROOT / "include/cumemtrace.h").read_text()
    assert tuple(re.findall(r"^    int64_t (\w+);", header, re.M)) == cumemtrace.Account._fields


@pytest.mark.parametrize(
    ("text", "size"),
    [("40", 40), ("40 B", 40), ("200MB", 200_000_000), ("1.5gib", 1536 * MIB), ("2M", 2 * MIB)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("size", ["", "-1", "1,5GiB", "5%", "MiB", -1, 1.5, True, None])
def test_what_is_no_size(size):
    with pytest.raises(ValueError, match="is not a size"):
        parse_size(size)
