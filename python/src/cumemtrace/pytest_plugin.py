"""`@pytest.mark.limit_gpu_memory("100MiB")` fails a test that takes more GPU memory than that."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import _live
from ._watch import Watch
from ._words import parse_size

MARKER = "limit_gpu_memory"
OPTION = "--no-gpu-memory-limits"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("cumemtrace").addoption(
        OPTION, action="store_true", help=f"run tests marked {MARKER} without checking the limit"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(size): fail if the test takes more than this on any GPU; "
        "run pytest under 'cumemtrace run'",
    )


def _limit(item: pytest.Item) -> int | None:
    marker = item.get_closest_marker(MARKER)
    if marker is None or item.config.getoption(OPTION):
        return None
    given = [*marker.args, *marker.kwargs.values()]
    if len(given) != 1 or marker.kwargs.keys() - {"size"}:
        raise ValueError("it takes one size, such as '100MiB'")
    return parse_size(given[0])


def _obstacle(item: pytest.Item) -> str | None:
    try:
        if _limit(item) is None or _live.is_loaded():
            return None
    except ValueError as error:
        return str(error)
    return f"the profiler is not loaded. Run 'cumemtrace run -- pytest', or pass {OPTION}"


def pytest_runtest_setup(item: pytest.Item) -> None:
    if obstacle := _obstacle(item):
        pytest.fail(f"{MARKER}: {obstacle}", pytrace=False)


# The older kind of wrapper, as this module is loaded into whichever pytest is installed.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    limit = _limit(item)
    if limit is None:
        yield
        return
    with Watch(item.name) as watch:
        outcome = yield
    if outcome.excinfo is None and (complaint := watch.complaint(limit)):
        outcome.force_exception(pytest.fail.Exception(f"{MARKER}: {complaint}", pytrace=False))
