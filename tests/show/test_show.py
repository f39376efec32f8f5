"""`cumemtrace show`, the compact view and the exit summary, on synthetic reports."""

import contextlib
import os
import pty
import random
import re
import shlex
import subprocess
import unicodedata

import pytest
from harness import COMMAND
from reports import BUCKETS, GIB, ITEMS, MIB, RESERVED, TOTAL, finding, report, site, write
from show import scenes
from show.scenes import CONTEXT, set_allocator, site_of, tool, torch, with_findings

SCENES = [
    scenes.healthy_training,
    scenes.large_stack_frame,
    scenes.many_small_buffers,
    scenes.pinned_segment,
]


@pytest.fixture
def show(cli, tmp_path):
    def show_report(content, *arguments, columns=80):
        write(tmp_path / "r.json", content)
        return cli("show", "r.json", *arguments, env={"COLUMNS": columns}).stdout

    return show_report


def number(text):
    return int(text.replace(",", ""))


def accounts(text):
    """The rows of the table under --bytes, as {label: bytes}."""
    table = text[text.index("Card total") - 5 :].split("\n\n")[0]
    rows = re.findall(r"^...[-= ] +(\S.*?)  +(-?[\d,]+) B", table, re.M)
    return {label: number(size) for label, size in rows}


def holders(text):
    """The rows of the table of holders under --bytes, as (taken, the rest of the row)."""
    table = text[re.search(r"^ *taken ", text, re.M).start() :].split("\n\n")[0]
    return [(number(a), b) for a, b in re.findall(r"^ *(-?[\d,]+) B(.*)", table, re.M)]


def width(line):
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)


def random_report(seed):
    pick = random.Random(seed)
    names = [name for name in (*BUCKETS, *ITEMS) if name != "context"]
    sites = [
        site(f"f{n}", line=n, **{name: pick.randrange(GIB) for name in pick.sample(names, 2)})
        for n in range(1, pick.randrange(2, 20))
    ]
    return report(*sites, others=pick.randrange(GIB))


@pytest.mark.parametrize("seed", range(8))
def test_everything_adds_up(show, seed):
    content = random_report(seed)
    peak = content["devices"][0]["peak"]
    text = show(content, "--bytes")
    rows = accounts(text)
    parts = ["Driver's reserve", "Other processes", "This process", "Free"]
    assert rows["Card total"] == TOTAL == sum(rows[part] for part in parts)
    assert (rows["Driver's reserve"], rows["This process"]) == (RESERVED, peak["used_bytes"])
    for name in BUCKETS:
        assert rows.get(name.replace("_", " "), 0) == peak[f"{name}_bytes"]
    for name in ITEMS:
        assert rows.get(name.replace("_", " "), 0) == peak["context"][f"{name}_bytes"]
    assert rows["neighbour [7]"] == peak["other_processes_bytes"]
    for grouping in ("site", "library", "kind"):
        listed = holders(show(content, "--bytes", "--by", grouping, columns=200))
        assert sum(taken for taken, _ in listed) == peak["used_bytes"]


def test_bars_are_in_proportion(show):
    content = report(site("f", requested=20 * GIB, granularity=10 * GIB, base=10 * GIB))
    card, process = re.findall(r"^(?:card|process) +(\S+)", show(content, columns=89), re.M)
    assert process == "█" * 40 + "▒" * 20 + "░" * 20
    assert card == "█" * 20 + "▒" * 10 + "░" * 10 + "·" * 40


