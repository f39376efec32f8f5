"""Measures what cumemtrace costs, and prints Markdown tables."""

import argparse
import ctypes
import importlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Callable, Sequence

import host
import overhead
from overhead import WORKLOADS, Program, Results
from worker import BARE, BUILD, PROFILED, ROOT, SIMULATED_DRIVER, Tool, WorkerError, cumemtrace

SECTIONS = ["time", "host", "diff", "plan", "reader"]
TOOLS = ["every-call", "nsys", "sanitizer", "history"]
NSYS_FLAGS = ["--trace=cuda", "--cuda-memory-usage=true", "--sample=none", "--cpuctxsw=none"]


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    workloads = [workload.name for workload in WORKLOADS]
    parser.add_argument(
        "sections",
        nargs="*",
        type=some_of(SECTIONS),
        metavar="SECTION",
        help=f"{', '.join(SECTIONS)} (default: all)",
    )
    parser.add_argument(
        "--workloads",
        type=some_of(workloads),
        default=workloads,
        metavar="LIST",
        help=f"some of {','.join(workloads)} (default: all that can run)",
    )
    parser.add_argument(
        "--tools",
        type=some_of(TOOLS),
        default=TOOLS,
        metavar="LIST",
        help=f"to compare with: none, or some of {','.join(TOOLS)} (default: all installed)",
    )
    parser.add_argument(
        "--nsys",
        default=os.environ.get("NSYS", "nsys"),
        metavar="PATH",
        help="Nsight Systems (default: $NSYS, or nsys)",
    )
    parser.add_argument(
        "--processes",
        type=int,
        default=5,
        metavar="N",
        help="bare processes, and as many profiled; each holds a context (default: 5)",
    )
    parser.add_argument(
        "--effort",
        type=float,
        default=1.0,
        metavar="FACTOR",
        help="scales the passes of `time` and the calls of `host` (default: 1)",
    )
    parser.add_argument(
        "--simulated",
        action="store_true",
        help="use the simulated driver even where there is a real one",
    )
    options = parser.parse_args()
    if options.processes < 2 or not options.effort > 0:
        parser.error("--processes must be at least 2, and --effort above 0")
    options.sections = [name for names in options.sections for name in names] or SECTIONS
    return options


def has_driver() -> bool:
    try:
        return not hasattr(ctypes.CDLL("libcuda.so.1"), "cumemtrace_simulated_driver")
    except OSError:
        return False


def note(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr)


def find_tools(options: argparse.Namespace, simulated: bool) -> list[Tool]:
    tools = [cumemtrace("every-call", "cumemtrace, every-call", CUMEMTRACE_MEASURE="every-call")]
    if not simulated:
        tools += [
            Tool("nsys", "Nsight Systems", wrapper=[options.nsys, "profile", *NSYS_FLAGS]),
            Tool(
                "sanitizer", "compute-sanitizer", wrapper=["compute-sanitizer", "--leak-check=full"]
            ),
            Tool("history", "PyTorch memory history", {"BENCH_MEMORY_HISTORY": "1"}),
        ]
    found = [BARE, PROFILED]
    for tool in (tool for tool in tools if tool.name in options.tools):
        if tool.wrapper and not shutil.which(tool.wrapper[0]):
            note(f"left out {tool.title}: {tool.wrapper[0]} was not found")
        else:
            found.append(tool)
    return found


def list_programs(options: argparse.Namespace, tools: list[Tool], simulated: bool) -> list[Program]:
    left_out = {"launch", "step"} if simulated else set()
    if not importlib.util.find_spec("torch"):
        left_out.add("step")
    if missed := sorted(left_out.intersection(options.workloads)):
        note(f"left out {' and '.join(missed)}: no {'GPU' if simulated else 'PyTorch'}")
    chosen = [w for w in WORKLOADS if w.name in options.workloads and w.name not in left_out]
    native = Program(
        [str(BUILD / "bench" / ("workloads-simulated" if simulated else "workloads"))],
        [workload for workload in chosen if workload.name != "step"],
        [tool for tool in tools if tool.name != "history"],
        options.processes,
        SIMULATED_DRIVER if simulated else {},
        measures_memory=True,
        shares_card=not simulated,
    )
    # compute-sanitizer checks each memory access of a kernel: a step would take far too long.
    step = Program(
        [sys.executable, str(ROOT / "bench" / "torch_step.py")],
        [workload for workload in chosen if workload.name == "step"],
        [tool for tool in tools if tool.name != "sanitizer"],
        options.processes,
    )
    return [program for program in (native, step) if program.workloads]


def time_section(options: argparse.Namespace) -> None:
    simulated = options.simulated or not has_driver()
    tools = find_tools(options, simulated)
    results = Results()
    try:
        for program in list_programs(options, tools, simulated):
            overhead.measure(program, options.effort, results)
    finally:
        if results.times:  # Time on a GPU is too dear to lose with a later failure.
            overhead.show(results, tools, simulated)


def main() -> None:
    options = parse_options()
    if not (BUILD / "lib" / "libcumemtrace.so").exists():
        sys.exit(f"bench: {BUILD} holds no build of cumemtrace")
    os.environ["CUMEMTRACE_BUILD"] = str(BUILD)
    del sys.argv[1:]
    try:
        for section in options.sections:
            if section == "time":
                time_section(options)
            elif section == "host":
                host.main(options.effort)
            else:
                importlib.import_module(f"{section}_scale").main()
                print(flush=True)
    except (WorkerError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
