"""Directories of reports."""

import subprocess

import pytest
from harness import COMMAND
from reports import MIB, context, site
from verdicts import change, first_case, result_of

GATE = ("--fail-above", "peak.used=16MiB")


@pytest.fixture
def job(save):
    """Saves a directory from {rank: MiB}. File names do not follow the ranks."""

    def save_job(name, sizes, world_size=4, **options):
        for rank, size in sizes.items():
            held = site("step", requested=size * MIB, device=rank)
            save(
                f"{name}/{options.get('program')}{(rank + len(name)) % 9}.json",
                context(device=rank),
                held,
                rank=rank,
                world_size=world_size,
                **options,
            )
        return name

    return save_job


def test_ranks_pair_and_the_odd_one_is_named(cli, job):
    old, new = (
        job("before", {0: 10, 1: 10, 2: 10, 3: 10}),
        job("now", {0: 10, 1: 10, 2: 110, 3: 10}),
    )
    result = result_of(cli, "diff", old, new, *GATE, status=1)
    peaks = [each for each in result["comparisons"] if each["new"]["moment"] == "peak"]
    assert [(each["rank"], change(each)) for each in peaks] == [
        (0, 0),
        (1, 0),
        (2, 100 * MIB),
        (3, 0),
    ]
    assert result["gates"][0]["counts"] == {"passed": 3, "cannot-judge": 0, "failed": 1}
    assert first_case(result)["rank"] == 2
    assert [(odd["rank"], odd["bucket"]) for odd in result["new"]["odd_ranks"]] == [
        (2, "requested")
    ]
    text = cli("diff", old, new).stdout
    assert "Changed: 1 of 4" in text and "app rank 2 uses 100 MiB more than the rest" in text


@pytest.mark.parametrize(
    ("sizes", "odd"),
    [
        ([100, 100, 104, 100], []),
        ([100, 10, 100, 100], [1]),
        ([300, 100], [0]),
        ([100, 200, 300, 400], []),
    ],
)
def test_a_rank_is_odd_only_against_a_rest_that_agrees(cli, job, sizes, odd):
    name = job("run", dict(enumerate(sizes)), len(sizes))
    result = result_of(cli, "check", name, "--fail-on", "odd-rank", status=1 if odd else 0)
    assert [each["rank"] for each in result["new"]["odd_ranks"]] == odd


def test_missing_ranks_cannot_be_judged(cli, job):
    whole, holed = job("whole", dict.fromkeys(range(6), 1), 6), job("holed", {1: 1, 2: 1, 3: 1}, 6)
    assert "no report of ranks 0, 4-5 (of 6)" in cli("check", holed, status=3).stdout
    for old, new in ((whole, holed), (holed, whole), (holed, holed)):
        cli("diff", old, new, *GATE, status=3)
    cli("diff", whole, holed)


def test_one_report_of_a_rank_misses_nothing(cli, save):
    cli("check", save("r.json", context(), rank=3, world_size=8))


def test_ranks_may_run_different_programs(cli, job):
    job("run", {0: 900}, program="server")
    name = job("run", {1: 1, 2: 1, 3: 1}, program="client")
    cli("check", name, "--fail-on", "odd-rank")
    cli("diff", name, name, *GATE)


def test_helpers_of_a_rank_pair_by_size(cli, save):
    for side, names in (("old", "ab"), ("new", "ba")):
        save(
            f"{side}/{names[0]}.json",
            context(),
            site("f", requested=900 * MIB),
            rank=0,
            world_size=1,
        )
        save(f"{side}/{names[1]}.json", context(), rank=0, world_size=1)
    assert result_of(cli, "diff", "old", "new", *GATE)["new"]["odd_ranks"] == []
    save("new/c.json", context(), rank=0, world_size=1)
    assert "no counterpart" in cli("diff", "old", "new", *GATE, status=3).stdout


def test_a_lone_device_pairs_with_any_and_a_further_one_is_growth(cli, save):
    old = save("old.json", context(device=3))
    cli("diff", old, save("moved.json", context(device=5)), *GATE)
    both = save("both.json", context(device=0), context(device=3))
    case = first_case(result_of(cli, "diff", old, both, *GATE, status=1))
    assert (case["device"], case["change_bytes"]) == (0, 512 * MIB)
    cli("diff", both, old, *GATE)


def test_a_journal_without_its_report_cannot_be_judged(cli, save, tmp_path):
    save("run/a.json", context())
    (tmp_path / "run/a.json.journal").touch()
    cli("check", "run")
    (tmp_path / "run/b.json.journal").touch()
    assert "b.json.journal" in cli("check", "run", status=3).stdout


def test_other_json_is_passed_over_but_a_damaged_report_is_not(cli, save, tmp_path):
    whole = (tmp_path / save("run/a.json", context())).read_text()
    (tmp_path / "run/config.json").write_text("[1, 2]")
    (tmp_path / "run/._a.json").write_bytes(b"\0\5")
    (tmp_path / "run/folder.json").mkdir()
    with open(tmp_path / "run/result.json", "w") as output:
        subprocess.run(
            [COMMAND, "check", tmp_path / "run", "--format", "json"], stdout=output, check=True
        )
    assert result_of(cli, "check", "run")["new"]["report_count"] == 1
    for damaged in (
        "",
        whole[:10],
        whole[:-9],
        whole.replace("/1", "/2", 1),
        whole.replace("schema", "x", 1),
    ):
        (tmp_path / "run/b.json").write_text(damaged)
        assert "run/b.json: " in cli("check", "run/", status=2).stderr
    assert "no report" in cli("check", "run/folder.json", status=2).stderr


def test_the_gravest_cases_are_kept_and_all_are_counted(cli, job):
    name = job("run", {0: 3, 1: 9, 2: 1, 3: 5})
    [gate] = result_of(cli, "check", name, "--max", "peak.requested=2MiB", "--top", "2", status=1)[
        "gates"
    ]
    assert [case["rank"] for case in gate["cases"]] == [1, 3]
    assert gate["counts"] == {"passed": 1, "cannot-judge": 0, "failed": 3}
