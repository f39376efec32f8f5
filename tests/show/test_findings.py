"""Each rule on synthetic reports, where the bytes at stake follow from the definitions."""

import pytest
from reports import GIB, MIB, report, site
from show import scenes
from show.scenes import CONTEXT, CONTEXT_BYTES, KIB, failing, graves, set_allocator, site_of, torch

SECOND = 10**9


def test_training_run_gets_no_warning(find):
    found = find(scenes.healthy_training())
    assert {each["rule"] for each in found} == {"framework-cache", "module-overhead"}
    assert graves(found) == []


def test_one_unfreed_buffer_is_a_note(find):
    (found,) = find(report(CONTEXT, site("load", requested=20 * GIB)))
    assert (found["rule"], found["severity"], found["bytes"]) == ("live-at-exit", "info", 20 * GIB)


def test_tidy_program_has_no_findings(find):
    assert find(report(CONTEXT, site("load", requested=GIB), at_exit=[CONTEXT])) == []


def test_granularity_of_many_buffers(find):
    content = scenes.many_small_buffers()
    (found,) = find(content)
    assert (found["rule"], found["severity"]) == ("granularity", "warning")
    assert found["bytes"] == 1500 * 2 * MIB - 3000 * 768 * KIB
    assert found["sites"] == [site_of(content, "load")["id"]]
    assert found["key"] == "granularity:" + site_of(content, "load")["key"]
    assert "app.cu:10 in load" in found["message"] and "one allocation" in found["advice"]


@pytest.mark.parametrize(("count", "each", "blocks"), [(1, 40, 1), (6, 400_000, 2)])
def test_small_granularity_is_a_note(find, count, each, blocks):
    lost = blocks * 2 * MIB - count * each
    content = report(CONTEXT, site("load", count=count, requested=count * each, granularity=lost))
    (found,) = find(content, "granularity")
    assert (found["severity"], found["bytes"]) == ("info", lost)


def test_waste_is_summed_and_the_largest_sites_named(find):
    sizes = [3, 9, 1, 7, 5, 8, 2]
    sites = [site(f"f{n}", count=9, requested=MIB, granularity=n * MIB) for n in sizes]
    content = report(CONTEXT, *sites)
    (found,) = find(content, "granularity")
    assert found["bytes"] == sum(sizes) * MIB
    assert found["sites"] == [site_of(content, f"f{n}")["id"] for n in (9, 8, 7, 5, 3)]


@pytest.mark.parametrize(("kind", "cure"), [("device", "together"), ("pool", "pool of their own")])
def test_fragmentation_is_found_where_it_is_highest(find, kind, cure):
    before = site("load", kind=kind, count=4096, requested=2 * GIB)
    after = site("load", kind=kind, count=1024, requested=512 * MIB, fragmentation=1536 * MIB)
    content = report(CONTEXT, before, marks={"thinned": [CONTEXT, after]}, at_exit=[CONTEXT])
    (found,) = find(content)
    assert (found["rule"], found["severity"]) == ("fragmentation", "warning")
    assert (found["bytes"], found["data"]["moment"]) == (1536 * MIB, "thinned")
    assert cure in found["advice"]


def test_waste_inside_a_framework_is_a_note(find):
    (found,) = find(report(CONTEXT, torch("step", kind="pool", requested=MIB, fragmentation=GIB)))
    assert (found["rule"], found["severity"]) == ("fragmentation", "info")


def test_waste_in_the_programs_own_shared_library_is_a_warning(find):
    mine = site("f", library="libmine.so", module="/x/libmine.so", requested=GIB, granularity=GIB)
    assert graves(find(report(CONTEXT, mine))) == ["granularity"]


def test_allocator_on_a_pool_is_not_counted_twice(find):
    content = report(CONTEXT, torch("step", kind="pool", requested=GIB, pool_cache=GIB))
    set_allocator(content["devices"][0]["peak"], GIB, 2 * GIB, backing="pool")
    assert [each["rule"] for each in find(content)] == ["pool-cache"]


