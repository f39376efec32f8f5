"""Files that version 1 wrote still open, and say the same."""

import json
import lzma
import struct
from collections import Counter

import harness
import pytest
from harness import MIB

SAMPLES = harness.ROOT / "tests" / "data" / "formats"
# Names come from the modules on disk, which differ between machines, and sites merge by them.
DEPEND_ON_NAMES = {"site", "sites", "interval_site", "api"}


@pytest.fixture
def unpack(tmp_path):
    def unpack_sample(name):
        (tmp_path / name).write_bytes(lzma.decompress((SAMPLES / f"{name}.xz").read_bytes()))
        return tmp_path / name

    return unpack_sample


def event_types(journal):
    """Of the batches that count, read by the format's own description."""
    magic, version, _, _, segment_size, words, generation = struct.unpack_from("<8sIIQQIH", journal)
    assert (magic, version) == (b"CMTJRNL\0", 1)
    at = 4096 + generation % 2 * segment_size
    end, types = at + 8 * words, set()
    while at < end:
        batch_end = at + 16 + 8 * struct.unpack_from("<I", journal, at)[0]
        at += 16
        while at < batch_end:
            kind, _, size = struct.unpack_from("<HHI", journal, at)
            types.add(kind)
            at += size
    return types


def check_holds(new, old, where):
    """`new` may have more fields."""
    if isinstance(old, dict):
        for name in old.keys() - DEPEND_ON_NAMES:
            check_holds(new[name], old[name], f"{where}.{name}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=True)):
            check_holds(*pair, f"{where}[{index}]")
    else:
        assert new == old, where


def totals_by_line(report):
    totals = Counter()
    for site in report["sites"]:
        frames = [report["frames"][index] for index in site["stack"]]
        lines = tuple(frame["line"] for frame in frames if frame["language"] == "python")
        for name in ("calls", "failed", "total_delta_bytes", "migrated_to_device_bytes"):
            totals[site["kind"], lines, name] += site.get(name) or 0
    return totals


def test_the_journal_holds_every_type_of_event(unpack):
    events, saved, notes = range(1, 15), range(32, 36), range(64, 69)
    assert event_types(unpack("journal-1").read_bytes()) == {*events, *saved, *notes}


def test_the_journal_gives_the_report_that_it_gave(unpack, cli, tmp_path):
    cli("snapshot", unpack("journal-1"), "-o", "new.json")
    new = harness.load_report(tmp_path / "new.json", simulated=True)
    old = harness.load_report(unpack("report-1.json"), simulated=True)
    assert new["complete"]
    assert new["devices"][0]["exit"]["requested_bytes"] == 40 + (5 + 40 + 2) * MIB
    for part in ("process", "environment", "cupti", "devices", "calls", "calls_omitted", "modules"):
        check_holds(new[part], old[part], part)
    assert totals_by_line(new) == totals_by_line(old)


def test_the_report_opens_at_each_moment(unpack, cli):
    report = unpack("report-1.json")
    for moment in ("peak", "exit", "oom", "warm", "done"):
        assert "app.py:" in cli("show", f"{report}@{moment}").stdout
    cli("diff", f"{report}@warm", f"{report}@done", "--fail-above", "requested=46MiB", status=1)
    cli("diff", f"{report}@warm", f"{report}@done", "--fail-above", "requested=47MiB")


def test_the_profile_still_plans(tmp_path):
    """On an H100, the first and the sixth of six 400,000-byte requests each open a block."""
    profile = SAMPLES / "profile-1.json"
    argv = [harness.COMMAND, "plan", "--profile", profile, "--format", "json", "400000x6"]
    plan = json.loads(harness.run(argv, tmp_path, preload=False).stdout)
    assert [call["delta_bytes"] for call in plan["calls"]] == [2 * MIB, 0, 0, 0, 0, 2 * MIB]
