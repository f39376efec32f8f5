import itertools

import harness
import pytest
from safety.support import QUIET


@pytest.fixture
def same(run):
    """Runs a program bare and profiled, checks that both end and print alike, and gives the
    profiled run. With `may_complain`, the profiler may add to standard error."""

    def compare(argv, driver=harness.SIMULATED, *, status=0, env=None, may_complain=False):
        env = QUIET | (env or {})
        options = {"status": status, "timeout": 30}
        bare = run(argv, driver, preload=False, env=env | {"LD_PRELOAD": None}, **options)
        profiled = run(argv, driver, env=env, **options)
        assert profiled.stdout == bare.stdout
        assert may_complain or profiled.stderr == bare.stderr
        return profiled

    return compare


@pytest.fixture
def snapshot(cli, tmp_path):
    """The report that `cumemtrace snapshot` makes of a journal or a process id."""
    numbers = itertools.count(1)

    def take(source):
        path = tmp_path / f"snapshot{next(numbers)}.json"
        cli("snapshot", source, "-o", path)
        return harness.load_report(path, simulated=True)

    return take
