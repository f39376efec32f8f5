"""Other tools open the exports, and find the report's totals in them."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from export.samples import AWKWARD, awkward, overcounted, pytorch, two_cards, with_overflow
from harness import TIMEOUT
from invariants import BUCKETS
from reports import MIB, report, site, write

FLAMEGRAPH = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
needs_go = pytest.mark.skipif(not shutil.which("go"), reason="needs go (Debian: golang-go)")
needs_flamegraph = pytest.mark.skipif(
    not Path(FLAMEGRAPH).exists(), reason="needs flamegraph.pl (Debian: libdevel-nytprof-perl)"
)


def output_of(*argv):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=TIMEOUT)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def pprof_top(path, *options):
    """The heading, and each function's own and cumulative bytes."""
    text = output_of("go", "tool", "pprof", "-top", "-unit=B", "-nodefraction=0", *options, path)
    rows = re.findall(r"^ *(-?\d+)B? +\S+ +\S+ +(-?\d+)B? +\S+  (.*)$", text, re.MULTILINE)
    return text, {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


@needs_go
@pytest.mark.parametrize("metric", ["used", "requested", "granularity"])
def test_pprof_has_the_totals(export, metric):
    content = pytorch()
    wanted = content["devices"][0]["peak"][f"{metric}_bytes"]
    text, functions = pprof_top(export(content, "pprof", "--metric", metric))
    assert f"Type: {metric}\n" in text and f"of {wanted}B total" in text
    assert sum(flat for flat, _ in functions.values()) == wanted
    assert functions["resnet.py:<module>"][0] == 0 < functions["resnet.py:<module>"][1]


@needs_go
def test_pprof_has_lines_and_labels(export):
    _, lines = pprof_top(export(two_cards(), "pprof"), "-lines", "-tagfocus=device=^1$")
    assert lines == {"cudaMalloc": (256 * MIB,) * 2, "shard /src/app.cu:30": (0, 256 * MIB)}


@needs_go
def test_pprof_keeps_a_negative_figure(export):
    text, functions = pprof_top(export(overcounted(), "pprof"))
    assert functions["(unattributed)"][0] == -2 * MIB
    assert f"accounting for {6 * MIB}B" in text


def flame_titles(path):
    picture = ElementTree.fromstring(output_of("perl", FLAMEGRAPH, "--countname=bytes", path))
    return [title.text for title in picture.iter("{http://www.w3.org/2000/svg}title")]


@needs_flamegraph
def test_flame_graph_script_has_the_total(export):
    content = pytorch()
    used = content["devices"][0]["peak"]["used_bytes"]
    assert f"all ({used:,} bytes, 100%)" in flame_titles(export(content, "folded"))


@needs_flamegraph
def test_separators_in_names_do_not_break_folded_stacks(export):
    content = awkward()
    content["sites"][0]["api"] = "call 12"
    titles = flame_titles(export(content, "folded"))
    assert len(titles) == 4, "all, the program, one frame and the call"
    assert all(f"({MIB:,} bytes" in title for title in titles)


def test_folded_stacks_leave_out_a_negative_figure_and_say_so(cli, tmp_path):
    path = write(tmp_path / "r.json", overcounted())
    done = cli("export", path, "--to", "folded", "-o", "-")
    assert done.stdout == f"app (simulated);app.cu:10 in load;cudaMalloc {8 * MIB}\n"
    assert "2,097,152 more than 'used'" in done.stderr


@pytest.fixture
def table(export):
    pandas = pytest.importorskip("pandas", reason="needs pandas")
    return lambda content, name: pandas.read_csv(export(content, "csv", "--table", name))


def test_pandas_has_the_totals(table):
    content = pytorch()
    device = content["devices"][0]
    sites, accounts = table(content, "sites"), table(content, "accounts")
    for name in (f"{bucket}_bytes" for bucket in ("used", *BUCKETS)):
        assert sites[name].sum() == accounts[name][0] == device["peak"][name]
    parts = ["driver_reserved_bytes", "other_processes_bytes", "used_bytes", "free_bytes"]
    assert set(accounts[parts].sum(axis=1)) == {device["total_bytes"]}
    assert table(content, "timeline").used_bytes.max() == device["peak"]["used_bytes"]
    assert list(table(content, "calls").seq) == [call["seq"] for call in content["calls"]]
    assert list(table(content, "findings").message) == [f["message"] for f in content["findings"]]


def test_pandas_reads_extreme_figures_and_empty_tables(table):
    assert list(table(overcounted(), "sites").used_bytes) == [8 * MIB, -2 * MIB]
    assert table(with_overflow(two_cards()), "calls").requested_bytes[0] == 2**64 - 1
    assert table(two_cards(), "calls").empty


@pytest.mark.parametrize(
    "name, cell",
    [
        *((name, f"'{name}") for name in ("=1+1", "+1", "-1", "@A1", " =1")),
        ("\t=1", "\\x09=1"),
        ('a,"b";\n=c', 'a,"b";\\x0a=c'),
    ],
)
def test_a_csv_cell_stays_text(export, name, cell):
    with export(report(site(name, requested=MIB)), "csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["function"], row["used_bytes"]) == (cell, str(MIB))


def trace_events(path):
    """The events, checked against what the trace event format requires of their phases."""
    events = json.loads(path.read_text())["traceEvents"]
    for event in events:
        assert isinstance(event["name"], str) and isinstance(event["ts"], float)
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        assert event["ph"] in ("M", "C", "i")
        assert event["ph"] != "i" or event["s"] in ("g", "p", "t")
        assert event["ph"] != "C" or {type(value) for value in event["args"].values()} == {int}
    return events


def test_the_trace_follows_the_timeline(export):
    content = pytorch()
    timeline = content["devices"][0]["timeline"]
    events = trace_events(export(content, "perfetto"))
    wanted = [(point["time_ns"], point["used_bytes"]) for point in timeline]
    wanted.append((content["process"]["duration_ns"], timeline[-1]["used_bytes"]))
    totals = [(round(e["ts"] * 1000), e["args"]["used"]) for e in events if e["name"] == "GPU 0"]
    parts = [sum(e["args"].values()) for e in events if e["name"] == "GPU 0 used:"]
    assert totals == wanted and parts == [used for _, used in wanted]
    assert sum(e.get("cat") == "call" for e in events) == len(content["calls"])


def test_the_trace_has_marks_and_failures(export):
    events = trace_events(export(awkward(), "perfetto"))
    assert [e["name"] for e in events if e.get("cat") == "mark"] == [AWKWARD]
    events = trace_events(export(with_overflow(two_cards()), "perfetto"))
    (failure,) = (e for e in events if e.get("cat") == "failure")
    assert (failure["tid"], failure["args"]["requested_bytes"]) == (101, 2**64 - 1)
