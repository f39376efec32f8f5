"""Time under each tool, over bare time.

Two things hide a ratio such as 1.02. A machine's speed drifts, so all processes stay alive and take
turns at short batches, in shuffled order and on one CPU, and a batch is compared only with the bare
batches of its own pass. And one process can be a little faster than its twin for life, so there are
several of each kind, and their range is shown: the bare processes' own range is the noise.
"""

import contextlib
import os
import random
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tables import mebibytes, print_table
from worker import BARE, PROFILED, Tool, Worker, WorkerError


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    count: int  # Operations in a batch.
    lead_in: int  # Untimed ones before it, which bring the caches and the GPU back to this process.
    passes: int


WORKLOADS = [
    Workload("small", "small: allocate and free 4 KiB", 800, 100, 40),
    Workload("large", "large: allocate and free 4 MiB", 30, 5, 50),
    Workload("async", "async: 4 KiB from a pool, and back", 2000, 200, 40),
    Workload("launch", "launch: an empty kernel", 500, 100, 60),
    Workload("threads", "threads: small, on 8 threads", 2000, 0, 24),
    Workload("step", "step: a small PyTorch transformer", 1, 1, 40),
]
WARM_UP_BATCHES = 2
PASSES_OF_OTHER_TOOLS = 9  # They are slow, and far enough from 1 to need no more.


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    workloads: Sequence[Workload]
    tools: Sequence[Tool]  # Bare and profiled come first.
    processes: int
    variables: Mapping[str, str] = field(default_factory=dict)
    measures_memory: bool = False
    shares_card: bool = True  # Each simulated process has a card of its own.


@dataclass
class Results:
    card: str = ""
    # By workload and tool: for each process, the nanoseconds of each of its batches.
    times: dict[Workload, dict[str, list[list[int]]]] = field(default_factory=dict)
    memory_added: dict[str, int] = field(default_factory=dict)


def ratios(processes: Sequence[Sequence[int]], bare: Sequence[Sequence[int]]) -> list[float]:
    """For each process, the median over passes of its time over that pass's bare time."""
    baselines = [statistics.median(times) for times in zip(*bare, strict=True)]
    return [
        statistics.median(time / baseline for time, baseline in zip(times, baselines, strict=False))
        for times in processes
    ]


def ratio_of_totals(processes: Sequence[Sequence[int]], bare: Sequence[Sequence[int]]) -> float:
    """Noisier than the medians, but a rare long pause counts in it."""
    return statistics.median(map(sum, processes)) / statistics.median(map(sum, bare))


