"""Reports as tables, and files that are not reports."""

import json
import os
import random
import weakref

import cumemtrace
import harness
import pandas as pd
import pytest
from cumemtrace import _reports, _store
from cumemtrace._tables import TABLES
from harness import MIB
from invariants import BUCKETS
from reports import context, finding, report, site, write

LEAKY = harness.ROOT / "examples/reports/leaky.json"
EVERY_FIELD = harness.ROOT / "tests/data/diff/every-field.json"
PLAIN = json.dumps(report(context(), site("größe", requested=MIB)), ensure_ascii=False, indent=1)


def job(folder, ranks):
    for rank in range(ranks):
        sites = [site("load", requested=(rank + 1) * MIB, device=device) for device in (0, 1)]
        content = report(*sites, rank=rank, findings=[finding("growth", sites=[0])])
        write(folder / f"rank{rank}.json", content)
    return folder


def assert_same_tables(left, right):
    for name in TABLES:
        one, other = (getattr(r, name).drop(columns="path", errors="ignore") for r in (left, right))
        pd.testing.assert_frame_equal(one, other)


def test_a_real_report():
    run = cumemtrace.load(LEAKY)
    tiles = run.sites.set_index("function").loc["load_tiles"]
    assert (tiles["location"], tiles["calls"], tiles["api"]) == ("leaky.c:49", 1500, "cudaMalloc")
    assert tiles["exit_requested_bytes"] == 1500 * 512 * 512 * 3
    assert list(run.stack(tiles["site"])["function"][:2]) == ["load_tiles", "main"]

    for account in run.accounts.to_dict("records"):
        assert sum(account[f"{bucket}_bytes"] for bucket in BUCKETS) == account["used_bytes"]
        rest = ("driver_reserved", "other_processes", "used", "free")
        assert sum(account[f"{part}_bytes"] for part in rest) == account["total_bytes"]
    used = run.accounts.set_index("moment")["used_bytes"]
    assert run.holdings.groupby("moment")["used_bytes"].sum().to_dict() == used.to_dict()
    assert run.sites["peak_used_bytes"].sum() == run.timeline["used_bytes"].max() == used["peak"]
    assert run.calls["delta_bytes"].sum() == used["exit"]
    assert run.findings.set_index("rule").loc["fragmentation", "location"] == "leaky.c:31"
    assert run.accounts["rank"].isna().all()


def test_no_column_is_misspelt():
    run = cumemtrace.load(EVERY_FIELD)
    for name in TABLES:
        table = getattr(run, name)
        assert list(table.columns[table.isna().all()]) == [], name


@pytest.mark.parametrize(
    "written", ["18446744073709551615", "18446744073709552000", "1.8446744073709552e+19"]
)
def test_the_largest_request_is_exact_beside_a_null(tmp_path, written):
    content = report(context())
    content["calls"] = [
        dict(requested_bytes=size, delta_bytes=delta)
        for size, delta in [("LARGEST", None), (2**64 - 3, 2**53 + 1), (None, -1)]
    ]
    (tmp_path / "r.json").write_text(json.dumps(content).replace('"LARGEST"', written))
    run = cumemtrace.load(tmp_path / "r.json")
    run.to_parquet(tmp_path)
    for calls in (run.calls, pd.read_parquet(tmp_path / "calls.parquet")):
        assert calls["requested_bytes"].tolist() == [2**64 - 1, 2**64 - 3, pd.NA]
        assert calls["delta_bytes"].tolist() == [pd.NA, 2**53 + 1, -1]


def test_a_directory_and_a_glob(tmp_path):
    folder = job(tmp_path / "job [1]", 12)
    (folder / "config.json").write_text('{"rate": 0.1}')
    (folder / "rank0.json.journal").write_bytes(b"\0")
    run = cumemtrace.load(folder)
    assert list(run.processes["rank"]) == list(range(12))
    peaks = run.accounts.query("moment == 'peak'").set_index(["rank", "device"])["used_bytes"]
    assert peaks.to_dict() == {(r, d): (r + 1) * MIB for r in range(12) for d in (0, 1)}
    for name in TABLES.keys() - {"processes"}:
        assert list(getattr(run, name).columns[:3]) == ["report", "rank", "device"]
    assert_same_tables(run, cumemtrace.load(tmp_path / "**/*.json*"))
    two = cumemtrace.load(folder / "rank3.json", str(folder / "rank1.json"))
    assert list(two.processes["rank"]) == [3, 1]


