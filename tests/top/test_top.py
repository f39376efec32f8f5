"""`cumemtrace top`, on Python programs on the simulated driver."""

import contextlib
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import harness
import pytest

WORKER = Path(__file__).parent / "worker.py"
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
HOME, ENTER, LEAVE = "\x1b[H", "\x1b[?1049h", "\x1b[?25h\x1b[?1049l"


def order(worker, *steps):
    for step in steps:
        worker.stdin.write(f"{step}\n")
        worker.stdin.flush()
        assert worker.stdout.readline() == "ok\n"


@pytest.fixture
def start_worker(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*steps):
            worker = stack.enter_context(harness.start([sys.executable, WORKER], tmp_path))
            order(worker, *steps)
            return worker

        yield start


class Terminal:
    """`top` on a pseudo-terminal."""

    def __init__(self, arguments, env):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.master, (24, 80))
        self.settings = termios.tcgetattr(self.slave)
        self.output = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", harness.COMMAND, "top", "-n", "0.1", *map(str, arguments)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=harness.environment(env={"TERM": "xterm", "COLUMNS": None} | env),
        )

    @property
    def text(self):
        return self.output.decode(errors="replace")

    def read_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.text[-3000:]
            if select.select([self.master], [], [], 0.1)[0]:
                self.output += os.read(self.master, 1 << 16)

    def frames(self):
        return [ESCAPE.sub("", frame).splitlines() for frame in self.text.split(HOME)[1:-1]]

    def frame_with(self, words):
        """The first whole frame from now on that has them."""
        seen = len(self.frames()) + 1

        def matching():
            return [frame for frame in self.frames()[seen:] if words in "\n".join(frame)]

        self.read_until(matching)
        return matching()[0]

    def check_ended(self, status):
        self.read_until(lambda: LEAVE in self.text and self.process.poll() is not None)
        assert self.process.returncode == status
        assert self.text.count(ENTER) == self.text.count(LEAVE) == 1
        assert termios.tcgetattr(self.master) == self.settings


@pytest.fixture
def top():
    with contextlib.ExitStack() as stack:

        def start(*arguments, env=None):
            terminal = Terminal(arguments, env or {})
            stack.callback(os.close, terminal.master)
            stack.callback(os.close, terminal.slave)
            stack.callback(terminal.process.wait)
            stack.callback(terminal.process.kill)
            return terminal

        yield start


def test_off_a_terminal_it_prints_the_present_once(cli, start_worker):
    worker = start_worker("start", "load_weights", "load_batch")
    text = cli("top", worker.pid).stdout
    assert f"[{worker.pid}] now: " in text.splitlines()[0]
    assert "Simulated" in text
    assert re.search(r"1 GiB +1 GiB +1 .*worker.py:\d+ in load_weights", text)
    assert re.search(r"100 MiB +75 MiB +100 ", text)
    assert "\x1b" not in text


def test_now_is_not_the_moment_before_a_reset(cli, start_worker):
    worker = start_worker("start", "load_weights", "reset")
    text = cli("top", worker.pid).stdout
    assert "load_weights" not in text
    assert re.search(r"now: [\d.]+ MiB, peak 1.5\d GiB", text)


def test_it_finds_processes_and_lists_them(cli, start_worker):
    big, small = start_worker("start", "load_weights"), start_worker("start", "load_batch")
    text = cli("top", "--once", env={"COLUMNS": 120}).stdout
    assert re.search(rf"\[{big.pid}\] .* 1 GiB .*device 0", text)
    assert re.search(rf"\[{small.pid}\] .* 75 MiB .*device 0", text)
    assert f"[{big.pid}] now" in text
    assert f"[{small.pid}] now" in text


def test_with_nothing_running_it_says_so(cli):
    text = cli("top", "--once").stdout
    if " now: " in text:
        pytest.skip("a profiled process is running on this machine")
    assert text.startswith("No profiled process is running.")


def test_a_dead_processs_journal_is_not_called_now(top, start_worker, tmp_path):
    worker = start_worker("start", "load_weights")
    worker.kill()
    worker.wait()
    terminal = top(*tmp_path.glob("*.journal"))
    terminal.read_until(lambda: "load_weights" in terminal.text)
    assert "when it ended" in terminal.text
    assert terminal.process.wait(30) == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([os.getpid()], "is not being profiled"),
        ([2**22 + 1], "is not running"),
        (["missing.journal"], "missing.journal: No such file"),
        ([WORKER], "not a cumemtrace journal"),
        (["--interval", "soon"], "--interval takes a number"),
        (["--interval", "0"], "--interval takes a number"),
    ],
    ids=["unprofiled", "gone", "missing", "foreign", "word", "zero"],
)
def test_bad_input_is_named(cli, arguments, words):
    assert words in cli("top", *arguments, status=2).stderr


def test_with_an_interval_it_prints_until_the_process_ends(start_worker, tmp_path):
    worker = start_worker("start")
    argv = [harness.COMMAND, "top", "--interval", "0.1", worker.pid]
    with harness.start(argv, tmp_path, preload=False) as watcher:
        assert " now: " in watcher.stdout.readline()
        order(worker, "load_weights")
        assert any("load_weights" in line for line in watcher.stdout)
        worker.stdin.close()
        assert "it is not running" in watcher.communicate(timeout=30)[1]
        assert watcher.returncode == 0


def test_it_follows_a_process_from_before_its_context_to_its_end(top, start_worker):
    worker = start_worker()
    terminal = top(worker.pid)
    terminal.frame_with("has made no CUDA context yet")
    order(worker, "start", "load_weights")
    terminal.frame_with("load_weights")
    worker.stdin.close()
    terminal.check_ended(0)


@pytest.mark.parametrize(("key", "status"), [(b"q", 0), (b"\x03", 0), (None, -signal.SIGTERM)])
def test_it_leaves_the_terminal_as_it_was(top, key, status):
    terminal = top(os.getpid())
    terminal.frame_with("q: quit")
    assert termios.tcgetattr(terminal.master) != terminal.settings
    if key:
        os.write(terminal.master, key)
    else:
        terminal.process.terminate()
    terminal.check_ended(status)


def test_arrows_choose_and_frames_fit_each_size(top, start_worker):
    first, second = start_worker("start", "load_weights"), start_worker("start", "load_batch")
    terminal = top(first.pid, second.pid)
    terminal.frame_with(f"[{first.pid}] now")
    os.write(terminal.master, b"\x1b[B")
    for rows, columns in [(24, 80), (12, 50), (50, 130), (9, 40)]:
        termios.tcsetwinsize(terminal.master, (rows, columns))
        terminal.frame_with("q: quit")
        frame = terminal.frame_with(f"[{second.pid}] now")
        assert len(frame) <= rows
        assert max(map(len, frame)) <= columns


def test_code_is_named_once(top, tmp_path):
    counter = tmp_path / "addr2line"
    counter.write_text(f'#!/bin/sh\necho >> "$0.runs"\nexec {shutil.which("addr2line")} "$@"\n')
    counter.chmod(0o755)
    with harness.start([sys.executable, WORKER], tmp_path) as worker:
        order(worker, "start", "load_weights")
        terminal = top(worker.pid, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
        terminal.frame_with("load_weights")
        runs = (tmp_path / "addr2line.runs").read_text()
        for _ in range(3):
            terminal.frame_with("load_weights")
        assert (tmp_path / "addr2line.runs").read_text() == runs