def test_requested_is_split_by_the_framework(show):
    content = report(torch("f", requested=3 * GIB))
    set_allocator(content["devices"][0]["peak"], GIB // 2, 2 * GIB)
    rows = accounts(show(content, "-b"))
    assert (rows["in use"], rows["cached by PyTorch"]) == (3 * GIB // 2, 3 * GIB // 2)


def test_holders_are_grouped_ordered_and_cut(show):
    content = report(
        site("a", requested=3 * MIB, granularity=MIB),
        torch("b", line=2, requested=5 * MIB),
        torch("c", line=3, kind="pool", requested=2 * MIB),
        torch("d", line=4, requested=MIB),
    )
    listed = holders(show(content, "-b", "--top", "2", columns=120))
    assert [taken // MIB for taken, _ in listed] == [5, 4, 3]
    assert "3,145,728 B" in listed[1][1] and "app.cu:10 in a" in listed[1][1]
    assert "2 more" in listed[2][1]
    for grouping, want in (
        ("library", [(8, "PyTorch"), (4, "app")]),
        ("kind", [(10, "device"), (2, "pool")]),
    ):
        listed = holders(show(content, "-b", "--by", grouping, columns=120))
        assert [(taken // MIB, re.search(r"  ([A-z]+)", rest)[1]) for taken, rest in listed] == want


def test_stacks_of_one_line_merge_unless_shown(show):
    content = report(site("a", requested=MIB), site("b", line=20, requested=2 * MIB))
    a, b = site_of(content, "a"), site_of(content, "b")
    b.update(stack=b["stack"] + a["stack"], location=a["location"])
    assert [taken for taken, _ in holders(show(content, "-b"))] == [3 * MIB]
    assert "    app.cu:20 in b\n  > app.cu:10 in a\n" in show(content, "--stacks")


def test_stack_with_no_line_of_the_users(show):
    inner = dict(file=None, library="PyTorch", module="/lib/libc10.so")
    engine = "torch::autograd::Engine::thread_main()"
    content = report(site("c10::alloc()", requested=GIB, **inner), site(engine, **inner))
    site_of(content, "c10::alloc()")["stack"] += site_of(content, engine)["stack"]
    assert holders(show(content, "-b", columns=120))[0][1].endswith("autograd's backward pass")


def test_moments(cli, show):
    def holding(size):
        return [site("f", requested=size)]

    content = report(*holding(9), at_exit=holding(1), oom=holding(2), marks={"a b": holding(3)})
    assert accounts(show(content, "-b"))["This process"] == 9
    for moment, size in {"peak": 9, "exit": 1, "oom": 2, "a b": 3}.items():
        text = cli("show", "-b", f"r.json@{moment}").stdout
        assert accounts(text)["This process"] == size
        assert text == cli("show", "-b", "r.json", "--at", moment).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["r.json@late"], "r.json: there is no moment 'late'; the report has peak, exit, 'warm'"),
        (["r.json@exit", "--at", "peak"], "different moments"),
        (["r.json", "--device", "3"], "did not use device 3"),
        (["r.json", "--top", "0"], "--top"),
        (["r.json", "--top", "3x"], "3x"),
        (["r.json", "--by", "size"], "site, library or kind"),
        (["r.json", "--by", "kind", "--stacks"], "--stacks"),
        (["r.json", "r.json"], "one report"),
        (["absent.json"], "absent.json"),
        ([], "name a report"),
    ],
)
def test_bad_usage(cli, tmp_path, arguments, cause):
    write(tmp_path / "r.json", report(CONTEXT, marks={"warm": [CONTEXT]}))
    done = cli("show", *arguments, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_doubts_are_stated(show):
    sure = show(report(CONTEXT, simulated=False))
    assert not re.search("simulated|Incomplete|Attribution", sure)
    content = report(CONTEXT, gaps=["the disk was full"])
    content["devices"][0].update(attribution="no-nvml", driver_reserved_bytes=None)
    content["process"]["ended"] = "signal 9"
    text = show(content)
    for doubt in ("simulated", "Incomplete: the disk was full", "without NVML", "signal 9"):
        assert doubt in text
    assert "reserve" not in text


def test_several_devices(show):
    content = report(site("small", requested=MIB), site("large", device=1, requested=GIB))
    text = show(content)
    assert re.search(r"device 0 +1 MiB.*\ndevice 1 +1 GiB", text)
    assert "in large" in text and "in small" not in text
    assert "in large" not in show(content, "--device", "0")
    assert all(name in show(content, "--all") for name in ("in small", "in large"))


def test_no_device(show):
    assert "used no device" in show(report() | dict(devices=[]))


def test_directory_of_ranks(cli, tmp_path):
    for rank in (0, 1, 2, 4):
        held = site("f", requested=GIB * (3 if rank == 2 else 1))
        waste = finding("granularity", size=rank * MIB, message=f"Waste of rank {rank}.")
        write(
            tmp_path / f"job/{rank}.json", report(held, rank=rank, world_size=5, findings=[waste])
        )
    text = cli("show", "job").stdout
    assert re.findall(r"^app rank (\d) +(\d) GiB", text, re.M) == list(
        zip("0124", "1131", strict=True)
    )
    assert re.search(r"rank 2 .*differs", text) and re.search(r"Missing: .*rank 3", text)
    assert "and 3 more: Waste of rank 4." in text and "cumemtrace show job/2.json" in text
    assert re.findall(r"^app rank (\d)", cli("show", "job", "-n1").stdout, re.M) == ["0", "2"]
    assert "no report has the moment 'x'" in cli("show", "job@x", status=2).stderr


def test_directory_of_one_report_is_that_report(cli, tmp_path):
    write(tmp_path / "job/r.json", report(CONTEXT))
    assert cli("show", "job").stdout == cli("show", "job/r.json").stdout


@pytest.mark.parametrize("scene", SCENES)
def test_fits_one_screen(show, tmp_path, scene):
    content = with_findings(tmp_path, scene())
    lines = show(content).splitlines()
    assert len(lines) <= 44 and max(map(width, lines)) <= 80
    assert all(line == line.rstrip() for line in lines)
    text = " ".join(" ".join(lines).split())
    for each in content["findings"]:
        assert each["message"] in text
        assert each["advice"] in text or each["severity"] == "info"


@pytest.mark.parametrize("columns", [40, 80])
@pytest.mark.parametrize("height", [1, 5, 12, 24, 60])
def test_compact_form_fits(tmp_path, height, columns):
    path = write(tmp_path / "r.json", with_findings(tmp_path, scenes.healthy_training()))
    lines = tool("compact", path, str(height), env={"COLUMNS": str(columns)}).splitlines()
    assert 0 < len(lines) <= height and max(map(width, lines)) <= columns
    assert height < 12 or columns < 80 or any("train.py:41" in line for line in lines)


def test_users_text_stays_text(show, tmp_path):
    nasty = "a\x1b[2J\n模型%s"
    content = report(
        site(nasty, file=nasty, library=nasty, api=nasty, requested=GIB, granularity=GIB),
        marks={nasty: []},
        gaps=[nasty],
        program=nasty,
        card=nasty,
        others=MIB,
    )
    content["devices"][0]["peak"]["other_processes"][0]["name"] = nasty
    content = with_findings(tmp_path, content)
    for text in (
        show(content),
        show(content, "--stacks", "--all"),
        tool("summary", tmp_path / "r.json"),
    ):
        assert "\x1b" not in text and "\n模" not in text and "a\\x1b[2J\\x0a模型%s" in text


def on_terminal(path, **variables):
    ours, theirs = pty.openpty()
    output = b""
    with subprocess.Popen([COMMAND, "show", path], stdout=theirs, env=variables):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that the other end has closed
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r", "")


def test_colour_only_on_a_terminal(show, tmp_path):
    plain = show(with_findings(tmp_path, scenes.pinned_segment()))
    coloured = on_terminal(tmp_path / "r.json")
    assert "\x1b" not in plain and "\x1b[31m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain
    assert on_terminal(tmp_path / "r.json", NO_COLOR="1") == plain
    assert on_terminal(tmp_path / "r.json", TERM="dumb") == plain


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("gaps", [[], ["one gap", "another"]])
def test_summary_is_short(tmp_path, scene, gaps):
    content = with_findings(tmp_path, scene()) | dict(complete=not gaps, gaps=gaps)
    path = write(tmp_path / "it's a report.json", content)
    lines = tool("summary", path).splitlines()
    assert 3 <= len(lines) <= 5 and all(line.startswith("cumemtrace: ") for line in lines)
    assert "simulated" in lines[0] and shlex.split(lines[-1])[-1] == str(path)
    assert any("incomplete: one gap" in line for line in lines) == bool(gaps)


def test_summary_gives_the_peak_and_the_gravest_finding(tmp_path):
    held = site("f", count=9, requested=2 * GIB, granularity=GIB, base=GIB)
    content = with_findings(tmp_path, report(held, at_exit=[], simulated=False))
    lines = tool("summary", write(tmp_path / "r.json", content)).splitlines()
    assert lines[0] == "cumemtrace: peak 4 GiB on device 0 (Test Card)"
    assert lines[1] == "cumemtrace:   = 2 GiB requested + 1 GiB context + 1 GiB waste"
    assert lines[2].startswith("cumemtrace: warning: 1 GiB") and "app.cu:10" in lines[2]
