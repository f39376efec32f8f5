"""Right answers for the other kinds of allocation. They were measured on an H100."""

import pytest
from cases.machine import FIRST_CONTEXT, check_explained
from cases.outcome import beside_context, buckets, waste
from harness import GIB, KIB, MIB

CAPTURE_MODES = {"global": 0, "thread-local": 1, "relaxed": 2}


def rounded(asked, taken):
    return {"requested": asked, "granularity": taken - asked}


class OtherKinds:
    def test_a11_managed_pages_are_paid_when_touched(self, machine, way):
        outcome = machine.case("managed_pages", way=way)
        untouched = outcome.site("untouched", "managed")
        assert (untouched["calls"], untouched["total_delta_bytes"]) == (10_000, 0)
        assert set(outcome.deltas("untouched")) == {0}
        assert outcome.used["allocated"] == outcome.used["before"]
        assert outcome.at("allocated")["managed_requested_bytes"] == 256 * MIB + 10_000 * 254
        assert beside_context(outcome.at("allocated")) == {}
        assert beside_context(outcome.exit) == {"managed": 256 * MIB}
        # The driver does not say whose pages moved, so the share is not exact.
        touched = outcome.holding(outcome.site("touched", "managed"))
        assert touched["managed_bytes"] == pytest.approx(256 * MIB, rel=0.02)

    def test_a14_small_survivors_pin_a_pool(self, machine, way):
        outcome = machine.case("pinned_chunks", way=way)
        end, asked = outcome.exit, 500 * 384 * KIB
        assert end["used_bytes"] - end["context_bytes"] == 4192 * MIB
        assert (end["requested_bytes"], end["pool_cache_bytes"]) == (asked, 0)
        assert waste(end) == 4192 * MIB - asked
        assert end["fragmentation_bytes"] > 0.99 * waste(end)
        site = outcome.site("survivors", "pool")
        assert outcome.holding(site)["used_bytes"] == 4192 * MIB
        assert outcome.finding("fragmentation", site)["bytes"] > 0.95 * waste(end)
        assert outcome.findings("pool-cache") == []

    def test_a15_a_pool_keeps_what_was_freed(self, machine, way):
        outcome = machine.case("hoarding_pool", way=way)
        assert beside_context(outcome.exit) == {"pool_cache": GIB}
        assert outcome.site("hoarded", "pool")["api"] == "cuMemAllocAsync"
        assert outcome.deltas("hoarded") == [GIB]
        assert outcome.finding("pool-cache")["bytes"] == GIB

    def test_a_pool_returns_chunks_at_a_synchronisation(self, machine, way):
        outcome = machine.case("releasing_pool", way=way)
        assert beside_context(outcome.at("allocated")) == rounded(40 * MIB, 64 * MIB)
        assert beside_context(outcome.at("freed")) == {"pool_cache": 64 * MIB}
        assert beside_context(outcome.exit) == {}

    def test_a_destroyed_pool_is_explained_until_it_has_gone(self, machine, way):
        outcome = machine.case("destroyed_pool", way=way)
        held = [outcome.at(reading)["requested_bytes"] for reading in outcome.used]
        assert held == [64 * MIB, 32 * MIB, 0, 0]
        assert beside_context(outcome.exit) == {}

    def test_a_graph_allocation_counts_from_launch_to_trim(self, machine, way):
        outcome = machine.case("graph_allocation", way=way)
        assert beside_context(outcome.at("captured")) == {}
        for reading in ("launched", "destroyed"):
            assert beside_context(outcome.at(reading)) == rounded(300 * MIB, 320 * MIB)
        held = outcome.holding(outcome.site("captured", "graph"), outcome.at("launched"))
        assert held["requested_bytes"] == 300 * MIB
        assert beside_context(outcome.at("freed")) == {"pool_cache": 320 * MIB}
        assert beside_context(outcome.exit) == {}

    def test_a18_handles_retained_once_too_often(self, machine, way):
        outcome = machine.case("retained_handles", way=way)
        site = outcome.site("slab", "virtual")
        held = outcome.holding(site)
        assert (site["api"], held["live_count"]) == ("cuMemCreate", 64)
        assert beside_context(outcome.exit) == buckets(held) == {"requested": 4 * GIB}
        assert outcome.finding("live-at-exit", site)["bytes"] == 4 * GIB

    def test_a_handle_or_a_mapping_keeps_virtual_memory(self, machine, way):
        outcome = machine.case("handle_and_mapping", way=way)
        held = [outcome.at(reading)["requested_bytes"] for reading in outcome.used]
        assert held == [64 * MIB, 0, 64 * MIB, 0]

    def test_a_pitch_is_granularity(self, machine, way):
        outcome = machine.case("pitched", way=way)
        assert outcome.facts["pitch"] == 512
        assert outcome.site("pitched", "pitched")["api"] == "cuMemAllocPitch"
        assert beside_context(outcome.exit) == rounded(100 * 100_000, 50 * MIB)

    def test_arrays(self, machine, way):
        outcome = machine.case("arrays", way=way)
        floats = taken = 0
        for reading, more_floats, more_taken in [
            ("large", 1000 * 1000, 4 * MIB),
            ("tiny", 17 * 17, 2 * MIB),
            ("many", 100 * 513 * 513, 198 * MIB),
        ]:
            floats, taken = floats + more_floats, taken + more_taken
            assert beside_context(outcome.at(reading)) == rounded(4 * floats, taken)
        assert sum(site["calls"] for site in outcome.sites("array", "array")) == 102
        assert beside_context(outcome.exit) == {}

    def test_a_mipmap_asks_for_every_level(self, machine, way):
        outcome = machine.case("mipmap", way=way)
        asked = sum(4 * (2048 >> level) ** 2 for level in range(12))
        taken = outcome.used["created"] - FIRST_CONTEXT
        held = outcome.holding(outcome.site("mipmap", "array"), outcome.at("created"))
        assert buckets(held) == rounded(asked, taken)
        assert beside_context(outcome.exit) == {}

    def test_an_import_is_not_counted_twice(self, machine, way):
        with machine.neighbour("export_buffer") as (_, handle):
            outcome = machine.profiled("import_buffer", handle, way=way)
        check_explained(outcome)
        opened = outcome.at("open")
        assert opened["used_bytes"] == outcome.at("before")["used_bytes"]
        assert beside_context(opened) == {}
        held = outcome.holding(outcome.site("import", "import"), opened)
        assert held["imported_bytes"] == opened["imported_bytes"] == 64 * MIB
        assert outcome.exit["imported_bytes"] == 0

    @pytest.mark.parametrize("mode", CAPTURE_MODES)
    def test_b8_a_capture_survives_a_pool_thread(self, machine, way, mode):
        outcome = machine.case("capture_beside_pool", CAPTURE_MODES[mode], way=way, bare=True)
        assert outcome.facts == dict.fromkeys(
            ["kept", "passing", "launch", "capture", "thread_mode"], 0
        )
        assert outcome.exit["requested_bytes"] == 160 * MIB
