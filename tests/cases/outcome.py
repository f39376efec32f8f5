"""What a case printed, and ways to look things up in its report."""

import functools
from pathlib import Path

from harness import ROOT
from invariants import BUCKETS, size


@functools.cache
def marked_lines(marker):
    """The (file name, line) of each line of the cases with the comment `site: marker`."""
    sources = [*ROOT.glob("tests/cases/programs/*.c"), *ROOT.glob("tests/gpu/kernels/*.cu")]
    sources += ROOT.glob("tests/gpu/programs/*.py")
    places = {
        (source.name, number)
        for source in sources
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if line.removesuffix(" */").endswith(f" site: {marker}")
    }
    assert places, f"no line is marked {marker}"
    return places


def buckets(record):
    """The buckets that are not 0, of a snapshot or of a site in one."""
    return {name: size(record, name) for name in BUCKETS if size(record, name)}


def beside_context(record):
    return {name: amount for name, amount in buckets(record).items() if name != "context"}


def waste(record):
    return size(record, "granularity") + size(record, "fragmentation")


def only(items):
    items = list(items)
    assert len(items) == 1, items
    return items[0]


class Outcome:
    """`facts` and `used` are the program's own; the rest is from the report."""

    def __init__(self, run, pid=None):
        self.run, self.pid = run, pid or run.pid
        self.facts, self.used = {}, {}
        for words in map(str.split, run.stdout.splitlines()):
            if len(words) == 3 and words[0] in ("fact", "used"):
                (self.facts if words[0] == "fact" else self.used)[words[1]] = int(words[2])

    @functools.cached_property
    def report(self):
        own = [report for report in self.run.reports if report["process"]["pid"] == self.pid]
        assert own, f"no report\n{self.run.stderr}"
        return only(own)

    @property
    def device(self):
        return only(self.report["devices"])

    @property
    def exit(self):
        return self.device["exit"]

    def snapshots(self, kind):
        every = (shot for device in self.report["devices"] for shot in device["snapshots"])
        return sorted((shot for shot in every if shot["kind"] == kind), key=lambda s: s["time_ns"])

    def at(self, reading):
        """The snapshot of the moment at which the program printed `used[reading]`.

        They are matched from the end, since a framework reads free memory too as it starts.
        """
        return self.snapshots("meminfo")[list(self.used).index(reading) - len(self.used)]

    def place(self, site):
        if site["location"] is None:
            return None
        frame = self.report["frames"][site["location"]]
        return Path(frame["file"] or "").name, frame["line"]

    def sites(self, marker, kind=None):
        """The sites whose location is a line marked `marker`, and of `kind` if one is given.

        The context that a line creates in passing is left out unless `kind` asks for it.
        """
        found = [
            site
            for site in self.report["sites"]
            if self.place(site) in marked_lines(marker)
            and (site["kind"] == kind if kind else site["kind"] != "context")
        ]
        known = [(site["api"], site["kind"], self.place(site)) for site in self.report["sites"]]
        assert found, f"no {kind or ''} site at {marked_lines(marker)} in {known[:40]}"
        return found

    def site(self, marker, kind=None):
        return only(self.sites(marker, kind))

    def calls(self, marker, kind=None):
        ids = {site["id"] for site in self.sites(marker, kind)}
        return [call for call in self.report["calls"] if call["site"] in ids]

    def deltas(self, marker):
        return [call["delta_bytes"] for call in self.calls(marker)]

    def holding(self, site, snapshot=None):
        return only(held for held in (snapshot or self.exit)["sites"] if held["site"] == site["id"])

    def findings(self, rule):
        return [finding for finding in self.report["findings"] if finding["rule"] == rule]

    def finding(self, rule, site=None):
        """The one finding of this rule, or the one that names `site`."""
        found = [one for one in self.findings(rule) if not site or site["id"] in one["sites"]]
        assert len(found) == 1, f"{rule}, site {site and site['id']}: {self.report['findings']}"
        return found[0]

    @property
    def warnings(self):
        return [finding for finding in self.report["findings"] if finding["severity"] != "info"]
