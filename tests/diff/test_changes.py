"""What `diff` says has changed."""

import random

from reports import BUCKETS, MIB, context, finding, site
from verdicts import change, result_of


def peak_sites(cli, old, new):
    sites = result_of(cli, "diff", old, new)["comparisons"][0]["sites"]
    return [(each["function"], each["status"], each["change_bytes"] // MIB) for each in sites]


def test_sites_come_largest_first_with_new_and_vanished_marked(cli, save):
    same = site("same", requested=MIB)
    old = save("old.json", same, site("grows", requested=MIB), site("goes", requested=30 * MIB))
    new = save("new.json", same, site("grows", requested=9 * MIB), site("comes", managed=4 * MIB))
    assert peak_sites(cli, old, new) == [
        ("goes", "vanished", -30),
        ("grows", "paired", 8),
        ("comes", "new", 4),
    ]
    lines = [line.split() for line in cli("diff", old, new).stdout.splitlines()]
    assert ["-30", "MiB", "requested", "cudaMalloc", "app.cu:10", "in", "goes", "vanished"] in lines
    assert ["used", "32", "MiB", "14", "MiB", "-18", "MiB"] in lines


def test_the_sites_left_out_are_summed(cli, save):
    new = save("new.json", *(site(f"f{n}", requested=n * MIB) for n in range(1, 6)))
    text = cli("diff", save("old.json"), new, "--top", "2").stdout
    assert ["+6", "MiB", "(3", "more)"] in [line.split() for line in text.splitlines()]


def test_moved_lines_and_directories_are_no_change(cli, save):
    old = save("old.json", site("f", line=5, requested=MIB), site("f", line=6, requested=2 * MIB))
    moved = {"file": "/other/app.cu", "module": "/other/app"}
    new = save(
        "new.json",
        site("f", line=8, requested=2 * MIB, **moved),
        site("f", line=9, requested=MIB, **moved),
    )
    assert peak_sites(cli, old, new) == []
    assert "at peak: no change" in cli("diff", old, new).stdout


def test_of_lines_that_share_a_key_the_changed_one_is_named(cli, save):
    old = save("old.json", site("f", line=5, requested=90 * MIB), site("f", line=6, requested=MIB))
    new = save(
        "new.json", site("f", line=6, requested=90 * MIB), site("f", line=7, requested=3 * MIB)
    )
    [only] = result_of(cli, "diff", old, new)["comparisons"][0]["sites"]
    assert (only["line"], only["old_bytes"], only["new_bytes"]) == (7, 91 * MIB, 93 * MIB)


def test_bytes_that_moved_between_buckets_are_a_change(cli, save):
    old = save("old.json", site("f", requested=2 * MIB))
    new = save("new.json", site("f", requested=MIB, granularity=MIB))
    [only] = result_of(cli, "diff", old, new)["comparisons"][0]["sites"]
    assert only["bucket_changes"] == {"requested": -MIB, "granularity": MIB}


def test_stripped_sites_pair_by_library_and_api(cli, save):
    managed = {"api": "cudaMallocManaged", "kind": "managed"}
    old = save(
        "old.json",
        site("f", requested=MIB),
        site("g", requested=MIB),
        site("h", managed=MIB, **managed),
    )
    new = save(
        "new.json",
        site(None, file=None, requested=2 * MIB),
        site(None, file=None, managed=5 * MIB, **managed),
    )
    assert peak_sites(cli, old, new) == [(None, "paired-by-library", 4)]


def test_sites_with_symbols_never_pair_by_library(cli, save):
    old, new = (
        save("old.json", site("f", requested=MIB)),
        save("new.json", site("g", requested=MIB)),
    )
    assert peak_sites(cli, old, new) == [("g", "new", 1), ("f", "vanished", -1)]


def test_changes_add_up_when_a_report_was_trimmed(cli, save, edit):
    new = save("new.json", site("f", requested=3 * MIB))
    with edit(new) as report:
        report["devices"][0]["peak"]["sites"] = []
    assert peak_sites(cli, save("old.json"), new) == [(None, "paired", 3)]


def test_random_reports_differ_by_their_sums(cli, save):
    dice = random.Random(5)
    buckets = [name for name in BUCKETS if name != "context"]
    for _ in range(8):
        sides = [
            [
                site(
                    dice.choice([None, *"abcdef"]),
                    line=line,
                    api=dice.choice(["cudaMalloc", "cuMemAlloc"]),
                    **{dice.choice(buckets): dice.randrange(4) * MIB},
                )
                for line in range(dice.randrange(12))
            ]
            for _ in range(2)
        ]
        old, new = save("old.json", *sides[0]), save("new.json", *sides[1])
        peak = result_of(cli, "diff", old, new)["comparisons"][0]
        for bucket in buckets:
            before, after = (sum(each["held"].get(bucket, 0) for each in side) for side in sides)
            assert change(peak, bucket) == after - before
            assert (
                sum(each["bucket_changes"].get(bucket, 0) for each in peak["sites"])
                == after - before
            )


def test_surroundings_come_first(cli, save):
    def run(name, version, **options):
        blas = site("gemm", module=f"/lib/libcublas.so.{version}", requested=MIB)
        return save(name, context(), blas, **options)

    old = run("old.json", 12, variables={"CUDA_MODULE_LOADING": "LAZY", "SAME": "1"})
    new = run(
        "new.json",
        13,
        variables={"SAME": "1"},
        driver="595.4",
        card="Other",
        build_ids={"/bin/app": "ab"},
    )
    changes = result_of(cli, "diff", old, new)["surroundings"]
    assert [(each["kind"], each["name"], each["old"], each["new"]) for each in changes] == [
        ("driver", "driver library", "580.1", "595.4"),
        ("card", "card", "Test Card", "Other"),
        ("library", "app", "00ff", "ab"),
        ("library", "libcublas.so", "12 (00ff)", "13 (00ff)"),
        ("variable", "CUDA_MODULE_LOADING", "LAZY", None),
    ]
    text = cli("diff", old, new).stdout
    assert text.index("595.4") < text.index("Bucket") < text.index("gemm")


def test_two_moments_of_one_report_show_growth(cli, save):
    name = save(
        "r.json",
        site("leak", requested=9 * MIB),
        marks={"warm v1.2": [site("leak", requested=MIB)]},
    )
    assert peak_sites(cli, f"{name}@warm v1.2", f"{name}@exit") == [("leak", "paired", 8)]
    assert "r.json has no moment 'cold'" in cli("diff", f"{name}@cold", name, status=2).stderr


def test_the_exit_is_printed_only_if_it_changed_otherwise(cli, save):
    held = site("f", requested=MIB)
    old = save("old.json", held, at_exit=[])
    assert "at exit: used +1 MiB" in cli("diff", old, save("leaks.json", held)).stdout
    assert "at exit" not in cli("diff", old, old).stdout


def test_a_new_warning_is_noted(cli, save):
    old = save("old.json", findings=[finding("growth")])
    new = save("new.json", findings=[finding("growth"), finding("out-of-memory", severity="error")])
    notes = [
        n["message"]
        for n in result_of(cli, "diff", old, new)["notes"]
        if n["kind"] == "new-finding"
    ]
    assert len(notes) == 1 and "out-of-memory" in notes[0]


def test_profiles_take_no_gate(cli):
    assert (
        "not on device profiles"
        in cli("diff", "h100", "h100", "--fail-above", "used=0", status=2).stderr
    )


def test_further_changed_lines_of_a_key_are_hinted_at(cli, save):
    new = save("new.json", site("f", line=5, requested=MIB), site("f", line=6, requested=2 * MIB))
    assert "app.cu:6 in f, and other lines" in cli("diff", save("old.json"), new).stdout
