"""One device at one moment, in the terms that the plots and the display share."""

from typing import NamedTuple

from ._files import Json
from ._store import Stored
from ._tables import CONTEXT_ITEMS
from ._words import format_size, printable

# As in the HTML report: Okabe and Ito's palette, made for colour-blind readers, and a grey.
COLOURS = {
    "context": "#009e73",
    "requested": "#0072b2",
    "granularity": "#e69f00",
    "fragmentation": "#d55e00",
    "pool_cache": "#cc79a7",
    "managed": "#f0e442",
    "unattributed": "#5b636e",
}
CACHED_COLOUR = "#8ccbf0"


class Part(NamedTuple):
    label: str
    size: int
    colour: str


def spaced(name: str) -> str:
    return name.replace("_", " ")


def moment_words(account: Json) -> str:
    words = {"peak": "at the peak", "exit": "at exit", "oom": "when memory ran out"}
    return words.get(account["kind"], f"at “{printable(account['moment'], 40)}”")


def caveats(processes: list[Json]) -> str:
    """What a reader must know before trusting the figures, such as " (simulated)"."""
    found = {
        "simulated": any(process["simulated"] for process in processes),
        "incomplete": not all(process["complete"] for process in processes),
    }
    words = ", ".join(word for word, applies in found.items() if applies)
    return f" ({words})" if words else ""


class Moment:
    def __init__(self, stored: Stored, account: Json) -> None:
        self._stored = stored
        self.account = account
        self.process: Json = next(stored.tables("processes")).to_pylist()[0]

    def rows(self, table: str) -> list[Json]:
        """The device's rows of a table, at any moment."""
        rows = next(self._stored.tables(table)).to_pylist()
        return [row for row in rows if row["device"] in (self.account["device"], None)]

    def rows_now(self, table: str) -> list[Json]:
        keys = ("kind", "moment", "time_ns")
        return [row for row in self.rows(table) if all(row[k] == self.account[k] for k in keys)]

    def who(self) -> str:
        rank = self.process["rank"]
        name = printable(self.process["program"] or "process", 40)
        name += "" if rank is None else f", rank {rank}"
        return f"{name}, device {self.account['device']}{caveats([self.process])}"

    def card_sum(self) -> str:
        def size(name: str) -> str:
            return format_size(self.account[f"{name}_bytes"])

        return (
            f"{size('total')} on the card = {size('driver_reserved')} driver's reserve"
            f" + {size('other_processes')} other processes + {size('used')} used"
            f" + {size('free')} free"
        )

    def parts(self) -> list[Part]:
        """What is not 0 of `used`, in the finest parts that the report gives."""
        finer = {"requested": self._requested_parts(), "context": self._context_parts()}
        parts = []
        for bucket, colour in COLOURS.items():
            whole = self.account[f"{bucket}_bytes"] or 0
            pieces = [piece for piece in finer.get(bucket, []) if piece.size]
            rest = whole - sum(piece.size for piece in pieces)
            label = "requested: in use" if bucket == "requested" and pieces else spaced(bucket)
            parts += [Part(label, rest, colour), *pieces]
        return [part for part in parts if part.size]

    def _requested_parts(self) -> list[Part]:
        return [
            Part(
                f"requested: cached by {printable(allocator['name'], 32)}",
                (allocator["reserved_bytes"] or 0) - (allocator["allocated_bytes"] or 0),
                CACHED_COLOUR,
            )
            for allocator in self.rows_now("allocators")
            if allocator["backing"] != "pool"
        ]

    def _context_parts(self) -> list[Part]:
        return [
            Part(f"context: {spaced(item)}", self.account[f"{item}_bytes"] or 0, COLOURS["context"])
            for item in CONTEXT_ITEMS
        ]
