"""Measures how far a stretch of this process raises `used`, and finds the lines that did it."""

from __future__ import annotations

import os
import tempfile
from collections import Counter

from . import _live
from ._files import Json, parse
from ._words import entry, format_size, place, printable, site_frame

MOST_DEVICES = 64
MOST_LINES = 5


def _accounts() -> dict[int, _live.Account]:
    found = ((device, _live.read_account(device)) for device in range(MOST_DEVICES))
    return {device: account for device, account in found if account}


class Watch:
    """A context manager. Only a stretch that seems over its limit pays for a report."""

    def __init__(self, name: str) -> None:
        self._opening = _live.fitted(f"start {name}", _live.MARK_BYTES)
        self._closing = f"end {name}"
        self._before: dict[int, _live.Account] = {}
        self._peaks: dict[int, int] = {}
        self._is_recorded = False

    def __enter__(self) -> Watch:
        _live.mark(self._opening)
        self._before = _accounts()
        _live.before_mark.append(self._note_peaks)
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_recorded = _live.mark(self._closing)
        _live.before_mark.remove(self._note_peaks)

    def _note_peaks(self) -> None:
        for device, account in _accounts().items():
            self._peaks[device] = max(self._peaks.get(device, 0), account.interval_peak_bytes)

    def _rise(self, device: int) -> int:
        before = self._before.get(device)
        return self._peaks[device] - (before.used_bytes if before else 0)

    def complaint(self, limit: int) -> str | None:
        """Why the stretch fails `limit`, or None if it passes."""
        if not self._is_recorded:
            return (
                "nothing was measured: this process has made no CUDA context, "
                "or the profiler has stopped recording"
            )
        suspects = [device for device in self._peaks if self._rise(device) > limit]
        if not suspects:
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "report.json")
            if not _live.write_report(path):
                rise = format_size(max(map(self._rise, suspects)))
                return f"use rose by {rise}, and the report that says why could not be written"
            report = parse(path)
        devices = (device for device in report["devices"] if device["ordinal"] in suspects)
        excesses = (self._excess(report, device, limit) for device in devices)
        return "\n".join(filter(None, excesses)) or None

    def _excess(self, report: Json, device: Json, limit: int) -> str | None:
        before = self._before.get(device["ordinal"])
        context = _new_context(report, device, self._marks(device))
        # A device that was reset keeps the little that cuInit took. Any more is a live context.
        if context and before and before.context_bytes > context[1] // 4:
            context = None
        excused = context[1] if context else 0
        taken = self._rise(device["ordinal"]) - excused
        if taken <= limit:
            return None
        simulated = " (simulated)" if report["environment"]["simulated"] else ""
        lines = [
            f"the test took {format_size(taken)} on device {device['ordinal']}{simulated}, "
            f"{format_size(taken - limit)} over its limit of {format_size(limit)}"
        ]
        lines += _culprits(report, device, self._marks(device), context)
        if context:
            where = _site_words(report, context[0])
            lines.append(f"  not counted: {format_size(excused)} for a first context, at {where}")
        return "\n".join(lines)

    def _marks(self, device: Json) -> list[Json]:
        """The device's marks from the opening one on, which holds nothing before a context."""
        marks = [snapshot for snapshot in device["snapshots"] if snapshot["kind"] == "mark"]
        openings = [i for i, mark in enumerate(marks) if mark["name"] == self._opening]
        if device["ordinal"] in self._before and openings:
            return marks[openings[-1] :]
        return [{"time_ns": 0, "sites": []}, *marks]


def _new_context(report: Json, device: Json, marks: list[Json]) -> tuple[int, int] | None:
    """The site and cost of the first context that the stretch made."""
    sites = {
        site["id"]: site
        for site in report["sites"]
        if site["kind"] == "context" and site["device"] == device["ordinal"]
    }
    for call in report["calls"]:
        is_creation = call["site"] in sites and (call["delta_bytes"] or 0) > 0
        if is_creation and call["time_ns"] >= marks[0]["time_ns"]:
            return call["site"], call["delta_bytes"]
    # A long run's list of calls has gaps.
    growth = Counter(_held(marks[-1])) - Counter(_held(marks[0]))
    return min((each for each in growth.items() if each[0] in sites), default=None)


def _culprits(
    report: Json, device: Json, marks: list[Json], context: tuple[int, int] | None
) -> list[str]:
    opening, *later = marks
    highest = max(later, key=lambda mark: mark["interval_peak_bytes"])
    has_peak = device["peak"]["time_ns"] > opening["time_ns"]
    growth: Counter[int] = Counter()
    growth.update(_held(device["peak"] if has_peak else later[-1]))
    growth.subtract(_held(opening))
    growth.subtract(dict([context] if context else []))
    when = "at its peak" if has_peak else "at its end"
    lines = [
        f"  {format_size(size)} {when}: {_site_words(report, site)}"
        for site, size in (+growth).most_common(MOST_LINES)
    ]
    # Only the whole run's peak has a list of sites.
    largest = highest["interval_site"]
    if not has_peak and largest not in (None, context and context[0]):
        lines.insert(0, f"  its largest call: {_site_words(report, largest)}")
    return lines


def _held(snapshot: Json) -> dict[int, int]:
    return {holding["site"]: holding["used_bytes"] for holding in snapshot["sites"]}


def _site_words(report: Json, number: int) -> str:
    site = entry(report, "sites", number)
    frame = site_frame(report, site)
    function = f" in {printable(frame['function'], 80)}" if frame and frame["function"] else ""
    where = printable(place(report, frame) or "no line")
    return f"{where}{function} ({site['api'] or site['kind']})"
