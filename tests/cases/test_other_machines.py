"""Cards and set-ups that only the simulated driver offers."""

import csv

import pytest
from cases.advice import advised, check_saving
from cases.machine import BLOCK, BUILDS, FIRST_CONTEXT, MEASURES, Way, check_explained
from cases.neighbours import check_tiles_beside_busy_neighbours
from cases.outcome import beside_context, buckets, only, waste
from harness import KIB, MIB, ROOT


@pytest.fixture(params=MEASURES)
def way(request):
    return Way("driver", request.param)


def test_a22_an_old_card_with_no_block_query(simulate, way):
    """The figures of a GTX 480 are from NVIDIA's forums."""
    outcome = simulate(card="gtx480").case("four_sizes", way=way)
    assert outcome.device["cuda_total_bytes"] == 1_576_599_552
    assert outcome.exit["context_bytes"] == 1_576_599_552 - 1_378_340_864
    for marker, free, wasted in [
        ("first", 1_374_539_776, 126_400),
        ("second", 1_373_491_200, 895_464),
        ("third", 1_059_835_904, 81_920),
        ("fourth", 1_045_024_768, 112_384),
    ]:
        assert only(outcome.calls(marker))["free_after_bytes"] == free
        assert waste(outcome.holding(outcome.site(marker))) == wasted


def test_a_zero_delta_joins_its_block_with_no_block_query(simulate, way):
    rows = [f"alloc,{n},{512 * KIB}" for n in range(4)] + [f"free,{n}," for n in (0, 2, 1)]
    outcome = simulate(card="gtx480").profiled("replay", way=way, stdin="\n".join(rows))
    check_explained(outcome)
    assert outcome.deltas("replayed") == [MIB, 0, MIB, 0, 0, 0, -MIB]
    assert beside_context(outcome.exit) == {"requested": 512 * KIB, "fragmentation": 512 * KIB}


@pytest.mark.parametrize("build", BUILDS)
def test_a23_managed_memory_paid_at_once(simulate, way, build):
    way = Way(build, way.measure)
    outcome = simulate(card="eager-managed").case("small_managed", way=way)
    site = outcome.site("records", "managed")
    assert site["api"] == way.api("cudaMallocManaged", "cuMemAllocManaged")
    assert outcome.deltas("records") == ([BLOCK] + [0] * 31) * 3
    assert beside_context(outcome.exit) == buckets(outcome.holding(site)) == {"managed": 6 * MIB}
    assert outcome.exit["managed_requested_bytes"] == 96 * 254
    assert site["total_delta_bytes"] == site["calls"] * 64 * KIB
    data = outcome.finding("managed-overhead", site)["data"]
    assert (data["asked_bytes_per_call"], data["taken_bytes_per_call"]) == (254, 64 * KIB)


def test_one_managed_buffer_saves_the_overhead(simulate):
    machine = simulate(card="eager-managed")
    faulty = machine.case("small_managed")
    finding = advised(faulty, "managed-overhead", "records", "into one cudaMallocManaged buffer")
    # The last step is paid at the 65th call, so the finding is of the peak's first moment.
    assert finding["bytes"] == 6 * MIB - 65 * 254
    check_saving(faulty, machine.case("small_managed", "mended"), finding)


def test_a24_a_small_card_that_others_hold(simulate, way):
    outcome = simulate(card="laptop").profiled("most_of_a_laptop", way=way)
    check_explained(outcome)
    moment = only(outcome.snapshots("oom"))
    assert (moment["asked_bytes"], moment["other_processes_bytes"]) == (210 * MIB, 50 * MIB)
    holders = {other["name"]: other["bytes"] for other in moment["other_processes"]}
    assert holders == {"Xorg": 30 * MIB, "viewer": 20 * MIB}
    finding = outcome.finding("out-of-memory", outcome.site("most"))
    assert all(name in finding["message"] + finding["advice"] for name in holders)


@pytest.mark.parametrize("build", BUILDS)
def test_two_devices_keep_separate_accounts(simulate, build):
    outcome = simulate(devices=2).case("two_devices", way=Way(build))
    first, second = outcome.report["devices"]
    assert (first["ordinal"], second["ordinal"]) == (0, 1)
    assert first["uuid"] != second["uuid"]
    assert (outcome.site("on_first")["device"], outcome.site("on_second")["device"]) == (0, 1)
    assert beside_context(first["exit"]) == {"requested": 40, "granularity": BLOCK - 40}
    assert beside_context(second["exit"]) == {"requested": 3 * MIB, "granularity": MIB}
    assert first["peak"]["requested_bytes"] == 8 * MIB + 40


@pytest.mark.parametrize("case", ["holes", "reset", "local_array", "leaked_streams", "arrays"])
def test_without_nvml_the_buckets_are_the_same(machine, simulate, case):
    outcome = simulate(nvml=False).case(case)
    device = outcome.device
    assert device["attribution"] == "no-nvml"
    assert device["total_bytes"] == device["cuda_total_bytes"]
    assert device["driver_reserved_bytes"] is None
    assert outcome.exit["nvml_process_bytes"] is None
    assert machine.case(case).device["attribution"] == "process"
    assert buckets(outcome.exit) == buckets(machine.case(case).exit)


@pytest.mark.parametrize("nvml", [True, False])
def test_a_second_context_outlives_the_first(simulate, nvml):
    outcome = simulate(nvml=nvml).case("first_context_ends_first")
    assert buckets(outcome.exit) == {"context": FIRST_CONTEXT}


def test_a_reset_leaves_no_neighbour_on_an_empty_card(machine):
    assert machine.case("reset").device["max"]["other_processes_bytes"] == 0


def test_host_process_ids_are_inferred(simulate, way):
    outcome = check_tiles_beside_busy_neighbours(simulate(host_pids=True), way)
    assert outcome.device["attribution"] == "process-inferred"


def test_memory_taken_behind_the_hooks_is_unattributed(machine, way):
    outcome = machine.profiled("behind_the_hooks", way=way)
    taken, own = outcome.at("taken"), {"requested": 3 * MIB, "granularity": MIB}
    assert taken["used_bytes"] == outcome.used["taken"]
    assert buckets(taken) == {"context": FIRST_CONTEXT, "unattributed": 10 * MIB, **own}
    assert outcome.deltas("innocent") == [4 * MIB]
    unknown = only(site for site in outcome.report["sites"] if site["kind"] == "unattributed")
    assert buckets(outcome.holding(unknown, taken)) == {"unattributed": 10 * MIB}
    assert beside_context(outcome.exit) == own


@pytest.mark.parametrize("trace", ["h100-small", "h100-mixed"])
def test_every_delta_of_a_measured_trace(machine, way, trace):
    text = (ROOT / "tests" / "data" / "traces" / f"{trace}.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    outcome = machine.profiled("replay", way=way, stdin=text)
    check_explained(outcome)
    assert outcome.deltas("replayed") == [int(row["delta"]) for row in rows]
    freed = {row["id"] for row in rows if row["op"] == "free"}
    live = sum(int(row["bytes"]) for row in rows if row["id"] not in freed)
    assert outcome.exit["requested_bytes"] == live
