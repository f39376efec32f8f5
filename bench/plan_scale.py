"""Times `cumemtrace plan` on 100,000 and on 1,000,000 calls, and prints Markdown."""

import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(os.environ.get("CUMEMTRACE_BUILD", ROOT / "build")) / "bin" / "cumemtrace"
SMALL, LARGE = 100_000, 1_000_000
REPEATS = 7


def write_trace(path: Path, calls: int, free_share: float) -> None:
    """Random requests of up to 512 KiB. Unless half are frees, what is live grows with `calls`."""
    chance = random.Random(calls)
    live: list[int] = []
    with path.open("w") as out:
        out.write("op,id,bytes\n")
        for number in range(calls):
            if live and chance.random() < free_share:
                index = chance.randrange(len(live))
                live[index], live[-1] = live[-1], live[index]
                out.write(f"free,{live.pop()},\n")
            else:
                live.append(number)
                out.write(f"alloc,{number},{int(2 ** chance.uniform(0, 19))}\n")


def seconds(trace: Path) -> float:
    argv = [str(COMMAND), "plan", "--format=json", "--free=1TiB", f"--calls={trace}"]
    start = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    print(f"| Trace | {SMALL:,} calls | {LARGE:,} calls | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        traces = {calls: Path(folder, f"{calls}.csv") for calls in (SMALL, LARGE)}
        for name, free_share in (("half are frees", 0.5), ("a third are frees", 1 / 3)):
            for calls, trace in traces.items():
                write_trace(trace, calls, free_share)
            rounds = [[seconds(trace) for trace in traces.values()] for _ in range(REPEATS)]
            small, large = (min(times) for times in zip(*rounds, strict=True))
            print(f"| {name} | {small * 1e3:.0f} ms | {large * 1e3:.0f} ms | {large / small:.1f} |")


if __name__ == "__main__":
    main()