def test_local_memory(find):
    (found,) = find(scenes.large_stack_frame())
    assert (found["rule"], found["severity"]) == ("local-memory", "warning")
    assert found["bytes"] == 3960 * MIB
    assert "kernel deep" in found["message"] and "16,384 B" in found["message"]
    assert "cudaDeviceSetLimit(cudaLimitStackSize, 1024)" in found["advice"]


def test_module_overhead(find):
    content = report(CONTEXT, site("go", kind="module", count=0, modules=92 * MIB))
    site_of(content, "go")["kernel"] = "checked(int*)"
    (found,) = find(content)
    assert (found["rule"], found["bytes"]) == ("module-overhead", 92 * MIB)
    assert "kernel checked" in found["message"] and "-DNDEBUG" in found["advice"]


def test_pool_cache_warns_only_if_it_raised_the_peak(find):
    live, idle = (site("f", kind="pool", **{name: GIB}) for name in ("requested", "pool_cache"))
    (after,) = find(report(CONTEXT, live, at_exit=[CONTEXT, idle]))
    assert (after["rule"], after["severity"], after["bytes"]) == ("pool-cache", "info", GIB)
    assert "cudaMemPoolTrimTo" in after["advice"]
    assert graves(find(report(CONTEXT, idle, site("g", requested=GIB)))) == ["pool-cache"]


def test_cache_at_a_synthetic_site_names_the_pools_line(find):
    kept = site(None, api=None, kind="retained", count=0, pool_cache=GIB)
    content = report(CONTEXT, site("f", kind="pool", requested=GIB), at_exit=[CONTEXT, kept])
    assert find(content)[0]["sites"] == [site_of(content, "f")["id"]]


def test_stream_leak(find):
    (found,) = find(report(CONTEXT, site("f", kind="stream", count=2000, streams=1094 * MIB)))
    assert (found["rule"], found["severity"]) == ("stream-leak", "warning")
    assert (found["bytes"], found["data"]["live_count"]) == (1094 * MIB, 2000)


@pytest.mark.parametrize(("ended", "severity"), [("exit", "warning"), ("running", "info")])
def test_idle_context_is_per_device(find, ended, severity):
    content = report(CONTEXT, CONTEXT | dict(device=1), torch("f", device=1, requested=GIB))
    content["process"]["ended"] = ended
    (found,) = find(content)
    assert (found["rule"], found["severity"], found["device"]) == ("idle-context", severity, 0)
    assert found["bytes"] == CONTEXT_BYTES


def test_live_at_exit_needs_an_exit(find):
    content = report(CONTEXT, site("f", kind="virtual", count=64, requested=4 * GIB))
    (found,) = find(content)
    assert (found["rule"], found["severity"]) == ("live-at-exit", "warning")
    assert found["bytes"] == 4 * GIB and "cuMemRelease" in found["advice"]
    content["process"]["ended"] = "killed"
    assert find(content) == []


def marked(names, sizes):
    model = torch("build", requested=GIB)
    moments = [[CONTEXT, model, torch("step", requested=size * MIB)] for size in sizes]
    return report(*moments[-1], marks=dict(zip(names, moments, strict=False)))


EPOCHS = [f"epoch {n}" for n in range(7, 13)]


def test_growth_between_marks(find):
    content = marked(EPOCHS, [10, 500, 520, 540, 560, 580])
    (found,) = find(content)
    assert (found["rule"], found["severity"], found["bytes"]) == ("growth", "warning", 80 * MIB)
    assert found["data"]["bytes_per_mark"] == 20 * MIB
    assert found["sites"] == [site_of(content, "step")["id"]]


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        (EPOCHS, [10, 500, 500, 500, 500, 500]),
        (EPOCHS, [10, 200, 400, 480, 496, 500]),
        (EPOCHS, [10, 500, 600, 500, 600, 700]),
        (["loaded", "forward", "backward", "stepped", "saved"], [100, 200, 300, 400, 500]),
    ],
    ids=["warm-up", "levelling off", "up and down", "phases"],
)
def test_what_is_not_growth(find, names, sizes):
    assert find(marked(names, sizes)) == []


