"""Right answers for memory that no allocation asked for. They were measured on an H100."""

import pytest
from cases.machine import BLOCK, DEFAULT_STACK, FIRST_CONTEXT, FURTHER_CONTEXT, RESIDENT_THREADS
from cases.outcome import beside_context, buckets
from harness import KIB, MIB

MODULE_COSTS = {"assert": 92 * MIB, "printf": 64 * MIB, "malloc": 138 * MIB}


def check_local_array(outcome):
    site = outcome.site("deep_stack", "local_memory")
    assert outcome.exit["context"]["local_memory_bytes"] == DEFAULT_STACK + 3960 * MIB
    assert buckets(outcome.holding(site)) == {"context": 3960 * MIB}
    assert "deep_stack" in site["kernel"]
    assert site["stack_limit_bytes"] == 16 * KIB
    finding = outcome.finding("local-memory", site)
    assert finding["bytes"] == 3960 * MIB
    assert "deep_stack" in finding["message"]
    assert "SetLimit" in finding["advice"]


def check_costly_module(outcome, cost):
    site = outcome.site("bystander", "module")
    assert outcome.exit["context"]["modules_bytes"] == cost
    assert buckets(outcome.holding(site)) == {"context": cost}
    assert "bystander" in site["kernel"]


def check_device_heap(outcome, limit):
    loaded, end = outcome.at("loaded")["context"], outcome.exit["context"]
    assert (loaded["modules_bytes"], loaded["device_heap_bytes"]) == (138 * MIB, 0)
    assert (end["modules_bytes"], end["device_heap_bytes"]) == (138 * MIB, limit + BLOCK)
    assert "culprit" in outcome.site("culprit", "device_heap")["kernel"]


class DriverMemory:
    def test_a12_a_local_array(self, machine, way):
        check_local_array(machine.case("local_array", way=way))

    @pytest.mark.parametrize("module", MODULE_COSTS)
    def test_a13_a_module_with_a_system_call(self, machine, way, module):
        outcome = machine.case("costly_module", module, way=way)
        # The figures are for nvcc's modules; one compiled from PTX can be a block smaller.
        cost = outcome.used["end"] - FIRST_CONTEXT
        assert cost in (MODULE_COSTS[module], MODULE_COSTS[module] - BLOCK)
        check_costly_module(outcome, cost)
        finding = outcome.finding("module-overhead", outcome.site("bystander", "module"))
        assert finding["bytes"] == cost

    @pytest.mark.parametrize("limit", [8, 64])
    def test_a13_the_device_heap_stands_apart(self, machine, way, limit):
        check_device_heap(machine.case("device_heap", limit, way=way), limit * MIB)

    def test_a_module_with_a_large_array(self, machine, way):
        check_costly_module(machine.case("costly_module", "array", way=way), 48 * MIB)

    def test_stack_limits(self, machine, way):
        outcome = machine.case("stack_limits", way=way)
        for limit in (0, 2048, 4096):
            context = outcome.at(str(limit))["context"]
            assert context["local_memory_bytes"] == limit * RESIDENT_THREADS
            assert context["base_bytes"] == FIRST_CONTEXT - DEFAULT_STACK

    def test_a16_leaked_streams(self, machine, way):
        outcome = machine.case("leaked_streams", way=way)
        site = outcome.site("streams", "stream")
        held = outcome.holding(site)
        assert outcome.exit["context"]["streams_bytes"] == 1094 * MIB
        assert (held["used_bytes"], held["live_count"]) == (1094 * MIB, 2000)
        assert outcome.finding("stream-leak", site)["bytes"] == pytest.approx(1094 * MIB, rel=0.02)

    def test_destroyed_streams_return_nothing(self, machine, way):
        outcome = machine.case("destroyed_streams", way=way)
        assert outcome.exit["context"]["streams_bytes"] == 1094 * MIB
        assert outcome.holding(outcome.site("streams", "stream"))["live_count"] == 0

    def test_a17_a_graph_of_many_nodes(self, machine, way):
        outcome = machine.case("large_graph", way=way)
        cost = outcome.used["end"] - outcome.used["before"]
        assert cost == pytest.approx(222 * MIB, abs=BLOCK)  # it varies with the nodes' parameters
        assert outcome.exit["context"]["graphs_bytes"] == cost
        assert buckets(outcome.holding(outcome.site("instantiate", "graph_exec"))) == {
            "context": cost
        }

    def test_pinned_memory_takes_page_tables(self, machine, way):
        outcome = machine.case("pinned_host", way=way)
        pinned = outcome.at("pinned")
        assert pinned["context"]["page_tables_bytes"] == 8 * MIB
        assert buckets(outcome.holding(outcome.site("pinned", "pinned"), pinned)) == {
            "context": 8 * MIB
        }
        assert buckets(outcome.exit) == {"context": FIRST_CONTEXT}

    def test_a_second_context_comes_and_goes(self, machine, way):
        outcome = machine.case("second_context", way=way)
        site, both = outcome.site("second_context", "context"), outcome.at("both")
        assert site["api"] == "cuCtxCreate"
        assert buckets(outcome.holding(site, both)) == {"context": FURTHER_CONTEXT}
        assert both["context"]["local_memory_bytes"] == 2 * DEFAULT_STACK
        assert both["requested_bytes"] == 6 * MIB + 40
        assert outcome.exit["context_bytes"] == FIRST_CONTEXT
        assert beside_context(outcome.exit) == {"requested": 40, "granularity": BLOCK - 40}
