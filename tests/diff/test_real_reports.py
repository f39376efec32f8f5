"""Two reports from one H100, of 2,000 leaked streams under two driver libraries."""

import json
import shutil

import pytest
from harness import ROOT, load_report
from verdicts import check_streams_under_two_drivers, result_of

DATA = ROOT / "tests" / "data" / "diff"
NEWER, OLDER = "streams-595.json", "streams-580.json"
DIFF = ("diff", NEWER, OLDER, "--fail-above", "peak.used=16MiB")
CHECK = ("check", OLDER, "--max", "exit.streams=1GiB", "--fail-on", "error")


@pytest.fixture(autouse=True)
def copies(tmp_path):
    for name in (NEWER, OLDER):
        shutil.copy(DATA / name, tmp_path)


def test_a16_the_diff_names_versions_bucket_and_line(cli):
    for name in (NEWER, OLDER):
        load_report(DATA / name, simulated=False)
    cause = check_streams_under_two_drivers(cli, DATA / NEWER, DATA / OLDER)
    assert (cause["api"], cause["label"]) == ("cuStreamCreate", "contexts.c:14 in create_streams")


def test_the_manual_shows_what_is_printed(cli):
    printed = cli(*DIFF, status=1, env={"COLUMNS": 80}).stdout
    assert f"$ cumemtrace {' '.join(DIFF)}\n{printed}```" in (ROOT / "docs" / "ci.md").read_text()


def assert_keeps(sample, result):
    """Fields may be added, and prose may be reworded."""
    if isinstance(sample, dict):
        for name in sample.keys() - {"tool_version", "message"}:
            assert_keeps(sample[name], result[name])
    elif isinstance(sample, list):
        for item, result_item in zip(sample, result, strict=True):
            assert_keeps(item, result_item)
    else:
        assert result == sample


@pytest.mark.parametrize("command", [DIFF, CHECK], ids=["diff", "check"])
def test_the_json_keeps_its_released_fields(cli, command):
    sample = json.loads((DATA / f"{command[0]}-1.json").read_text())
    assert_keeps(sample, result_of(cli, *command, status=1))
