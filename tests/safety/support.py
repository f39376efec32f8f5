"""What the safety tests share."""

import harness
import pytest

BUILT = harness.BUILD / "tests" / "safety"
QUIET = {"CUMEMTRACE_QUIET": 1}

without_sanitizers = pytest.mark.skipif(
    harness.LIBRARY.exists() and bool(harness.sanitizer_runtimes()),
    reason="a sanitized library cannot be loaded in this way",
)


def program(name):
    return BUILT / name


def library(name):
    return BUILT / f"lib{name}.so"


def toolkit_flags():
    return [f"-I{folder}" for folder in (BUILT / "toolkit_headers").read_text().split(";")]


def files(directory):
    return sorted(path.name for path in directory.iterdir())


def only(items):
    (item,) = items
    return item


def at_exit(report):
    return only(report["devices"])["exit"]


def requested(report):
    return at_exit(report)["requested_bytes"]


def total(report, kind, field="calls"):
    return sum(site[field] for site in report["sites"] if site["kind"] == kind)


def wait_for(process, line):
    assert process.stdout.readline() == f"{line}\n"


def resume(process):
    process.stdin.write("\n")
    process.stdin.flush()
