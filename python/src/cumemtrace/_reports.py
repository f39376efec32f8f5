"""`load`, and the tables and plots of what it loaded."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from . import _display, _plots
from ._files import ForeignFileError, Json, ReportError, find
from ._moment import Moment
from ._store import Stored
from ._tables import TABLES, records, schema_for_pandas, to_pandas
from ._words import entry, place

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# With more JSON than this, the long tables stay on disk until they are asked for.
MOST_BYTES_KEPT = 64 << 20


def load(*sources: str | os.PathLike[str]) -> Reports:
    """Reads reports. Each source is a report, a directory of them, or a glob.

    Raises ReportError for a file that is damaged or is no report, and OSError for one that cannot
    be opened. In a directory or a glob, JSON of other formats is passed over.
    """
    if not sources:
        raise TypeError("load() needs a report, a directory or a glob")
    listings = [(source, find(source)) for source in map(os.path.expanduser, sources)]
    paths = [
        path for source, found in listings for path in (found if found is not None else [source])
    ]
    keeps_long_tables = sum(map(os.path.getsize, paths)) <= MOST_BYTES_KEPT
    stored: list[Stored] = []
    for source, found in listings:
        count_before = len(stored)
        passed_over = [] if found is None else [ForeignFileError]
        for path in [source] if found is None else found:
            with contextlib.suppress(*passed_over):
                stored.append(Stored(path, len(stored), keeps_long_tables=keeps_long_tables))
        if len(stored) == count_before:
            raise ReportError(f"{source}: no report (*.json) is there")
    return Reports(stored)


class Reports:
    """One or more reports as pandas tables. Get one from `load`.

    Every table has the columns `report` (a row of `processes`) and `rank`, and all but
    `processes` have `device`. Sizes are exact integers; what is unknown is `pandas.NA`.

    A plot of one device shows the fullest one, unless `report` or `device` narrows
    the choice. Each plot draws on `ax`, or on a new figure, and returns its Axes.
    """

    def __init__(self, stored: Iterable[Stored]) -> None:
        self._stored = list(stored)

    def __len__(self) -> int:
        return len(self._stored)

    @cached_property
    def processes(self) -> pd.DataFrame:
        """A row for each report: its file, program and driver, and whether it is complete."""
        return self._table("processes")

    @cached_property
    def accounts(self) -> pd.DataFrame:
        """A row for each device and moment: the buckets, and the rest of the card."""
        return self._table("accounts")

    @cached_property
    def allocators(self) -> pd.DataFrame:
        """A row for each sub-allocator, such as PyTorch's, at each moment."""
        return self._table("allocators")

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each call site: its line, totals, and what it held at the peak and at exit."""
        return self._table("sites")

    @cached_property
    def holdings(self) -> pd.DataFrame:
        """A row for each site that held something, at each moment."""
        return self._table("holdings")

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A row for each call that the report kept; `processes.calls_omitted` counts the rest."""
        return self._table("calls")

    @cached_property
    def timeline(self) -> pd.DataFrame:
        """The buckets over time. Each row holds until the device's next."""
        return self._table("timeline")

    @cached_property
    def findings(self) -> pd.DataFrame:
        """A row for each finding, with its leading site."""
        return self._table("findings")

    def json(self, report: int = 0) -> Json:
        """One whole report, read again from its file, for what no table holds."""
        return self._stored[report].read_again()

    def stack(self, site: int, report: int = 0) -> pd.DataFrame:
        """A site's frames, innermost first."""
        content = self.json(report)
        indexes = entry(content, "sites", site)["stack"]
        with self._stored[report].naming_damage():
            frames = [entry(content, "frames", index) for index in indexes]
            rows = [frame | {"location": place(content, frame)} for frame in frames]
        columns = ["location", "function", "file", "line", "language"]
        return pd.DataFrame(rows, columns=columns).convert_dtypes()

    def to_parquet(self, directory: str | os.PathLike[str]) -> None:
        """Saves each table as `directory`/TABLE.parquet, one report at a time."""
        Path(directory).mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as cleanup:
            # An error must not leave files that look whole.
            drafts = {name: Path(directory, f".{name}.parquet.part") for name in TABLES}
            writers = []
            for draft, part in zip(drafts.values(), self._stored[0].tables(*TABLES), strict=True):
                cleanup.callback(draft.unlink, missing_ok=True)
                writers.append(
                    cleanup.enter_context(pq.ParquetWriter(draft, schema_for_pandas(part)))
                )
            for stored in self._stored:
                for writer, part in zip(writers, stored.tables(*TABLES), strict=True):
                    writer.write_table(part)
            for writer, (name, draft) in zip(writers, drafts.items(), strict=True):
                writer.close()
                draft.replace(Path(directory, f"{name}.parquet"))

    def plot_breakdown(
        self,
        moment: str = "peak",
        *,
        report: int | None = None,
        device: int | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The parts of what the process used at a moment: peak, exit, oom or a mark's name."""
        return _plots.breakdown(self._fullest(moment, report, device), ax)

    def plot_timeline(
        self, *, report: int | None = None, device: int | None = None, ax: Axes | None = None
    ) -> Axes:
        """The buckets stacked over time, with marks and out-of-memory failures."""
        return _plots.timeline(self._fullest("peak", report, device), ax)

    def plot_sizes(
        self,
        moment: str = "peak",
        *,
        report: int | None = None,
        device: int | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Bytes asked against bytes taken, by the mean size of each site's live allocations."""
        return _plots.sizes(self._fullest(moment, report, device), ax)

    def plot_ranks(self, moment: str = "peak", *, ax: Axes | None = None) -> Axes:
        """The buckets of every process and device, side by side."""
        accounts = self._at(moment).sort_values(["rank", "report", "device"])
        return _plots.ranks(records(accounts), records(self.processes), ax)

    def __repr__(self) -> str:
        peaks = self.accounts[self.accounts["kind"] == "peak"]
        return f"<cumemtrace.Reports: {_display.headline(self.processes, peaks)}>"

    def _repr_html_(self) -> str:
        peaks = self.accounts[self.accounts["kind"] == "peak"]
        fullest = None if peaks.empty else self._fullest("peak", None, None)
        return _display.page(self.processes, peaks, fullest)

    def _table(self, name: str) -> pd.DataFrame:
        return to_pandas(part for stored in self._stored for part in stored.tables(name))

    def _at(self, moment: str) -> pd.DataFrame:
        """Each device's last account of that name."""
        accounts = self.accounts
        column = "kind" if moment in ("peak", "exit", "oom") else "moment"
        found = accounts[accounts[column] == moment]
        if found.empty:
            known = ", ".join(map(repr, accounts["moment"].unique()[:20]))
            cause = f"there are {known}" if known else "no device was used"
            raise ValueError(f"no moment {moment!r}: {cause}")
        return found.drop_duplicates(["report", "device"], keep="last")

    def _fullest(self, moment: str, report: int | None, device: int | None) -> Moment:
        accounts = self._at(moment)
        for column, wanted in (("report", report), ("device", device)):
            if wanted is not None:
                accounts = accounts[accounts[column] == wanted]
                if accounts.empty:
                    raise ValueError(f"no {column} {wanted} has the moment {moment!r}")
        account = records(accounts.sort_values("used_bytes", ascending=False, kind="stable")[:1])[0]
        return Moment(self._stored[account["report"]], account)
