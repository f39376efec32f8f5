#!/usr/bin/env python3
"""Prints a Markdown table of where each workload's memory was, in MiB.

FOLDER is what $CUMEMTRACE_TEST_REPORTS named during a run of test_frameworks.py.
"""

import argparse
import json
from pathlib import Path

COLUMNS = {
    "Used": "used",
    "Requested": "requested",
    "Context": "context",
    "Granularity": "granularity",
    "Fragmentation": "fragmentation",
    "Pool cache": "pool_cache",
    "Managed": "managed",
    "Unattributed": "unattributed",
}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    folder = parser.parse_args().folder
    paths = sorted(folder.glob("workload-*.json"), key=lambda path: path.stem)
    if not paths:
        parser.error(f"{folder} holds no workload-*.json")

    print_row("Workload", "Moment", *COLUMNS)
    print_row("---", "---", *["---:"] * len(COLUMNS))
    for path in paths:
        device = json.loads(path.read_bytes())["devices"][0]
        for moment in ("peak", "exit"):
            sizes = [device[moment][f"{bucket}_bytes"] for bucket in COLUMNS.values()]
            cells = ["unknown" if size is None else f"{size / 2**20:,.1f}" for size in sizes]
            print_row(path.stem.removeprefix("workload-"), moment, *cells)


if __name__ == "__main__":
    main()
