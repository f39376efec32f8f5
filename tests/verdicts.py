"""Reads the JSON that `diff` and `check` print, and checks what must hold in all of it."""

import functools
import json
from pathlib import Path

import jsonschema
from harness import BUILD, MIB, ROOT

STATUS = {None: 0, "passed": 0, "failed": 1, "cannot-judge": 3}


@functools.cache
def _validator():
    schema = json.loads((ROOT / "schema" / "diff-check-1.schema.json").read_text())
    return jsonschema.validators.validator_for(schema)(schema)


def result_of(cli, *arguments, status=0):
    result = json.loads(cli(*arguments, "--format", "json", status=status).stdout)
    _validator().validate(result)
    assert STATUS[result["verdict"]] == status
    for comparison in result.get("comparisons", []):
        if change(comparison) is not None:
            assert sum(site["change_bytes"] for site in comparison["sites"]) == change(comparison)
    return result


def change(comparison, figure="used"):
    return comparison["figures"][figure]["change_bytes"]


def first_case(result):
    return result["gates"][0]["cases"][0]


def trainer(way):
    """The program of diff/programs/trainer.c: "plain", "moved", "stripped" or "real"."""
    return BUILD / "diff" / way / "trainer"


def batch_line():
    lines = (ROOT / "tests/diff/programs/trainer.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if "the batch's line" in line)


def report_path(done):
    """The one report of a run, once it has passed the usual checks."""
    assert done.report["complete"], done.report["gaps"]
    return next(done.directory.glob("cumemtrace.*.json"))


def check_streams_under_two_drivers(cli, newer, older):
    """2,000 streams cost 26 MiB more with a 580 driver library than with 595.45.04."""
    gate = ("--fail-above", "peak.used=16MiB")
    result = result_of(cli, "diff", newer, older, *gate, status=1)
    peak = result["comparisons"][0]
    assert change(peak) == change(peak, "context") == change(peak, "streams") == 26 * MIB
    [cause] = peak["sites"]
    assert (cause["kind"], cause["status"]) == ("stream", "paired")
    text = cli("diff", newer, older, *gate, status=1).stdout
    rows = [line.split() for line in text.splitlines()]
    version = json.loads(Path(older).read_text())["environment"]["libcuda_version"]
    assert version.startswith("580.")
    assert ["driver", "library", "595.45.04", version] in rows
    assert any(row[:1] == ["streams"] and row[-2:] == ["+26", "MiB"] for row in rows)
    assert f"{Path(cause['file']).name}:{cause['line']}" in text
    cli("diff", older, newer, *gate)
    return cause
