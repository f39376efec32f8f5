"""Right answers for plain allocations, in each `way`. They were measured on an H100."""

import pytest
from cases.machine import BLOCK, DEFAULT_STACK, DRIVER_RESERVE, FIRST_CONTEXT, RESIDENT_THREADS
from cases.outcome import beside_context, buckets, only
from harness import GIB, KIB, MIB

OUT_OF_MEMORY = 2  # in the driver and in the runtime


class Allocations:
    @pytest.fixture
    def case(self, machine, way):
        """Runs a case, which must end with `held` on top of its context."""

        def run_case(name, held):
            outcome = machine.case(name, way=way, bare=True)
            assert outcome.exit["context_bytes"] == FIRST_CONTEXT
            assert outcome.exit["used_bytes"] == outcome.used["end"] == FIRST_CONTEXT + held
            return outcome

        return run_case

    def test_a1_a_context_alone(self, case, way):
        outcome = case("context_only", 0)
        device = outcome.device
        assert outcome.exit["context"]["local_memory_bytes"] == DEFAULT_STACK
        assert outcome.exit["context"]["base_bytes"] == FIRST_CONTEXT - DEFAULT_STACK
        assert device["resident_threads"] == RESIDENT_THREADS
        assert device["driver_reserved_bytes"] == only(
            reserve for card, reserve in DRIVER_RESERVE.items() if card in device["name"]
        )
        assert device["cuda_total_bytes"] == device["total_bytes"] - device["driver_reserved_bytes"]
        assert outcome.site("select", "context")["api"] == "cuDevicePrimaryCtxRetain"
        assert outcome.site("read", "query")["api"] == way.api("cudaMemGetInfo", "cuMemGetInfo")

    def test_a2_forty_bytes_take_a_block(self, case, way):
        outcome = case("one_small", BLOCK)
        site, call = outcome.site("small"), only(outcome.calls("small"))
        assert beside_context(outcome.exit) == {"requested": 40, "granularity": 2_097_112}
        assert buckets(outcome.holding(site)) == beside_context(outcome.exit)
        assert (site["api"], site["kind"]) == (way.api("cudaMalloc", "cuMemAlloc"), "device")
        assert outcome.report["frames"][site["location"]]["function"] == "one_small"
        assert (call["api"], call["requested_bytes"], call["result"]) == (site["api"], 40, 0)
        assert call["delta_bytes"] == BLOCK
        assert call["free_after_bytes"] == outcome.exit["free_bytes"]
        assert outcome.device["block_bytes"] == BLOCK

    def test_the_context_is_a_call_of_its_own(self, case, way):
        outcome = case("one_small", BLOCK)
        creation = only(outcome.calls(way.api("small", "select"), "context"))
        assert creation["api"] == "cuDevicePrimaryCtxRetain"
        assert creation["delta_bytes"] == FIRST_CONTEXT
        assert creation["seq"] < only(outcome.calls("small"))["seq"]

    def test_a3_small_requests_share_blocks(self, case, way):
        outcome = case("six_in_two_blocks", 2 * BLOCK)
        site = outcome.site("six")
        assert outcome.deltas("six") == [BLOCK, 0, 0, 0, 0, BLOCK]
        assert beside_context(outcome.exit) == {"requested": 2_400_000, "granularity": 1_794_304}
        assert (site["calls"], site["failed"], outcome.holding(site)["live_count"]) == (6, 0, 6)
        assert (site["total_requested_bytes"], site["total_delta_bytes"]) == (2_400_000, 2 * BLOCK)
        if way.measure == "every-call":
            assert {call["source"] for call in outcome.calls("six")} == {"measured"}

    def test_a4_large_requests_round_up(self, case):
        outcome = case("four_sizes", 322 * MIB)
        for marker, asked, taken in [
            ("first", 3_674_688, 4 * MIB),
            ("second", 153_112, 2 * MIB),
            ("third", 313_573_376, 300 * MIB),
            ("fourth", 14_698_752, 16 * MIB),
        ]:
            assert outcome.deltas(marker) == [taken]
            held = outcome.holding(outcome.site(marker))
            assert buckets(held) == {"requested": asked, "granularity": taken - asked}

    def test_a5_two_tiles_to_a_block(self, case):
        outcome = case("many_tiles", 3000 * MIB)
        assert beside_context(outcome.exit) == {"requested": 2250 * MIB, "granularity": 750 * MIB}
        assert outcome.finding("granularity", outcome.site("tiles"))["bytes"] == 750 * MIB

    def test_a6_one_byte_over_a_block(self, case):
        outcome = case("one_byte_over", 2000 * MIB)
        expected = {"requested": 1000 * MIB + 500, "granularity": 1000 * MIB - 500}
        assert beside_context(outcome.exit) == expected
        finding = outcome.finding("granularity", outcome.site("over"))
        assert finding["bytes"] == pytest.approx(1000 * MIB, abs=BLOCK)

    def test_a7_holes_keep_their_blocks(self, case, way):
        outcome = case("holes", 2 * GIB)
        buffers, frees = outcome.site("buffers"), outcome.site("free_buffers")
        assert beside_context(outcome.exit) == {"requested": 512 * MIB, "fragmentation": 1536 * MIB}
        assert beside_context(outcome.device["peak"]) == {"requested": 2 * GIB}
        assert outcome.holding(buffers)["live_count"] == 1024
        assert (frees["api"], frees["kind"]) == (way.api("cudaFree", "cuMemFree"), "free")
        assert outcome.deltas("free_buffers") == [0] * 3072
        assert {call["requested_bytes"] for call in outcome.calls("free_buffers")} == {512 * KIB}
        assert outcome.finding("fragmentation", buffers)["bytes"] == 1536 * MIB

    def test_a8_a_negative_size_is_exact(self, case):
        outcome = case("negative_size", 0)
        for marker, asked in [("negative", 18_446_744_059_829_813_248), ("largest", 2**64 - 1)]:
            site, call = outcome.site(marker), only(outcome.calls(marker))
            assert call["requested_bytes"] == asked
            assert call["result"] == outcome.facts[marker] != 0
            assert (site["calls"], site["failed"]) == (0, 1)
            assert outcome.finding("size-overflow", site)["severity"] == "error"

    def test_a10_out_of_memory(self, case):
        outcome = case("too_large", 3004 * MIB)
        site, moment = outcome.site("too_large"), only(outcome.snapshots("oom"))
        assert only(outcome.calls("too_large"))["result"] == OUT_OF_MEMORY
        assert outcome.facts["result"] == OUT_OF_MEMORY
        assert (moment["site"], moment["asked_bytes"]) == (site["id"], outcome.facts["asked"])
        assert moment["used_bytes"] == outcome.used["before"]
        assert moment["free_bytes"] == outcome.facts["asked"] - 100 * MIB
        assert beside_context(moment) == {"requested": 2250 * MIB, "granularity": 750 * MIB}
        finding = outcome.finding("out-of-memory", site)
        assert finding["severity"] == "error"
        data = finding["data"]
        assert (data["savings"], data["savings_bytes"]) == ("granularity", 750 * MIB)
        assert data["fits_with"] == "savings"


