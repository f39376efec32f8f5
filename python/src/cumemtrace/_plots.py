"""The four plots. Their axes count bytes and seconds."""

from __future__ import annotations

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from ._files import Json
from ._moment import COLOURS, Moment, caveats, moment_words, spaced
from ._words import UNITS, format_size, printable, unit_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

WIDTH_INCHES = 9
MOST_SEPARATE_BARS = 64
MOST_LABELS = 16
FAINT = "#8c8c8c"


def _axes(ax: Axes | None, title: str, height: float) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # slow, and tables do not need it

        ax = pyplot.figure(figsize=(WIDTH_INCHES, height), layout="constrained").add_subplot()
    # Users' text may hold dollar signs, which would otherwise start a formula.
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold", pad=12, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def _count_bytes(axis: Axis, highest: int) -> None:
    """Puts the ticks at round binary sizes."""
    from matplotlib.ticker import MultipleLocator

    unit = unit_of(highest // 2)
    axis.set_major_locator(MultipleLocator(2 ** max(0, math.ceil(math.log2(max(highest, 1) / 7)))))
    axis.set_major_formatter(lambda at, _: f"{at / 1024**unit:g} {UNITS[unit]}" if at else "0")
    axis.grid(color=FAINT, alpha=0.25)


def _label_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def _legend(ax: Axes) -> None:
    """Beside the plot, in the order of the stack."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        ax.legend(
            handles[::-1], labels[::-1], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )


def _layers(rows: list[Json]) -> list[tuple[Any, Any, dict[str, Any]]]:
    """The bottom, top and style of each bucket that is not always 0. Negative ones hang below 0."""
    layers = []
    floor = np.zeros(len(rows))
    for bucket, colour in COLOURS.items():
        sizes = np.array([row[f"{bucket}_bytes"] or 0 for row in rows], dtype=float)
        if sizes.any():
            bottom = np.where(sizes < 0, 0, floor)
            style = {"label": spaced(bucket), "facecolor": colour, "linewidth": 0}
            layers.append((bottom, bottom + sizes, style))
            floor = floor + sizes.clip(min=0)
    return layers


def _outline(ax: Axes, places: Any, used: list[int], steps: str) -> None:
    """Shows a brief peak, or one rank among a thousand, whose area is thinner than a pixel."""
    ax.plot(places, used, drawstyle=steps, color=ax.title.get_color(), linewidth=0.7)


def breakdown(moment: Moment, ax: Axes | None) -> Axes:
    parts, used = moment.parts(), moment.account["used_bytes"] or 0
    title = f"{moment.who()}: {format_size(used)} {moment_words(moment.account)}"
    ax = _axes(ax, title, 1.4 + 0.34 * len(parts))
    start = 0
    for row, part in enumerate(parts):
        ax.barh(row, part.size, left=start, height=0.7, color=part.colour, edgecolor=part.colour)
        share = f"{part.size / used:.0%}".replace("-0%", "0%") if used else ""
        label = f"{format_size(part.size)}  {'<1%' if share == '0%' else share}"
        at = (max(start, start + part.size), row)
        ax.annotate(label, at, (5, 0), textcoords="offset points", va="center")
        start += part.size
    highest = sum(part.size for part in parts if part.size > 0)
    ax.set_xlim(0, max(highest, 1) * 1.22)
    ax.set_xlabel(moment.card_sum(), fontsize="small", labelpad=8, loc="right")
    _label_rows(ax, [part.label for part in parts])
    _count_bytes(ax.xaxis, highest)
    return ax


def timeline(peak: Moment, ax: Axes | None) -> Axes:
    highest = peak.account["used_bytes"] or 0
    ax = _axes(ax, f"{peak.who()}: {format_size(highest)} at the peak", 4)
    points, accounts = peak.rows("timeline"), peak.rows("accounts")
    if points:
        first, last = points[0]["time_ns"], max(row["time_ns"] or 0 for row in points + accounts)
        # The last point gets some width, or what was held at the end could not be seen.
        points.append(points[-1] | {"time_ns": last + max((last - first) // 50, 1)})
        seconds = [point["time_ns"] / 1e9 for point in points]
        for bottom, top, style in _layers(points):
            ax.fill_between(seconds, bottom, top, step="post", **style)
        _outline(ax, seconds, [point["used_bytes"] or 0 for point in points], "steps-post")
        ax.set_xlim(seconds[0] - (seconds[-1] - seconds[0]) / 25, seconds[-1])
    lowest = min([0, *(point["unattributed_bytes"] or 0 for point in points)])
    ax.set_ylim(lowest, max(highest - lowest, 1) * 1.08)
    ax.set_xlabel("seconds since the process started")
    _count_bytes(ax.yaxis, highest)
    _legend(ax)
    _draw_events(ax, accounts)
    return ax


def _draw_events(ax: Axes, accounts: list[Json]) -> None:
    """Each mark and failure gets a line. Failures are named first, then marks where they fit."""
    left, right = ax.get_xlim()
    named: list[float] = []
    for kind, line in (("oom", "solid"), ("mark", "dotted")):
        for account in (account for account in accounts if account["kind"] == kind):
            at = (account["time_ns"] or 0) / 1e9
            ax.axvline(at, color=ax.title.get_color(), linestyle=line, linewidth=0.9)
            if all(abs(at - other) > (right - left) / 30 for other in named):
                named.append(at)
                failure = f"out of memory: {format_size(account['asked_bytes'])} asked"
                ax.annotate(
                    failure if kind == "oom" else printable(account["moment"], 28),
                    (at, 1),
                    (-3, -2),
                    xycoords=("data", "axes fraction"),
                    textcoords="offset points",
                    rotation=90,
                    ha="right",
                    va="top",
                    fontsize="small",
                    parse_math=False,
                    bbox={"facecolor": ax.get_facecolor(), "alpha": 0.85, "pad": 1, "linewidth": 0},
                )


def sizes(moment: Moment, ax: Axes | None) -> Axes:
    asked: Counter[int] = Counter()
    taken: Counter[int] = Counter()
    counts: Counter[int] = Counter()
    for held in moment.rows_now("holdings"):
        size = (held["requested_bytes"] or 0) + (held["managed_requested_bytes"] or 0)
        if size > 0 and held["live_count"]:
            power = (math.ceil(size / held["live_count"]) - 1).bit_length()
            asked[power] += size
            taken[power] += held["used_bytes"] or 0
            counts[power] += held["live_count"]
    powers = sorted(asked)
    title = f"{moment.who()}: asked and taken {moment_words(moment.account)}"
    ax = _axes(ax, title, 1.5 + 0.55 * max(len(powers), 1))
    series = (("taken", taken, 0.2, "granularity"), ("asked", asked, -0.2, "requested"))
    for label, totals, shift, bucket in series if powers else ():
        values = [totals[power] for power in powers]
        bars = ax.barh(np.arange(len(powers)) + shift, values, 0.38, color=COLOURS[bucket])
        bars.set_label(label)
        ax.bar_label(bars, [format_size(value) for value in values], padding=4, fontsize="small")
    if not powers:
        ax.text(0.5, 0.5, "no live allocation", transform=ax.transAxes, ha="center")
    highest = max([1, *asked.values(), *taken.values()])
    ax.set_xlim(0, highest * 1.12)
    ax.set_xlabel("sites are grouped by the mean size of their live allocations", fontsize="small")
    _label_rows(ax, [f"up to {format_size(2**p)}\n{counts[p]:,} live" for p in powers])
    _count_bytes(ax.xaxis, highest)
    _legend(ax)
    return ax


def _rank_labels(accounts: list[Json], processes: list[Json]) -> tuple[str, list[str]]:
    """What tells the bars apart, and its value for each."""
    owners = [processes[account["report"]] for account in accounts]
    reports = len({account["report"] for account in accounts})
    for column in ("rank", "program", "pid", "report"):
        if len({owner[column] for owner in owners} - {None}) == reports:
            break
    labels = [printable(owner[column], 20) for owner in owners]
    if len(accounts) == reports:
        return column, labels
    pairs = zip(labels, accounts, strict=True)
    return f"{column}:device", [f"{label}:{account['device']}" for label, account in pairs]


def ranks(accounts: list[Json], processes: list[Json], ax: Axes | None) -> Axes:
    meaning, labels = _rank_labels(accounts, processes)
    used = [account["used_bytes"] or 0 for account in accounts]
    most = f"{format_size(max(used))} in {meaning} {labels[used.index(max(used))]}"
    title = f"Used {moment_words(accounts[0])}{caveats(processes)}: at most {most}"
    ax = _axes(ax, title, 4)
    places = np.arange(len(accounts))
    for bottom, top, style in _layers(accounts):
        if len(accounts) <= MOST_SEPARATE_BARS:
            ax.bar(places, top - bottom, 0.75, bottom, **style)
        else:
            ax.stairs(top, np.arange(len(accounts) + 1) - 0.5, baseline=bottom, fill=True, **style)
    if len(accounts) > MOST_SEPARATE_BARS:
        _outline(ax, places, used, "steps-mid")
    step = 2 ** max(0, math.ceil(math.log2(len(labels) / MOST_LABELS)))
    is_crowded = sum(len(label) + 2 for label in labels[::step]) > 90
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    ax.set_xticks(places[::step], labels[::step], parse_math=False, **slant)
    ax.set_xlabel(meaning)
    ax.set_xlim(-0.6, max(len(accounts), 4) - 0.4)
    ax.set_ylim(top=max(ax.dataLim.y1, 1) * 1.05)
    _count_bytes(ax.yaxis, max(used))
    _legend(ax)
    return ax
