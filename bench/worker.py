"""A process under test, which runs a batch of work when it is asked to.

It is reached by two named pipes, because a tool that wraps it may keep its standard streams.
"""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CUMEMTRACE_BUILD", ROOT / "build")).resolve()
SIMULATED_DRIVER = {"LD_LIBRARY_PATH": f"{BUILD}/sim:{BUILD}/sim/nvml"}
PATIENCE_SECONDS = 120


class WorkerError(Exception):
    pass


@dataclass(frozen=True)
class Tool:
    """A way to run a program. `wrapper` goes before its command."""

    name: str
    title: str
    variables: Mapping[str, str] = field(default_factory=dict)
    wrapper: Sequence[str] = ()
    is_ours: bool = False


def cumemtrace(name: str, title: str, **variables: str) -> Tool:
    library = str(BUILD / "lib" / "libcumemtrace.so")
    fixed = {"LD_PRELOAD": library, "CUMEMTRACE_OUTPUT": "report.json"}
    return Tool(name, title, fixed | variables, is_ours=True)


BARE = Tool("bare", "Bare")
PROFILED = cumemtrace("profiled", "cumemtrace")


class Worker:
    def __init__(self, tool: Tool, command: Sequence[str], variables: Mapping[str, str]) -> None:
        self.tool = tool
        self._temporary = tempfile.TemporaryDirectory(prefix="cumemtrace-bench-")
        self.folder = Path(self._temporary.name)
        pipes = [self.folder / "requests", self.folder / "replies"]
        for pipe in pipes:
            os.mkfifo(pipe)
        # Open both ways, so as not to wait for a worker that never starts.
        self._requests = open(pipes[0], "r+b", buffering=0)  # noqa: SIM115
        self._replies = open(pipes[1], "r+b", buffering=0)  # noqa: SIM115
        cpu = max(os.sched_getaffinity(0))
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*tool.wrapper, *command, *map(str, pipes), str(cpu)],
                env={**os.environ, **variables, **tool.variables},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _failure(self, what: str) -> WorkerError:
        log = (self.folder / "log").read_text(errors="replace")[-1000:].strip()
        return WorkerError(f"{self.tool.title}: {what}\n{log}")

    def send(self, name: str, count: int = 0) -> None:
        self._requests.write(f"{name} {count}\n".encode())

    def receive(self) -> int:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not select.select([self._replies], [], [], 0.2)[0]:
            if self.process.poll() is not None:
                raise self._failure(f"ended with status {self.process.returncode}")
            if time.monotonic() > deadline:
                raise self._failure(f"no answer in {PATIENCE_SECONDS} s")
        line = b""
        while not line.endswith(b"\n"):
            line += self._replies.read(1)
        return int(line)

    def ask(self, name: str, count: int = 0) -> int:
        self.send(name, count)
        return self.receive()

    def dismiss(self) -> None:
        """Tells the program to exit, and does not wait for it."""
        self._requests.close()

    def report(self) -> Any:
        """Lets the program exit and reads its report, which shows that it was profiled."""
        self.dismiss()
        status = self.process.wait()
        path = self.folder / "report.json"
        if status != 0 or not path.exists():
            raise self._failure(f"ended with status {status} and no usable report")
        report = json.loads(path.read_text())
        if not report["complete"]:
            raise self._failure(f"the report is incomplete: {report['gaps']}")
        return report

    def close(self) -> None:
        """Ends the process. Another tool's own report is of no use here, so it gets little time."""
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self._replies.close()
        self._temporary.cleanup()