def test_a_large_job_is_read_one_report_at_a_time(tmp_path, monkeypatch):
    class Parsed(dict):
        """Can be watched by a weak reference."""

    def parse(path, parse=_store.parse):
        assert not any(each() for each in parsed)
        content = Parsed(parse(path))
        parsed.append(weakref.ref(content))
        return content

    eager, parsed = cumemtrace.load(job(tmp_path, 5)), []
    monkeypatch.setattr(_store, "parse", parse)
    monkeypatch.setattr(_reports, "MOST_BYTES_KEPT", 0)
    lazy = cumemtrace.load(tmp_path)
    assert len(lazy.sites) == 10
    assert len(parsed) == 5
    assert_same_tables(lazy, eager)

    write(tmp_path / "rank4.json", report(context()))
    with pytest.raises(cumemtrace.ReportError, match=r"rank4\.json: changed since it was loaded"):
        lazy.to_parquet(tmp_path / "tables")
    assert list((tmp_path / "tables").iterdir()) == []


def test_parquet_gives_the_tables_back(tmp_path):
    run = cumemtrace.load(job(tmp_path, 2), EVERY_FIELD, LEAKY)
    run.to_parquet(tmp_path / "new/tables")
    for name in TABLES:
        saved, table = pd.read_parquet(tmp_path / f"new/tables/{name}.parquet"), getattr(run, name)
        assert list(map(str, saved.dtypes)) == list(map(str, table.dtypes))
        assert saved.to_csv() == table.to_csv()


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        json.dumps(json.loads(PLAIN) | {"added": [1.5]}, sort_keys=True).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "new field"],
)
def test_a_report_saved_another_way(tmp_path, content):
    (tmp_path / "plain.json").write_bytes(PLAIN.encode())
    other = tmp_path / os.fsdecode(b"\xff[*].JSON")
    other.write_bytes(content)
    assert_same_tables(cumemtrace.load(other), cumemtrace.load(tmp_path / "plain.json"))
    assert len(cumemtrace.load(tmp_path)) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (PLAIN[:-1], "truncated"),
        (PLAIN[: PLAIN.index("cudaMalloc") + 3], "truncated"),
        (PLAIN.replace('"gaps":', '"gaps"'), r"damaged JSON.*line 5"),
        (PLAIN + PLAIN, "damaged JSON: Extra data"),
        ("op,id,bytes\n", "not JSON"),
        ("\x7fELF\udcff\udcfe", "not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[1]", "not a cumemtrace report"),
        ('{"schema": "cumemtrace-profile/1"}', "not a cumemtrace report.*cumemtrace-profile/1"),
        (PLAIN.replace("cumemtrace/1", "cumemtrace/2"), "needs a newer cumemtrace package"),
        (PLAIN.replace('"devices"', '"cards"'), "'devices' is missing"),
        (PLAIN.replace('"location": 1', '"location": -1'), "no entry -1 in 'frames'"),
        (PLAIN.replace('"pid": 100', '"pid": "100"'), "a bad value of 'pid'"),
        (PLAIN.replace('"pid": 100', '"pid": 1.5'), "'pid' is not a whole number"),
    ],
    ids=lambda value: value if len(value) < 30 and value.isascii() else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(cumemtrace.ReportError, match=rf"bad\.json: .*{cause}"):
        cumemtrace.load(tmp_path / "bad.json")


def test_nothing_is_passed_over_silently(tmp_path):
    for nothing in (tmp_path, tmp_path / "*.json"):
        with pytest.raises(cumemtrace.ReportError, match="no report"):
            cumemtrace.load(nothing)
    with pytest.raises(FileNotFoundError, match=r"missing\.json"):
        cumemtrace.load(tmp_path / "missing.json")
    (job(tmp_path, 2) / "rank2.json").write_text(PLAIN[:200])
    with pytest.raises(cumemtrace.ReportError, match=r"rank2\.json: truncated"):
        cumemtrace.load(tmp_path)
    os.truncate(tmp_path / "rank2.json", 513 * MIB)
    with pytest.raises(cumemtrace.ReportError, match="over 512 MiB"):
        cumemtrace.load(tmp_path)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_any_wrong_value_gives_tables_or_a_report_error(tmp_path):
    chance, refused = random.Random(7), 0
    for _ in range(150):
        content = json.loads(EVERY_FIELD.read_text())
        node, key = chance.choice(list(places(content)))
        node[key] = chance.choice([None, -1, 2**70, 0.5, "\udc80", [], {}, [[]], True])
        try:
            assert len(cumemtrace.load(write(tmp_path / "r.json", content)).processes) == 1
        except cumemtrace.ReportError as error:
            assert "r.json: " in str(error)
            refused += 1
    assert 0 < refused < 150
