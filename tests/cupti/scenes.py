"""What must hold with CUPTI on either driver. A subclass gives `play(scene, **options)`."""

import harness
import pytest
from harness import MIB

BUILT = harness.BUILD / "tests" / "cupti"
PROGRAM = BUILT / "cupti_program"
ON = {"CUMEMTRACE_CUPTI": 1, "CUMEMTRACE_QUIET": 1}


def managed_sites(report):
    """By their size in MiB."""
    return {s["max_requested_bytes"] // MIB: s for s in report["sites"] if s["kind"] == "managed"}


def migrations(report):
    return {
        size: (site["migrated_to_device_bytes"], site["migrated_to_host_bytes"])
        for size, site in managed_sites(report).items()
    }


def audit(report):
    return [report["cupti"][name] for name in ("audited_count", "missed_count", "missed_bytes")]


def check_migrated(report):
    assert report["cupti"]["status"] == "on"
    assert migrations(report) == {64: (64 * MIB, 64 * MIB), 32: (32 * MIB, 0), 8: (0, 0)}
    sites = managed_sites(report)
    assert sites[64]["gpu_page_faults"] > 0
    assert sites[64]["cpu_page_faults"] > 0
    assert sites[8]["gpu_page_faults"] == sites[8]["cpu_page_faults"] == 0
    assert audit(report) == [4, 0, 0]


def check_went_on_without(done, status, words):
    assert done.stdout == "done\n"
    assert done.stderr.count("\n") == 1
    assert words in done.stderr
    assert done.report["complete"]
    assert done.report["cupti"]["status"] == status
    assert audit(done.report) == [None] * 3
    assert set(migrations(done.report).values()) == {(None, None)}


class Scenes:
    @pytest.mark.parametrize("scene", ["migrate", "reset", "fork"])
    def test_migrations_go_to_the_site_that_held_the_address(self, play, scene):
        done = play(scene)
        assert (done.stdout, done.stderr) == ("done\n", "")
        check_migrated(done.report)

    def test_a_killed_process_keeps_the_figures_of_its_last_mark(self, play, cli, tmp_path):
        (journal,) = play("killed", status=-9).directory.glob("*.journal")
        cli("snapshot", journal, "-o", "killed.json")
        check_migrated(harness.load_report(tmp_path / "killed.json"))

    def test_allocations_through_an_unhooked_address_are_reported(self, play):
        report = play("slip-past").report
        assert audit(report) == [4, 2, 10 * MIB]
        assert any("CUPTI saw 2 allocations" in f["message"] for f in report["findings"])

    def test_threads_and_marks_leave_a_clean_audit(self, play):
        done = play("crowd")
        assert audit(done.report) == [int((done.directory / "pairs").read_text()), 0, 0]

    def test_another_subscriber_keeps_it(self, play):
        check_went_on_without(play("taken"), "taken", "another tool has it")