class Race:
    def __init__(self, program: Program, stack: contextlib.ExitStack) -> None:
        self.program = program
        self.stack = stack
        self.workers: list[Worker] = []

    @contextlib.contextmanager
    def _may_drop_out(self, worker: Worker) -> Iterator[None]:
        """Another tool's failure loses only its own figures."""
        try:
            yield
        except WorkerError as error:
            if worker.tool is BARE or worker.tool.is_ours:
                raise
            print(f"bench: left out {error}", file=sys.stderr)
            self.workers.remove(worker)

    def start(self, tools: Sequence[Tool]) -> None:
        """Starts and warms up a process for each, all at once."""
        warm_up = [*self.program.workloads] * WARM_UP_BATCHES
        new = []
        for tool in tools:
            worker = Worker(tool, self.program.command, self.program.variables)
            self.stack.callback(worker.close)
            new.append(worker)
            for workload in warm_up:
                worker.send(workload.name, workload.lead_in + workload.count // 8)
        self.workers += new
        for worker in new:
            with self._may_drop_out(worker):
                for _ in warm_up:
                    worker.receive()

    def start_and_weigh(self, tools: Sequence[Tool]) -> dict[str, int]:
        """Starts them one by one. Gives the device memory of each beyond that of the first."""
        # The driver takes 64 KiB more for every third process or so, whatever it runs under. So
        # the first is weighed and ended, and the second is weighed in the same place.
        sizes = {}
        for tool in tools:
            before = self.workers[0].ask("used")
            self.start([tool])
            if self.workers[-1].tool is tool:
                witness = self.workers[0 if self.program.shares_card else -1]
                sizes[tool.name] = witness.ask("used") - before
            if tool is tools[0]:
                self.workers.pop().close()
        self.start(tools[:1])
        return {name: size - sizes[tools[0].name] for name, size in sizes.items()}

    def run(self, workload: Workload, effort: float) -> dict[str, list[list[int]]]:
        shuffler = random.Random(0)
        racing = self.workers
        times: dict[Worker, list[int]] = {worker: [] for worker in self.workers}
        for number in range(max(1, round(workload.passes * effort))):
            if number == PASSES_OF_OTHER_TOOLS:
                racing = [worker for worker in racing if worker.tool in (BARE, PROFILED)]
            racing = [worker for worker in racing if worker in self.workers]
            for worker in shuffler.sample(racing, len(racing)):
                with self._may_drop_out(worker):
                    worker.send(workload.name, workload.lead_in)
                    worker.send(workload.name, workload.count)
                    worker.receive()
                    times[worker].append(worker.receive())
        by_tool: dict[str, list[list[int]]] = {}
        for worker in self.workers:
            by_tool.setdefault(worker.tool.name, []).append(times[worker])
        return by_tool


@contextlib.contextmanager
def off_the_workers_cpu() -> Iterator[None]:
    """This process wakes while a batch is timed, and must not take the CPU from it."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


def measure(program: Program, effort: float, results: Results) -> None:
    twins = [BARE, PROFILED] * (program.processes - 1)
    with contextlib.ExitStack() as stack:
        race = Race(program, stack)
        if program.measures_memory:
            race.start(twins[:1])
            results.memory_added = race.start_and_weigh(program.tools)
            race.start(twins[1:])
        else:
            race.start([*program.tools, *twins])
        with off_the_workers_cpu():
            for workload in program.workloads:
                results.times[workload] = race.run(workload, effort)
        for worker in race.workers:
            worker.dismiss()
        for worker in race.workers:
            if worker.tool.is_ours:
                report = worker.report()
                driver = report["environment"]["kernel_driver_version"]
                results.card = f"{report['devices'][0]['name']}, driver {driver}"


def spread(values: Sequence[float]) -> str:
    return f"{min(values):.3f} to {max(values):.3f}"


def duration(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e6:.1f} ms" if nanoseconds >= 1e6 else f"{nanoseconds / 1e3:.2f} µs"


def main_row(workload: Workload, times: Mapping[str, list[list[int]]]) -> list[str]:
    bare, profiled = times[BARE.name], times[PROFILED.name]
    each = statistics.median(map(statistics.median, bare)) / workload.count
    ratio = statistics.median(ratios(profiled, bare))
    return [
        workload.title,
        duration(each),
        duration(each * (ratio - 1)),
        f"**{ratio:.3f}**",
        spread(ratios(profiled, bare)),
        spread(ratios(bare, bare)),
        f"{ratio_of_totals(profiled, bare):.3f}",
    ]


def comparison_row(
    workload: Workload, times: Mapping[str, list[list[int]]], tools: Sequence[Tool]
) -> list[str]:
    return [workload.name] + [
        f"{statistics.median(ratios(times[tool.name], times[BARE.name])):.2f}"
        if tool.name in times
        else ""
        for tool in tools
    ]


def show(results: Results, tools: Sequence[Tool], simulated: bool) -> None:
    print(f"## Time over bare time: {'SIMULATED ' if simulated else ''}{results.card}\n")
    if simulated:
        print(
            "The simulated driver is far faster than a real one: these are not a card's ratios.\n"
        )
    print_table(
        [
            "Work",
            "Bare",
            "Added",
            "cumemtrace",
            "Range of processes",
            "Range of bare ones",
            "By total time",
        ],
        [main_row(workload, times) for workload, times in results.times.items()],
    )
    ran = {name for times in results.times.values() for name in times}
    tools = [tool for tool in tools if tool is not BARE and tool.name in ran]
    rows = [comparison_row(workload, times, tools) for workload, times in results.times.items()]
    if added := results.memory_added:
        sizes = [mebibytes(added[tool.name]) if tool.name in added else "" for tool in tools]
        rows.append(["device memory added", *sizes])
    print_table(["Work", *(tool.title for tool in tools)], rows)
