"""How `check` and `diff` scale, on synthetic reports. Needs no GPU; prints Markdown.

Peak memory is measured by GNU time, as a child of Python would start with Python's own.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(os.environ.get("CUMEMTRACE_BUILD", ROOT / "build")) / "bin" / "cumemtrace"
RANK_SITES = 1_000
REPEATS = 3


def report(site_count: int, growth: int = 0) -> dict[str, Any]:
    """Every site has its own key and function, and holds `growth` bytes more than without."""
    sizes = [512 * (1 + index * 7919 % 1000) + growth for index in range(site_count)]
    holdings = [
        {"site": index, "live_count": 1, "used_bytes": size, "requested_bytes": size}
        for index, size in enumerate(sizes)
    ]
    account = {"used_bytes": sum(sizes), "requested_bytes": sum(sizes), "sites": holdings}
    return {
        "schema": "cumemtrace/1",
        "complete": True,
        "process": {"program": "app", "rank": "RANK", "world_size": "WORLD"},
        "devices": [
            {"ordinal": 0, "peak": {"kind": "peak", **account}, "exit": {"kind": "exit", **account}}
        ],
        "sites": [
            {
                "id": index,
                "key": f"{index * 0x9E3779B97F4A7C15 % 2**64:016x}",
                "api": "cudaMalloc",
                "kind": "device",
                "library": "app",
                "location": index,
                "stack": [index],
            }
            for index in range(site_count)
        ],
        "frames": [
            {"function": f"layer{index}(int)", "file": "/src/app.cu", "line": index + 1}
            for index in range(site_count)
        ],
    }


def write_job(folder: Path, content: dict[str, Any], ranks: int) -> Path:
    folder.mkdir()
    text = json.dumps(content, separators=(",", ":")).replace('"WORLD"', str(ranks))
    for rank in range(ranks):
        (folder / f"{rank}.json").write_text(text.replace('"RANK"', str(rank)))
    return folder


def measure(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds and peak MiB of a command whose gate fails, so that it does all its work."""
    done = subprocess.run(
        ["time", "-f", "%U %S %M", COMMAND, *arguments], capture_output=True, text=True
    )
    if done.returncode != 1:
        raise RuntimeError(f"{arguments[0]} exited with {done.returncode}: {done.stderr}")
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes / 1024


def print_check(scratch: Path) -> None:
    print(f"| `check`, reports of {RANK_SITES:,} sites | CPU seconds | Peak MiB | Memory ratio |")
    print("|--:|--:|--:|--:|")
    first = 0.0
    for ranks in (16, 128, 1024):
        job = write_job(scratch / f"job{ranks}", report(RANK_SITES), ranks)
        seconds, memory = measure("check", job, "--max", "peak.used=0")
        first = first or memory
        print(f"| {ranks:,} | {seconds:.2f} | {memory:.1f} | {memory / first:.2f} |")


def print_diff(scratch: Path) -> None:
    print("| `diff`, sites that all changed | CPU seconds | Peak MiB | Time ratio |")
    print("|--:|--:|--:|--:|")
    first = 0.0
    for sites in (10_000, 100_000):
        old = write_job(scratch / f"old{sites}", report(sites), 1) / "0.json"
        new = write_job(scratch / f"new{sites}", report(sites, growth=512), 1) / "0.json"
        seconds, memory = min(
            measure("diff", old, new, "--fail-above", "peak.used=0") for _ in range(REPEATS)
        )
        first = first or seconds
        print(f"| {sites:,} | {seconds:.2f} | {memory:.1f} | {seconds / first:.1f} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print_check(Path(scratch))
        print()
        print_diff(Path(scratch))


if __name__ == "__main__":
    main()
