"""include/cumemtrace.h, with the library and without it."""

import subprocess

import harness
import pytest
from harness import MIB
from safety.support import QUIET, files, only, program, requested

SUCCESSES = {"loaded", "mark", "report", "account"}
REFUSALS = {"early-mark", "early-report", "early-account", "impossible-report"}
REFUSALS |= {"other-device", "negative-device", "dlerror"}


def answers(done):
    return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}


def test_without_the_library_nothing_happens(run):
    done = run([program("api")], preload=False)
    got = answers(done)
    assert not any(got[name] for name in SUCCESSES | REFUSALS)
    assert (got["used"], got["errno-kept"]) == (-1, 1)
    assert (done.stderr, files(done.directory)) == ("", [])


def test_with_the_library(run):
    done = run([program("api")], env=QUIET)
    got = answers(done)
    assert {name for name in SUCCESSES | REFUSALS if got[name]} == SUCCESSES
    assert got["errno-kept"]
    assert (got["used"], got["free"]) == (got["driver-used"], got["driver-free"])
    assert got["requested"] == 4 * MIB + 40
    assert got["interval-peak"] == got["used"] - 2 * MIB + 16 * MIB

    midway = harness.load_report(done.directory / "now.json")
    assert (midway["process"]["ended"], requested(midway)) == ("running", 4 * MIB)
    marks = [s for s in only(done.report["devices"])["snapshots"] if s["kind"] == "mark"]
    assert [mark["name"] for mark in marks[:2]] == ['warm "up" <é>', "x" * 255]
    assert marks[0]["requested_bytes"] == 4 * MIB
    slab = only(marks[0]["allocators"])
    assert (slab["name"], slab["allocated_bytes"], slab["reserved_bytes"]) == ("slab", MIB, 4 * MIB)


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
def test_the_header_compiles_strictly(language):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    command = ["cc", *language.split(), *strict, "-I", harness.ROOT / "include", "-"]
    subprocess.run(command, input="#include <cumemtrace.h>\n", text=True, check=True)