@pytest.mark.parametrize(
    ("seconds", "leak", "severities"),
    [(3600, 10, ["warning"]), (60, 10, ["info"]), (5, 10, []), (3600, 0, [])],
)
def test_growth_over_time(find, seconds, leak, severities):
    content = report(CONTEXT, torch("step", count=100, requested=2 * GIB))
    device = content["devices"][0]
    device["exit"]["time_ns"] = seconds * SECOND
    device["timeline"] = [
        device["timeline"][0]
        | dict(time_ns=n * seconds * SECOND // 100, requested_bytes=(n * leak + n % 2 * 900) * MIB)
        for n in range(100)
    ]
    assert [each["severity"] for each in find(content)] == severities


def managed(count, asked, taken):
    content = report(CONTEXT, site("f", kind="managed", count=count, managed=taken), at_exit=[])
    (holding,) = [h for h in content["devices"][0]["peak"]["sites"] if "managed_bytes" in h]
    holding["managed_requested_bytes"] = asked
    return content


def test_managed_overhead(find):
    (found,) = find(managed(96, 96 * 254, 6 * MIB))
    assert (found["rule"], found["bytes"]) == ("managed-overhead", 6 * MIB - 96 * 254)
    assert "65,536 B a call for 254 B asked" in found["message"]
    assert "small objects" in found["advice"]
    assert find(managed(1, 255 * MIB, 256 * MIB)) == []
    (large,) = find(managed(1, 64 * MIB, 128 * MIB))
    assert "too large for packing" in large["advice"]


@pytest.mark.parametrize(
    ("size", "severities"),
    [(8 * MIB, []), (9 * MIB, ["info"]), (-9 * MIB, ["info"]), (GIB, ["warning"])],
)
def test_unattributed(find, size, severities):
    rest = site(None, api=None, kind="unattributed", count=0, unattributed=size)
    found = find(report(CONTEXT, torch("f", requested=GIB), rest))
    assert [(each["severity"], each["bytes"]) for each in found] == [
        (severity, abs(size)) for severity in severities
    ]


def test_audit_misses_are_reported_once(find):
    content = report(torch("f", requested=GIB), torch("f", device=1, requested=GIB))
    content["cupti"] = dict(status="on", audited_count=9, missed_count=2, missed_bytes=4096)
    (found,) = find(content)
    assert (found["rule"], found["severity"], found["bytes"]) == ("unattributed", "warning", 4096)


def test_gravest_first(find):
    held = site("hold", count=50, requested=60 * GIB, granularity=GIB, fragmentation=5 * GIB)
    found = find(failing(100 * GIB, held, site("go", kind="module", modules=2 * GIB)))
    assert [(each["severity"], each["rule"]) for each in found] == [
        ("error", "out-of-memory"),
        ("warning", "fragmentation"),
        ("warning", "live-at-exit"),
        ("info", "module-overhead"),
        ("info", "granularity"),
    ]


def test_message_counts_only_the_site_that_it_names(find):
    tiles = site("tiles", count=1500, requested=1500 * 768 * KIB, granularity=375 * MIB)
    others = site("others", line=20, count=2048, requested=GIB, granularity=KIB)
    (found,) = find(report(CONTEXT, tiles, others), "granularity")
    assert "nearly all by 1,500 allocations of 768 KiB at app.cu:10" in found["message"]


@pytest.mark.parametrize(("size", "sizes"), [(60 * GIB, [60 * GIB]), (GIB, [])])
def test_jax_taking_most_of_the_card_is_a_note(find, size, sizes):
    found = find(report(CONTEXT, site("f", library="JAX", module="/xla.so", requested=size)))
    assert [each["bytes"] for each in found] == sizes and graves(found) == []
