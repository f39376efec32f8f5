"""When `diff` and `check` pass, fail and decline to judge."""

import pytest
from reports import MIB, context, finding, site
from verdicts import first_case, result_of


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("10MiB", 0),
        (f"{10 * MIB - 1}", 1),
        ("10%", 0),
        ("9.999%", 1),
        ("10 mib", 0),
        ("10MB", 1),
        ("0", 1),
        ("5%,16MiB", 0),
        ("20%,1MiB", 0),
        ("5%,1MiB", 1),
        ("1MiB, 5 %", 1),
    ],
)
def test_growth_must_exceed_every_part_of_the_limit(cli, save, limit, status):
    old, new = save("old.json", context(100 * MIB)), save("new.json", context(110 * MIB))
    cli("diff", old, new, "--fail-above", f"peak.used={limit}", status=status)
    cli("diff", new, old, "--fail-above", f"peak.used={limit}", status=0)


@pytest.mark.parametrize(
    ("metric", "mebibytes", "cause"),
    [
        ("used", 23, "pad"),
        ("peak.used_bytes", 23, "pad"),
        ("exit.used", 2, "late"),
        ("peak.waste", 12, "pad"),
        ("peak.Context", 8, "queue"),
        ("peak.streams", 8, "queue"),
        ("peak.context.streams", 8, "queue"),
        ("epoch 1.5.managed", 1, "early"),
        ("oom.requested", 5, "full"),
        ("max.waste", 12, "pad"),
    ],
)
def test_any_metric_can_be_gated_and_names_its_cause(cli, save, metric, mebibytes, cause):
    old = save("old.json", marks={"epoch 1.5": []}, oom=[])
    new = save(
        "new.json",
        site("pad", requested=3 * MIB, granularity=7 * MIB, fragmentation=5 * MIB),
        site("queue", api="cudaStreamCreate", kind="stream", streams=8 * MIB),
        at_exit=[site("late", pool_cache=2 * MIB)],
        marks={"epoch 1.5": [site("early", managed=MIB)]},
        oom=[site("full", requested=5 * MIB)],
    )
    for command in (["diff", old, new, "--fail-above"], ["check", new, "--max"]):
        case = first_case(result_of(cli, *command, f"{metric}=0", status=1))
        assert (case["new_bytes"], case["sites"][0]["function"]) == (mebibytes * MIB, cause)


def test_a_maximum_is_not_the_figure_at_the_peak(cli, save):
    name = save("r.json", site("f", requested=9 * MIB), at_exit=[site("f", pool_cache=4 * MIB)])
    cli("check", name, "--max", "peak.pool_cache=0")
    cli("check", name, "--max", "max.pool_cache=4MiB")
    cli("check", name, "--max", "max.pool_cache=3MiB", status=1)


def test_a_percentage_in_check_is_of_used(cli, save):
    name = save("r.json", site("f", requested=75 * MIB, granularity=25 * MIB))
    cli("check", name, "--max", "peak.waste=25%")
    assert (
        "1 MiB over the limit of 24 MiB"
        in cli("check", name, "--max", "peak.waste=24%", status=1).stdout
    )


def test_a_pinned_moment_is_what_a_gate_judges(cli, save):
    name = save("r.json", site("leak", requested=9 * MIB), marks={"warm": []})
    for metric in ("used", "exit.used"):
        cli("diff", f"{name}@warm", f"{name}@exit", "--fail-above", f"{metric}=8MiB", status=1)
    cli("check", f"{name}@warm", "--max", "used=0")
    assert "another moment" in cli("check", f"{name}@warm", "--max", "peak.used=0", status=2).stderr


