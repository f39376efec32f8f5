"""Runs programs for the tests, bare or profiled, on the simulated driver or on a real one.

    done = harness.run([program, "argument"], tmp_path, Simulated(card="gtx480"))
    done.stdout, done.stderr, done.returncode, done.report, done.reports

Every report goes through `load_report`, which checks what must hold in all of them.
"""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from invariants import check_report, parse_report

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CUMEMTRACE_BUILD", ROOT / "build")).resolve()
LIBRARY = BUILD / "lib" / "libcumemtrace.so"
COMMAND = BUILD / "bin" / "cumemtrace"
SIM = BUILD / "sim"

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
TIMEOUT = 120


@dataclass(frozen=True)
class Simulated:
    """A machine made of the simulated driver; tests/sim/README.md explains each setting."""

    card: str = "h100"
    devices: int = 1
    nvml: bool = True
    shared: Path | None = None  # processes that name the same file share the cards
    host_pids: bool = False
    compat: bool = False  # the newer driver library

    def variables(self):
        folders = [SIM / "compat"] * self.compat + [SIM] + [SIM / "nvml"] * self.nvml
        return {
            "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders)),
            "CUDA_VISIBLE_DEVICES": None,
            "CUSIM_CARD": self.card,
            "CUSIM_DEVICES": self.devices,
            "CUSIM_STATE": self.shared,
            "CUSIM_HOST_PIDS": "1" if self.host_pids else None,
        }


@dataclass(frozen=True)
class Real:
    """This machine as it is, with whatever driver it has."""

    def variables(self):
        return {}


SIMULATED, REAL = Simulated(), Real()


@functools.cache
def real_card():
    """The name of this machine's first GPU, or None."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, timeout=TIMEOUT)
    return done.stdout.strip() if done.returncode == 0 else None


@functools.cache
def sanitizer_runtimes():
    """Those of a sanitized build that must be preloaded ahead of the library."""
    linked = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True).stdout
    return re.findall(r"=> (\S*lib[at]san\.so\S*)", linked)


def environment(driver=SIMULATED, preload=False, env=None):
    """The variables for a program. A value of None in `env` removes the variable."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("CUMEMTRACE_", "CUSIM_"))}
    variables |= driver.variables()
    if preload:
        variables["LD_PRELOAD"] = ":".join([*sanitizer_runtimes(), str(LIBRARY)])
        if sanitizer_runtimes():
            # The programs leak on purpose, and the real driver maps the shadow gap.
            variables["ASAN_OPTIONS"] = "detect_leaks=0:protect_shadow_gap=0"
    variables |= env or {}
    return {name: str(value) for name, value in variables.items() if value is not None}


def load_report(path, simulated=None, name=None):
    """Parses and checks a report, and keeps a copy if $CUMEMTRACE_TEST_REPORTS names a folder."""
    if folder := os.environ.get("CUMEMTRACE_TEST_REPORTS"):
        _keep_copy(Path(path), Path(folder), name)
    report = parse_report(Path(path))
    check_report(report)
    if simulated is not None:
        assert report["environment"]["simulated"] is simulated
    return report


def _keep_copy(path, folder, name):
    test = os.environ.get("PYTEST_CURRENT_TEST", "report").split("::")[-1].rsplit(" (", 1)[0]
    stem = re.sub(r"[^\w.-]+", "-", name or test).strip("-")[:200]
    folder.mkdir(parents=True, exist_ok=True)
    copy, number = folder / f"{stem}.json", 1
    while copy.exists():
        number += 1
        copy = folder / f"{stem}.{number}.json"
    shutil.copyfile(path, copy)


@dataclass
class Run:
    """A program that has ended. Its reports are the files `cumemtrace.*.json` in `directory`."""

    pid: int
    returncode: int
    stdout: str
    stderr: str
    directory: Path
    simulated: bool
    name: str | None = None

    @functools.cached_property
    def reports(self):
        paths = sorted(self.directory.glob("cumemtrace.*.json"))
        return [load_report(path, self.simulated, self.name) for path in paths]

    @property
    def report(self):
        assert len(self.reports) == 1, f"{len(self.reports)} reports\n{self.stderr}"
        return self.reports[0]


@contextlib.contextmanager
def start(argv, directory, driver=SIMULATED, *, preload=True, env=None):
    """Gives the running program, with text pipes. On leaving, it and its children are killed."""
    Path(directory).mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(
        [arg if isinstance(arg, bytes) else str(arg) for arg in argv],
        cwd=directory,
        env=environment(driver, preload, env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(
    argv,
    directory,
    driver=SIMULATED,
    *,
    preload=True,
    env=None,
    stdin="",
    status=0,
    timeout=TIMEOUT,
    name=None,
):
    """Runs a program to its end in `directory`. It must exit with `status`, unless that is None."""
    with start(argv, directory, driver, preload=preload, env=env) as process:
        stdout, stderr = process.communicate(stdin, timeout)
    if status is not None:
        assert process.returncode == status, f"{argv}: {process.returncode}\n{stdout}\n{stderr}"
    simulated = isinstance(driver, Simulated)
    return Run(process.pid, process.returncode, stdout, stderr, Path(directory), simulated, name)
