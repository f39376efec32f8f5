"""Each table's columns, and the rows that one report gives it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]

from ._files import Json
from ._words import entry, place, site_frame

BUCKETS = (
    "requested",
    "context",
    "granularity",
    "fragmentation",
    "pool_cache",
    "managed",
    "unattributed",
)
CONTEXT_ITEMS = (
    "base",
    "local_memory",
    "modules",
    "device_heap",
    "streams",
    "graphs",
    "page_tables",
)

INTEGER, TEXT, FLAG = pa.int64(), pa.string(), pa.bool_()
REQUEST = pa.uint64()  # a negative size, cast by the program, is above 2^63
CHOICE = pa.dictionary(pa.int32(), TEXT)
PANDAS_TYPES = {
    INTEGER: pd.Int64Dtype(),
    REQUEST: pd.UInt64Dtype(),
    TEXT: pd.StringDtype("pyarrow"),
    FLAG: pd.BooleanDtype(),
}

LARGEST_REQUEST = 2**64 - 1
LARGEST_REQUEST_ROUNDED = (2**64, 18_446_744_073_709_552_000)  # by a tool that holds doubles


def _columns(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


def _sizes(*names: str) -> list[tuple[str, Any]]:
    return [(f"{name}_bytes", INTEGER) for name in names]


HELD = dict([("live_count", INTEGER), *_sizes("used", *BUCKETS, "managed_requested", "imported")])
HELD_BY_SITE = (
    "live_count",
    "used_bytes",
    "requested_bytes",
    "granularity_bytes",
    "fragmentation_bytes",
)
MOMENT = [("device", INTEGER), *_columns(TEXT, "moment kind"), ("time_ns", INTEGER)]


def _snapshots(report: Json) -> Iterator[tuple[Json, Json, Json]]:
    """Each snapshot's device, the snapshot, and the columns that name it."""
    for device in report["devices"]:
        for snapshot in (device["peak"], device["exit"], *device["snapshots"]):
            kind = snapshot["kind"]
            naming = {
                "device": device["ordinal"],
                "moment": snapshot["name"] if kind == "mark" else kind,
                "kind": kind,
                "time_ns": snapshot["time_ns"],
            }
            yield device, snapshot, naming


def _processes(report: Json) -> Iterator[Json]:
    yield report | report["process"] | report["environment"]


def _accounts(report: Json) -> Iterator[Json]:
    for device, snapshot, naming in _snapshots(report):
        yield device | snapshot | snapshot["context"] | naming | {"card": device["name"]}


def _allocators(report: Json) -> Iterator[Json]:
    for _, snapshot, naming in _snapshots(report):
        yield from (allocator | naming for allocator in snapshot["allocators"])


def _holdings(report: Json) -> Iterator[Json]:
    nothing = dict.fromkeys(HELD, 0)
    for _, snapshot, naming in _snapshots(report):
        yield from (nothing | holding | naming for holding in snapshot["sites"])


def _sites(report: Json) -> Iterator[Json]:
    held: dict[str, dict[int, Json]] = {"peak": {}, "exit": {}}
    for moment, by_site in held.items():
        for device in report["devices"]:
            by_site.update((holding["site"], holding) for holding in device[moment]["sites"])
    for number, site in enumerate(report["sites"]):
        frame = site_frame(report, site)
        row = site | (frame or {}) | {"site": number, "location": place(report, frame)}
        for moment, by_site in held.items():
            holding = by_site.get(number, {})
            row |= {f"{moment}_{name}": holding.get(name, 0) for name in HELD_BY_SITE}
        yield row


def _timeline(report: Json) -> Iterator[Json]:
    for device in report["devices"]:
        yield from (point | {"device": device["ordinal"]} for point in device["timeline"])


def _findings(report: Json) -> Iterator[Json]:
    for finding in report["findings"]:
        first = next(iter(finding["sites"]), None)
        frame = None if first is None else site_frame(report, entry(report, "sites", first))
        yield finding | {"site": first, "location": place(report, frame)}


@dataclass(frozen=True)
class Table:
    rows: Callable[[Json], Iterable[Json]]
    columns: list[tuple[str, Any]]
    is_long: bool = False  # thousands of rows a report

    def of(self, report: Json, number: int, path: str) -> Any:
        """This report's part of the table, in Arrow."""
        common = {"report": number, "rank": report["process"]["rank"], "path": path}
        rows = [row | common for row in self.rows(report)]
        columns = [*_columns(INTEGER, "report rank"), *self.columns]
        return pa.table({name: _array(rows, name, kind) for name, kind in columns})


