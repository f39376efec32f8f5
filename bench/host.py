"""What the profiler takes of the host's memory and disk, on the simulated driver."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from tables import mebibytes, print_table
from worker import BARE, BUILD, SIMULATED_DRIVER, Tool, Worker, WorkerError, cumemtrace

KEEPING_JOURNAL = cumemtrace("profiled", "cumemtrace", CUMEMTRACE_KEEP_JOURNAL="1")


@dataclass
class Usage:
    peak: int  # Resident, with the pages of the mapped journal.
    heap: int  # Resident and backed by no file, at the end.
    journal: int = 0
    report: int = 0


def run(tool: Tool, workload: str, count: int) -> Usage:
    program = [str(BUILD / "bench" / "workloads-simulated")]
    with contextlib.closing(Worker(tool, program, SIMULATED_DRIVER)) as worker:
        worker.ask(workload, count)
        lines = Path(f"/proc/{worker.process.pid}/status").read_text().splitlines()
        sizes = {
            line.split(":")[0]: int(line.split()[1]) * 1024 for line in lines if line.endswith("kB")
        }
        usage = Usage(sizes["VmHWM"], sizes["RssAnon"])
        if tool.is_ours:
            recorded = sum(site["calls"] for site in worker.report()["sites"])
            if recorded < count:
                raise WorkerError(f"the report has {recorded} calls of at least {count}")
            usage.journal = (worker.folder / "report.json.journal").stat().st_size
            usage.report = (worker.folder / "report.json").stat().st_size
        return usage


def added(workload: str, count: int) -> Usage:
    bare, usage = run(BARE, workload, count), run(KEEPING_JOURNAL, workload, count)
    return Usage(usage.peak - bare.peak, usage.heap - bare.heap, usage.journal, usage.report)


def row(title: str, usage: Usage) -> list[str]:
    return [title, *map(mebibytes, [usage.peak, usage.heap, usage.journal, usage.report])]


def main(effort: float) -> None:
    few, many, live = (max(2, round(count * effort)) for count in (10**6, 50 * 10**6, 10**6))
    print("## Host memory and disk: SIMULATED driver\n")
    rows = [row(f"{n:,} calls, two live", added("small", n // 2)) for n in (few, many)]
    kept = added("keep", live)
    rows.append(row(f"{live:,} live allocations", kept))
    print_table(["Work", "Peak RSS added", "Heap added", "Journal", "Report"], rows)
    print(
        f"A live allocation takes {kept.heap / live:.0f} B of heap, and {kept.peak / live:.0f} B "
        "of peak RSS, which counts the pages of the mapped journal.\n"
    )
