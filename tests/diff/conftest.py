import contextlib
import json

import pytest
import reports


@pytest.fixture
def save(tmp_path):
    """Writes a synthetic report where `cli` runs, and gives its name."""

    def save_report(name, *sites, **options):
        reports.write(tmp_path / name, reports.report(*sites, **options))
        return name

    return save_report


@pytest.fixture
def edit(tmp_path):
    """`with edit(name) as report:` changes a saved report."""

    @contextlib.contextmanager
    def edit_report(name):
        report = json.loads((tmp_path / name).read_text())
        yield report
        reports.write(tmp_path / name, report)

    return edit_report
