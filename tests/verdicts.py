"""Reads the JSON that `diff` and `check` print, and checks what must hold in all of it."""

import functools
import json

import jsonschema
from harness import ROOT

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
