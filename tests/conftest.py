import itertools

import pytest

pytest.register_assert_rewrite("harness", "invariants", "cases")

import harness  # noqa: E402 (its asserts are rewritten only if it is imported after the call above)


@pytest.fixture
def run(tmp_path):
    """`harness.run` without its `directory`: each call gets a fresh one."""
    numbers = itertools.count(1)

    def run_in_fresh_directory(argv, driver=harness.SIMULATED, **options):
        return harness.run(argv, tmp_path / f"run{next(numbers)}", driver, **options)

    return run_in_fresh_directory


@pytest.fixture
def cli(tmp_path):
    """Runs `cumemtrace ARGUMENT...` in `tmp_path`, with the options of `harness.run`."""

    def run_command(*arguments, driver=harness.SIMULATED, **options):
        argv = [harness.COMMAND, *arguments]
        return harness.run(argv, tmp_path, driver, preload=False, **options)

    return run_command
