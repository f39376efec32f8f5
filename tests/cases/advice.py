"""Following a finding's advice saves what the finding said, by the program's own readings."""

import json

import harness
import pytest
from cases.machine import BLOCK, CONTEXT_DOUBT, Way
from cases.outcome import Outcome, marked_lines, only
from harness import GIB, MIB

POOL_CHUNK = 32 * MIB
OUT_OF_MEMORY = 2
# Its fix does not lower the peak, so the mended program has the finding too.
GIVEN_BACK_AFTERWARDS = {"local-memory"}


def advised(outcome, rule, marker, words):
    """The finding of `rule`, which must lead with the line `marker` and advise `words`."""
    finding = outcome.finding(rule)
    place = outcome.place(outcome.report["sites"][finding["sites"][0]])
    assert place in marked_lines(marker)
    assert f"{place[0]}:{place[1]}" in finding["message"]
    assert words in finding["advice"]
    return finding


def check_saving(faulty, mended, finding, within=BLOCK):
    saved = faulty.used["end"] - mended.used["end"]
    assert saved == pytest.approx(finding["bytes"], abs=within)
    if finding["rule"] not in GIVEN_BACK_AFTERWARDS:
        assert sum(still["bytes"] for still in mended.findings(finding["rule"])) <= within


class Advice:
    @pytest.mark.parametrize(
        ("case", "rule", "marker", "words", "at_stake"),
        [
            ("many_tiles", "granularity", "tiles", "Make one allocation", 750 * MIB),
            ("holes", "fragmentation", "buffers", "long-lived buffers together", 1536 * MIB),
            ("local_array", "local-memory", "deep_stack", "cudaLimitStackSize, 1024", 3960 * MIB),
            ("hoarding_pool", "pool-cache", "hoarded", "cudaMemPoolTrimTo(pool, 0)", GIB),
            ("beside_printf", "module-overhead", "beside_printf", "file of their own", 64 * MIB),
            ("leaked_streams", "stream-leak", "streams", "destroy each before", 1094 * MIB),
            ("retained_handles", "live-at-exit", "slab", "once for each cuMemRetain", 4 * GIB),
        ],
    )
    def test_the_mended_program_saves_the_bytes_at_stake(
        self, machine, case, rule, marker, words, at_stake
    ):
        faulty = machine.case(case)
        finding = advised(faulty, rule, marker, words)
        assert finding["bytes"] == pytest.approx(at_stake, abs=BLOCK)
        check_saving(faulty, machine.case(case, "mended"), finding)

    def test_a14_survivors_get_a_pool_of_their_own(self, machine):
        faulty = machine.case("pinned_chunks")
        finding = advised(faulty, "fragmentation", "survivors", "a pool of their own")
        assert finding["bytes"] == pytest.approx(4000 * MIB, abs=POOL_CHUNK)
        check_saving(faulty, machine.case("pinned_chunks", "mended"), finding, POOL_CHUNK)

    def test_a_lower_limit_shrinks_the_device_heap(self, machine):
        faulty, mended = machine.case("device_heap", 256), machine.case("device_heap", 8)
        finding = advised(faulty, "module-overhead", "culprit", "Lower cudaLimitMallocHeapSize")
        assert finding["data"]["device_heap_bytes"] == 256 * MIB + BLOCK
        assert faulty.used["end"] - mended.used["end"] == (256 - 8) * MIB

    def test_a19_workers_with_no_work_select_no_device(self, machine):
        faulty = machine.profiled("idle_workers", way=Way("static"))
        workers = {report["process"]["pid"] for report in faulty.run.reports} - {faulty.pid}
        at_stake = [
            advised(Outcome(faulty.run, pid), "idle-context", "select", "only when there is work")
            for pid in workers
        ]
        mended = machine.case("idle_workers", "mended", way=Way("static"))
        assert (len(at_stake), len(mended.run.reports)) == (2, 1)
        assert faulty.used["end"] - mended.used["end"] == pytest.approx(
            sum(finding["bytes"] for finding in at_stake), abs=2 * CONTEXT_DOUBT
        )

    def test_growth_stops_when_each_round_frees(self, machine):
        faulty, mended = machine.case("growing"), machine.case("growing", "mended")
        finding = advised(faulty, "growth", "results", "Free or reuse what each round allocates")
        assert finding["data"] == {"from": "round 2", "to": "round 8", "bytes_per_mark": 8 * MIB}
        assert finding["bytes"] == faulty.used["end"] - faulty.used["warm"] == 48 * MIB
        assert mended.used["end"] == mended.used["warm"]
        assert mended.findings("growth") == []

    @pytest.mark.parametrize(("form", "grown"), [((), 48 * MIB), (("mended",), 0)])
    def test_a_diff_from_a_mark_names_the_line_that_grew(self, machine, form, grown):
        folder = machine.case("growing", *form).run.directory
        path = only(folder.glob("cumemtrace.*.json"))
        argv = [harness.COMMAND, "diff", f"{path}@warm", f"{path}@exit", "--format", "json"]
        change = only(json.loads(harness.run(argv, folder, preload=False).stdout)["comparisons"])
        assert change["figures"]["used"]["change_bytes"] == grown
        lines = {site["line"]: site["change_bytes"] for site in change["sites"]}
        assert lines == ({only(marked_lines("results"))[1]: grown} if grown else {})

    def test_the_savings_make_a_refused_request_fit(self, machine):
        faulty, mended = machine.case("crowded_out"), machine.case("crowded_out", "mended")
        finding = advised(faulty, "out-of-memory", "crowded_out", "this waste: granularity")
        assert finding["bytes"] == faulty.facts["asked"] == mended.facts["asked"]
        assert finding["data"]["fits_with"] == "savings"
        saved = faulty.used["before"] - mended.used["before"]
        assert finding["data"]["savings_bytes"] == saved == 750 * MIB
        assert (faulty.facts["result"], mended.facts["result"]) == (OUT_OF_MEMORY, 0)
        assert mended.findings("out-of-memory") == []
