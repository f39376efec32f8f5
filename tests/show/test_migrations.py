"""What `cumemtrace show` makes of CUPTI's figures, on synthetic reports."""

import pytest
from reports import MIB, report, site, write
from show.scenes import CONTEXT, site_of

FIELDS = (
    "migrated_to_device_bytes",
    "migrated_to_host_bytes",
    "gpu_page_faults",
    "cpu_page_faults",
)
TITLE = "Managed memory moved over the whole run\n"


def moving(**traffic):
    """Sites that were freed before the peak, so that no table of holders has them."""
    sites = [site(name, kind="managed", api="cudaMallocManaged", count=0) for name in traffic]
    content = report(CONTEXT, *sites)
    for name, figures in traffic.items():
        site_of(content, name).update(zip(FIELDS, figures, strict=True))
    return content


@pytest.fixture
def shown(cli, tmp_path):
    return lambda content, *flags: cli("show", write(tmp_path / "r.json", content), *flags).stdout


def rows(text):
    return [" ".join(row.split()) for row in text.split(TITLE)[1].split("\n\n")[0].splitlines()[1:]]


def test_the_busiest_lines_come_first_and_the_rest_are_summed(shown):
    content = moving(
        calm=(MIB, 0, 1, 2),
        idle=(0, 0, 0, 0),
        busy=(64 * MIB, 32 * MIB, 1500, 7),
        mild=(0, 0, 0, 3),
    )
    busy = "64 MiB 32 MiB 1,500 7 app.cu:10 in busy"
    assert rows(shown(content)) == [
        busy,
        "1 MiB 0 B 1 2 app.cu:10 in calm",
        "0 B 0 B 0 3 app.cu:10 in mild",
    ]
    assert rows(shown(content, "--top", 1)) == [busy, "1 MiB 0 B 1 5 2 more"]


def test_without_cupti_nothing_is_said(shown):
    text = shown(moving(unknown=(None,) * 4))
    assert TITLE not in text
    assert "CUPTI" not in text


@pytest.mark.parametrize(
    ("status", "audit", "said"),
    [
        ("on", (1200, 0, 0), "it saw 1,200 allocations, and cumemtrace missed none."),
        ("on", (9, 2, 4096), "it saw 9 allocations, and cumemtrace missed 2 (4 KiB)."),
        ("on", (None,) * 3, "the run did not get as far as an audit."),
        ("taken", (None,) * 3, "no migrations and no audit, as another tool was using it."),
        ("absent", (None,) * 3, "no migrations and no audit, as it was not found"),
    ],
)
def test_the_audit_is_stated(shown, status, audit, said):
    content = moving()
    names = ("audited_count", "missed_count", "missed_bytes")
    content["cupti"] = dict(zip(names, audit, strict=True), status=status)
    assert f"CUPTI: {said}" in shown(content)