def _array(rows: list[Json], name: str, kind: Any) -> Any:
    values = [row.get(name) for row in rows]
    if kind is REQUEST:
        values = [LARGEST_REQUEST if each in LARGEST_REQUEST_ROUNDED else each for each in values]
    if kind in (INTEGER, REQUEST) and float in set(map(type, values)):
        raise ValueError(f"'{name}' is not a whole number")
    try:
        return pa.array(values, kind)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"a bad value of '{name}': {error}") from None


TABLES = {
    "processes": Table(
        _processes,
        [
            *_columns(TEXT, "path program host"),
            *_columns(INTEGER, "pid local_rank world_size duration_ns calls_omitted"),
            *_columns(TEXT, "run_id start_time ended tool_version"),
            *_columns(TEXT, "kernel_driver_version libcuda_version cuda_version"),
            *_columns(FLAG, "simulated complete"),
            *_columns(pa.list_(TEXT), "command gaps"),
        ],
    ),
    "accounts": Table(
        _accounts,
        [
            *MOMENT,
            *_sizes("used", *BUCKETS, "other_processes", "free", "driver_reserved", "total"),
            *_sizes(*CONTEXT_ITEMS, "nvml_process", "managed_requested", "imported"),
            *_sizes("interval_peak"),
            *_columns(INTEGER, "interval_site site"),
            ("asked_bytes", REQUEST),
            *_columns(TEXT, "card uuid attribution"),
        ],
    ),
    "allocators": Table(
        _allocators,
        [
            *MOMENT,
            *_columns(TEXT, "name backing"),
            *_sizes("allocated", "reserved", "max_allocated"),
        ],
    ),
    "sites": Table(
        _sites,
        [
            *_columns(INTEGER, "device site"),
            *_columns(TEXT, "location function api kind library kernel"),
            *((f"{at}_{name}", INTEGER) for at in ("peak", "exit") for name in HELD_BY_SITE),
            *_columns(INTEGER, "calls failed"),
            *_columns(REQUEST, "min_requested_bytes max_requested_bytes total_requested_bytes"),
            *_sizes("total_delta", "stack_limit", "migrated_to_device", "migrated_to_host"),
            *_columns(INTEGER, "gpu_page_faults cpu_page_faults line"),
            *_columns(TEXT, "file language key"),
        ],
    ),
    "findings": Table(
        _findings,
        [
            ("device", INTEGER),
            *_columns(TEXT, "rule severity"),
            *_columns(INTEGER, "bytes site"),
            *_columns(TEXT, "location message advice key"),
            ("sites", pa.list_(INTEGER)),
        ],
    ),
    "holdings": Table(_holdings, [*MOMENT, ("site", INTEGER), *HELD.items()], is_long=True),
    "timeline": Table(
        _timeline,
        [*_columns(INTEGER, "device time_ns"), *_sizes("used", *BUCKETS, "other_processes")],
        is_long=True,
    ),
    "calls": Table(
        lambda report: report["calls"],
        [
            *_columns(INTEGER, "device seq time_ns thread site"),
            ("api", CHOICE),
            ("requested_bytes", REQUEST),
            *_sizes("delta", "free_after"),
            *_columns(CHOICE, "source result_name"),
            *_columns(INTEGER, "result frees"),
        ],
        is_long=True,
    ),
}


def to_pandas(parts: Iterable[Any]) -> pd.DataFrame:
    """Joins reports' parts of a table."""
    frame: pd.DataFrame = pa.concat_tables(parts).to_pandas(types_mapper=PANDAS_TYPES.get)
    return frame


def records(frame: pd.DataFrame) -> list[Json]:
    """Rows of plain Python values, with None for what is unknown."""
    rows: list[Json] = pa.Table.from_pandas(frame, preserve_index=False).to_pylist()
    return rows


def schema_for_pandas(part: Any) -> Any:
    """With the notes by which `pandas.read_parquet` keeps integers that have nulls exact."""
    notes = pa.Schema.from_pandas(to_pandas([part]), preserve_index=False).metadata
    return part.schema.with_metadata(notes)


def pack(part: Any) -> bytes:
    """Compresses a part. As Arrow objects, a small one takes several times its size."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, part.schema, options=options) as writer:
        writer.write_table(part)
    return bytes(sink.getvalue())


def unpack(packed: bytes) -> Any:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(packed, options=options).read_all()
