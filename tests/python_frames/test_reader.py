"""The reader of Python frames, alone, against each interpreter's own view of its stack."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT
from python_frames.interpreters import SUPPORTED, UNSUPPORTED

HERE = Path(__file__).parent
PROBE = BUILD / "tests/python_frames/libpython_frames_probe.so"


def play(python, scenario):
    command = [python.path, "-S", "-X", "utf8", HERE / "scenarios.py", PROBE, scenario]
    # Python then overwrites what it frees, so that a late read goes wrong.
    env = os.environ | {"PYTHONMALLOC": "debug"}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
@pytest.mark.parametrize(
    "scenario",
    [
        "kinds_of_frame",
        "frames_being_set_up",
        "names",
        "every_line_of_a_module",
        "entries",
        "hashes",
        "threads",
        "main_thread_imports_nothing",
        "exit_under_a_daemon_thread",
    ],
)
def test_scenario(python, scenario):
    play(python, scenario)


@pytest.mark.parametrize("python", UNSUPPORTED, ids=str)
def test_an_unknown_interpreter_gives_no_frames(python):
    play(python, "no_frames")


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
def test_the_table_matches_the_headers(python):
    command = [sys.executable, ROOT / "scripts/python-layouts", python.path]
    result = subprocess.run(command, capture_output=True, text=True)
    if "Python.h" in result.stderr:
        pytest.skip("this interpreter's headers are not installed")
    assert result.returncode == 0, result.stderr
    row = result.stdout.split("= {\n")[1].removesuffix("};\n")
    assert row in (ROOT / "src/stack/python_layouts.h").read_text()
