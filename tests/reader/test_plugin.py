"""The marker limit_gpu_memory, on the simulated driver."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import harness
import pytest
from cases.machine import FIRST_CONTEXT, FURTHER_CONTEXT
from harness import MIB

SOURCE = (Path(__file__).parent / "programs/limits.py").read_text()
LINES = {
    match[1]: f"test_limits.py:{number}"
    for number, line in enumerate(SOURCE.splitlines(), 1)
    if (match := re.search(r"# line: (\w+)", line))
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, python_env):
    def run_pytest(*options, preload=True):
        """Each test's message, which is None if it passed."""
        folder = tmp_path_factory.mktemp("limits")
        (folder / "test_limits.py").write_text(SOURCE)
        argv = [sys.executable, "-m", "pytest", "-p", "cumemtrace.pytest_plugin"]
        argv += ["--strict-markers", "--junit-xml=result.xml", *options]
        env = python_env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}
        harness.run(argv, folder, harness.Simulated(devices=2), preload=preload, env=env, status=1)
        return {
            case.get("name").removeprefix("test_"): case[0].get("message") if len(case) else None
            for case in ElementTree.parse(folder / "result.xml").iter("testcase")
        }

    return run_pytest


@pytest.fixture(scope="module")
def profiled(outcomes):
    return outcomes()


@pytest.mark.parametrize(
    "name",
    ["first_context_within", "at_the_limit", "fixture", "reset", "context_made_again", "unmarked"],
)
def test_a_test_within_its_limit_passes(profiled, name):
    assert profiled[name] is None


def test_the_line_that_held_most_comes_first(profiled):
    head, first, second = profiled["many_small"].splitlines()
    assert "took 600 MiB on device 0 (simulated), 100 MiB over its limit of 500 MiB" in head
    assert f"500 MiB at its peak: {LINES['many']} in " in first
    assert "100 MiB at its peak" in second


def test_memory_that_was_freed_counts_and_is_named(profiled):
    message = profiled["below_an_earlier_peak"]
    assert "took 10 MiB" in message
    assert f"its largest call: {LINES['passing']} in test_below_an_earlier_peak" in message


def test_a_mark_in_the_test_hides_nothing(profiled):
    assert "took 32 MiB" in profiled["with_marks_of_its_own"]
    assert f"its largest call: {LINES['marked']} " in profiled["with_marks_of_its_own"]


def test_a_first_context_stands_apart(profiled):
    head, culprit, context = profiled["first_context_over"].splitlines()
    assert "took 10 MiB on device 1" in head
    assert f"10 MiB at its peak: {LINES['second_device']} " in culprit
    cost, line = re.search(
        r"not counted: (\S+) MiB for a first context, at (\S+)", context
    ).groups()
    assert cost in (f"{size / MIB:.1f}" for size in (FIRST_CONTEXT, FURTHER_CONTEXT))
    assert line == LINES["context"]


def test_a_further_context_counts(profiled):
    assert f"took {FURTHER_CONTEXT / MIB:.1f} MiB" in profiled["further_context"]
    assert LINES["further"] in profiled["further_context"]


def test_other_failures_say_their_cause(profiled):
    assert "has made no CUDA context" in profiled["without_a_context"]
    assert profiled["own_failure"] == "RuntimeError: the test's own error"
    assert "'plenty' is not a size" in profiled["bad_size"]


def test_without_the_profiler_no_limit_passes(outcomes):
    bare = outcomes(preload=False)
    assert bare.pop("unmarked") is None
    assert bare.pop("skipped") == "unconditional skip"
    del bare["bad_size"]
    assert len(bare) == 12
    assert all("Run 'cumemtrace run -- pytest'" in message for message in bare.values())


def test_limits_can_be_turned_off(outcomes):
    unchecked = outcomes("--no-gpu-memory-limits", preload=False)
    assert {name for name, message in unchecked.items() if message} == {"own_failure", "skipped"}
