"""Options and bad input."""

import pytest
from export.samples import every_field, two_cards
from reports import MIB, write

FORMATS = ["html", "perfetto", "pprof", "folded", "csv"]


@pytest.fixture(autouse=True)
def saved_report(tmp_path):
    return write(tmp_path / "r.json", two_cards())


@pytest.mark.parametrize(
    "arguments, mebibytes",
    [
        ("r.json", 1808),
        ("r.json@warm", 512),
        ("r.json --at exit", 1536),
        ("r.json --device 1", 256),
        ("r.json --metric waste", 10),
        ("r.json --metric CONTEXT", 512),
    ],
)
def test_options_choose_what_is_exported(cli, arguments, mebibytes):
    lines = cli("export", *arguments.split(), "--to", "folded", "-o", "-").stdout.splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in lines) == mebibytes * MIB


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("r.json -o out", "--to"),
        ("r.json --to html", "-o"),
        ("r.json --to svg -o out", "html, perfetto, pprof, folded or csv, not 'svg'"),
        ("r.json@cold --to html -o out", "no moment 'cold'"),
        ("r.json@warm --at exit --to csv -o out", "different moments"),
        ("r.json --device 7 --to csv -o out", "did not use device 7"),
        ("r.json --device x --to csv -o out", "whole number"),
        ("r.json --metric used --to csv -o out", "--metric needs"),
        ("r.json --table calls --to html -o out", "--table needs"),
        ("gone.json --to html -o out", "gone.json: No such file"),
        (". --to html -o out", "directory"),
        ("r.json --to html -o gone/out", "gone/out: No such file"),
        ("r.json --to perfetto -o ./r.json", "would overwrite"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(cli, tmp_path, saved_report, arguments, cause):
    before = saved_report.read_bytes()
    (tmp_path / "out").write_text("earlier")
    assert cause in cli("export", *arguments.split(), status=2).stderr
    assert (tmp_path / "out").read_text() == "earlier"
    assert saved_report.read_bytes() == before


@pytest.mark.parametrize("to", FORMATS)
def test_simulated_and_incomplete_are_said(export, to):
    said = b"true,false\n" if to == "csv" else b"app (simulated) (incomplete)"
    assert said in export(two_cards(gaps=["Lost."]), to).read_bytes()
    assert said not in export(two_cards(simulated=False), to).read_bytes()


@pytest.mark.parametrize("to", FORMATS)
def test_a_report_with_every_field_exports(export, to):
    assert export(every_field(), to).stat().st_size > 0
