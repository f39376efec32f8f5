"""The Python reader's memory over many ranks, each a copy of a real report. Prints Markdown."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from diff_scale import ROOT, write_job
from tables import print_table

WORK = {
    "`load`, `.accounts`, `.sites`, `.findings`": (
        "run = cumemtrace.load(job); run.accounts, run.sites, run.findings"
    ),
    "`load`, `to_parquet`": "cumemtrace.load(job).to_parquet(job / 'tables')",
    "For comparison: `json.loads` of each, all kept": (
        "[json.loads(path.read_bytes()) for path in job.glob('*.json')]"
    ),
}


def measure(work: str, job: Path) -> str:
    """Peak memory and CPU time, by GNU time."""
    program = f"import cumemtrace, json, pathlib, sys; job = pathlib.Path(sys.argv[1]); {work}"
    done = subprocess.run(
        ["time", "-f", "%U %S %M", sys.executable, "-c", program, job],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python/src")},
        capture_output=True,
        text=True,
        check=True,
    )
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return f"{kibibytes / 1024:,.0f} MiB, {user + system:.1f} s"


def main() -> None:
    content = json.loads((ROOT / "examples/reports/resnet.json").read_text())
    content["process"] |= {"rank": "RANK", "world_size": "WORLD"}
    counts = (1, 1000)
    with tempfile.TemporaryDirectory() as scratch:
        jobs = [write_job(Path(scratch, str(count)), content, count) for count in counts]
        rows = [[name, *(measure(work, job) for job in jobs)] for name, work in WORK.items()]
    print_table(["Ranks", *(f"{count:,}" for count in counts)], rows)


if __name__ == "__main__":
    main()