class Lifetimes:
    """Right answers that depend little on the way, so a real card runs them in one."""

    def test_a9_a_wrapped_size_shows_at_its_line(self, machine, way):
        outcome = machine.case("wrapped_size", way=way)
        assert outcome.site("wrapped")["max_requested_bytes"] == 6_600_261_632
        assert outcome.exit["requested_bytes"] == 6_600_261_632

    def test_a_tidy_program_gets_no_warning(self, machine, way):
        outcome = machine.case("tidy", way=way)
        assert buckets(outcome.exit) == {"context": FIRST_CONTEXT}
        assert beside_context(outcome.device["peak"]) == {"requested": 256 * MIB}
        allocation, free = (call for call in outcome.report["calls"] if call["requested_bytes"])
        assert (free["frees"], free["delta_bytes"]) == (allocation["seq"], -256 * MIB)
        assert outcome.warnings == []

    def test_a_reset_frees_everything(self, machine, way):
        outcome = machine.case("reset", way=way)
        assert buckets(outcome.at("fresh")) == {"context": FIRST_CONTEXT}
        assert beside_context(outcome.exit) == {"requested": 3 * MIB, "granularity": MIB}
        assert outcome.deltas("after_reset") == [4 * MIB]
        assert outcome.device["peak"]["used_bytes"] == outcome.used["before"]

    def test_eight_threads_leave_exact_totals(self, machine, way):
        outcome = machine.profiled("threads", way=way)
        site, facts = outcome.site("thread_malloc"), outcome.facts
        assert (site["calls"], site["total_requested_bytes"]) == (facts["calls"], facts["asked"])
        freed = outcome.site("thread_free")["calls"]
        assert outcome.holding(site)["live_count"] == facts["calls"] - freed
        assert len({call["thread"] for call in outcome.calls("thread_malloc")}) == 8
        assert outcome.exit["used_bytes"] == outcome.used["end"]
        assert outcome.exit["requested_bytes"] == facts["live"]
        assert outcome.exit["context_bytes"] == FIRST_CONTEXT
        assert outcome.exit["unattributed_bytes"] == 0
        assert outcome.device["peak"]["unattributed_bytes"] == 0
