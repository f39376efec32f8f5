"""The plots and the notebook's display."""

import io
import json
from html.parser import HTMLParser

import cumemtrace
import harness
import pytest
from harness import MIB
from matplotlib.figure import Figure
from reports import context, finding, report, site, write

HOSTILE = "<script>$\\oops{$</script>"
TILES = site("tiles", count=4, requested=3 * MIB, granularity=MIB)
WEIGHTS = site("weights", requested=64 * MIB)


@pytest.fixture
def load(tmp_path):
    def write_and_load(*contents):
        return cumemtrace.load(*(write(tmp_path / f"{i}.json", c) for i, c in enumerate(contents)))

    return write_and_load


def draw(plot, *arguments, **options):
    ax = plot(*arguments, ax=Figure().add_subplot(), **options)
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=20)
    return ax


def bars_by_label(ax):
    labels = (label.get_text() for label in ax.get_yticklabels())
    return dict(zip(labels, (bar.get_width() for bar in ax.patches), strict=True))


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(run._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data + "|"


def test_the_breakdown(load):
    stray = site(None, api=None, kind="unattributed", unattributed=-2 * MIB)
    run = load(report(context(), TILES, WEIGHTS, stray, marks={"warm": [context(), TILES]}))
    warm = {"context: base": 512 * MIB, "requested": 3 * MIB, "granularity": MIB}
    assert bars_by_label(draw(run.plot_breakdown, "warm")) == warm
    ax = draw(run.plot_breakdown)
    assert bars_by_label(ax) == warm | {"requested": 67 * MIB, "unattributed": -2 * MIB}
    assert ax.get_title("left") == "app, device 0 (simulated): 578 MiB at the peak"


def test_a_framework_s_cache_stands_apart():
    path = harness.ROOT / "examples/reports/resnet.json"
    peak = json.loads(path.read_text())["devices"][0]["peak"]
    (pytorch,) = peak["allocators"]
    bars = bars_by_label(draw(cumemtrace.load(path).plot_breakdown))
    cached = pytorch["reserved_bytes"] - pytorch["allocated_bytes"]
    assert bars["requested: cached by pytorch"] == cached
    assert sum(bars.values()) == peak["used_bytes"]


def test_the_timeline(load):
    run = load(report(context(), TILES, marks={"warm": [context()]}, oom=[context()]))
    ax = draw(run.plot_timeline)
    tops = {area.get_label(): area.get_paths()[0].vertices[:, 1].max() for area in ax.collections}
    assert tops == {"context": 512 * MIB, "requested": 515 * MIB, "granularity": 516 * MIB}
    assert sorted(text.get_text().split(":")[0] for text in ax.texts) == ["out of memory", "warm"]


def test_asked_against_taken(load):
    ax = draw(load(report(context(), TILES, WEIGHTS)).plot_sizes)
    bars = {group.get_label(): [bar.get_width() for bar in group] for group in ax.containers}
    assert bars == {"asked": [3 * MIB, 64 * MIB], "taken": [4 * MIB, 64 * MIB]}
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["up to 1 MiB\n4 live", "up to 64 MiB\n1 live"]


@pytest.mark.parametrize("count", [4, 70])
def test_ranks_side_by_side(load, count):
    run = load(*(report(TILES, *[WEIGHTS] * (r == 2), rank=r) for r in reversed(range(count))))
    ax = draw(run.plot_ranks)
    assert ax.get_title("left").endswith("at most 68 MiB in rank 2")
    if ax.containers:
        tops = [bar.get_y() + bar.get_height() for bar in ax.containers[-1]]
    else:
        tops = list(ax.patches[-1].get_data().values)
    assert tops == [4 * MIB, 4 * MIB, 68 * MIB] + [4 * MIB] * (count - 3)
    assert "rank 2" in draw(run.plot_breakdown).get_title("left")
    assert f"rank {count - 1}" in draw(run.plot_breakdown, report=0).get_title("left")
    assert f"{count} reports (simulated), highest peak 68 MiB" in Page(run).text


def test_what_is_not_there_is_named(load):
    run = load(report(context(), marks={"warm": [context()]}))
    with pytest.raises(ValueError, match="no moment 'cold': there are 'peak', 'exit', 'warm'"):
        run.plot_breakdown("cold")
    with pytest.raises(ValueError, match="no device 3"):
        run.plot_timeline(device=3)


def test_a_process_that_held_nothing(load):
    run = load(report())
    for plot in (run.plot_breakdown, run.plot_timeline, run.plot_sizes, run.plot_ranks):
        assert not draw(plot).patches
    assert "no device used" in Page(load(report() | {"devices": []})).text


def test_users_text_stays_text(load):
    held = site(HOSTILE, file=HOSTILE, api=HOSTILE, requested=MIB)
    content = report(
        held,
        marks={HOSTILE: [held]},
        findings=[finding(HOSTILE, message=HOSTILE, severity=HOSTILE)],
        program=HOSTILE,
        card=HOSTILE,
        gaps=[HOSTILE],
    )
    content["devices"][0]["peak"]["allocators"] = [
        dict(name=HOSTILE, allocated_bytes=1, reserved_bytes=2)
    ]
    run = load(content, report(program="b"))
    page = Page(run)
    assert page.tags <= {"div", "p", "b", "i", "br", "table", "thead", "tbody", "tr", "th", "td"}
    assert f"|{HOSTILE}|" in page.text
    assert "(simulated, incomplete)" in page.text
    for plot in (run.plot_breakdown, run.plot_timeline, run.plot_sizes, run.plot_ranks):
        assert "<script>" in draw(plot).get_title("left")
    assert HOSTILE in [text.get_text() for text in draw(run.plot_timeline).texts]