@pytest.mark.parametrize(
    ("gate", "cause"),
    [
        ("peak.used", "METRIC=LIMIT"),
        ("peak.usde=1", "'usde' is not a bucket"),
        (".used=1", "no moment"),
        ("peak.free=1", "other programs"),
        ("peak.other_processes=1", "other programs"),
        ("peak.used=0,5%", "decimals with a point"),
        ("peak.used=1,024", "decimals with a point"),
        *(
            (f"peak.used={limit}", "should look like")
            for limit in ("", "-1", "-1%", "nan%", "1MiBs", "1%,2%", "5%,")
        ),
    ],
)
def test_a_bad_gate_is_refused(cli, save, gate, cause):
    name = save("r.json")
    assert cause in cli("diff", name, name, "--fail-above", gate, status=2).stderr


def test_neighbours_fail_no_gate(cli, save):
    old, new = save("old.json", context()), save("new.json", context(), others=9000 * MIB)
    assert "no change" in cli("diff", old, new, "--fail-above", "peak.used=0").stdout


def test_without_nvml_growth_that_may_be_a_neighbours_is_not_judged(cli, save, edit):
    old = save("old.json", context())
    for grown, status in (
        ([context(900 * MIB)], 3),
        ([context(), site("f", requested=9 * MIB)], 1),
    ):
        with edit(save("new.json", *grown)) as report:
            report["devices"][0]["attribution"] = "no-nvml"
        cli("diff", old, "new.json", "--fail-above", "peak.used=1MiB", status=status)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda report: report.update(complete=False, gaps=["disk full"]), "incomplete: disk full"),
        (lambda report: report["devices"][0]["peak"].update(used_bytes=None), "null"),
        (lambda report: report.update(devices=[]), "device"),
    ],
)
def test_what_is_unknown_never_passes(cli, save, edit, spoil, cause):
    good = save("good.json", context())
    with edit(save("bad.json", context())) as report:
        spoil(report)
    for command in (["diff", good, "bad.json", "--fail-above"], ["check", "bad.json", "--max"]):
        assert cause in first_case(result_of(cli, *command, "peak.used=9GiB", status=3))["message"]
    cli("diff", good, "bad.json")


def test_an_incomplete_baseline_is_not_judged_against(cli, save):
    cli(
        "diff", save("old.json", gaps=["cut"]), save("new.json"), "--fail-above", "used=0", status=3
    )


def test_simulated_is_not_judged_against_real(cli, save):
    done = cli(
        "diff", save("a.json"), save("b.json", simulated=False), "--fail-above", "used=0", status=3
    )
    assert "one is simulated and one is real" in done.stdout


def test_a_run_that_a_signal_ended_is_no_improvement(cli, save, edit):
    with edit(save("new.json")) as report:
        report["process"]["ended"] = "signal 9"
    cli("diff", save("old.json", context()), "new.json", "--fail-above", "used=0", status=3)


def test_a_failure_outranks_a_doubt(cli, save):
    name = save("r.json", context())
    assert "no moment 'absent'" in cli("check", name, "--max", "absent.used=1", status=3).stdout
    cli("check", name, "--max", "absent.used=1", "--max", "peak.used=1", status=1)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 0),
        ("--fail-on error", 0),
        ("--fail-on warning", 1),
        ("--fail-on growth", 1),
        ("--fail-on stream-leak", 0),
        ("--fail-on stream-leak,live-at-exit", 1),
        ("--fail-on warning --ignore growth:ab", 0),
        ("--fail-on warning --ignore growth", 0),
        ("--fail-on warning --ignore growth:cd", 1),
        ("--fail-on info --ignore growth", 1),
        ("--fail-on grwoth", 2),
    ],
)
def test_findings_fail_by_rule_or_severity(cli, save, options, status):
    name = save(
        "r.json",
        findings=[finding("growth", key="growth:ab"), finding("live-at-exit", severity="info")],
    )
    cli("check", name, *options.split(), status=status)


def test_with_no_gate_an_error_fails(cli, save):
    name = save("r.json", findings=[finding("out-of-memory", key="oom:1", severity="error")])
    text = cli("check", name, "--ignore", "stale", status=1, env={"COLUMNS": 200}).stdout
    assert "--ignore oom:1" in text and "--ignore stale matched no finding" in text
