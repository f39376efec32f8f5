"""The findings about calls that failed."""

import pytest
from reports import GIB, MIB, RESERVED, TOTAL, site
from show import scenes
from show.scenes import CONTEXT_BYTES, add_call, failing, graves


def test_wrapped_int_product(find):
    count = 10_000_000 * 256
    asked = (count - 2**32) * 8 % 2**64
    (found,) = find(failing(asked))
    assert (found["rule"], found["severity"]) == ("size-overflow", "error")
    assert found["bytes"] == count * 8
    assert found["data"] == dict(
        asked_bytes=asked, signed_bytes=asked - 2**64, int_value=count - 2**32, element_bytes=8
    )
    assert "-1,734,967,296" in found["message"] and "app.cu:77" in found["message"]


@pytest.mark.parametrize("asked", [2**64 - 1, 2**63])
def test_negative_size_with_no_likely_meaning(find, asked):
    (found,) = find(failing(asked))
    assert (found["rule"], found["bytes"]) == ("size-overflow", None)
    assert found["data"]["asked_bytes"] == asked
    assert f"{asked - 2**64:,}" in found["message"]


HELD = site("hold", count=5, requested=60 * GIB, granularity=GIB, fragmentation=3 * GIB)
FREE = TOTAL - RESERVED - CONTEXT_BYTES - 64 * GIB - 8 * GIB
LARGEST = (FREE - 2 * MIB) // (2 * MIB) * 2 * MIB


@pytest.mark.parametrize(
    ("beyond", "fits_with", "savings"),
    [
        (1, "savings", "fragmentation"),
        (3 * GIB, "savings", "fragmentation"),
        (3 * GIB + 1, "savings", "fragmentation, granularity"),
        (4 * GIB + 1, "other-processes", "fragmentation, granularity"),
        (12 * GIB + 1, "own-allocations", "fragmentation, granularity"),
        (72 * GIB + 1, "nothing", "fragmentation, granularity"),
    ],
)
def test_out_of_memory_says_what_would_have_made_room(find, beyond, fits_with, savings):
    (found,) = find(failing(LARGEST + beyond, HELD, others=8 * GIB), "out-of-memory")
    data = found["data"]
    assert (found["severity"], found["bytes"]) == ("error", LARGEST + beyond)
    assert (data["fits_with"], data["savings"], data["free_bytes"]) == (fits_with, savings, FREE)
    assert abs(data["shortfall_bytes"] - beyond) < 2 * MIB
    for holder in ("app.cu:77", "60 GiB allocated at app.cu:10", "neighbour [7] 8 GiB", "480 MiB"):
        assert holder in found["message"]


def test_out_of_memory_with_enough_free_blames_no_one(find):
    (found,) = find(failing(LARGEST, HELD, others=8 * GIB), "out-of-memory")
    assert (found["data"]["shortfall_bytes"], found["data"]["fits_with"]) == (None, None)


def test_failure_that_a_retry_mends_is_a_note(find):
    content = scenes.pinned_segment()
    add_call(content, "fail", 45 * GIB)
    found = find(content)
    assert found[0]["rule"] == "out-of-memory" and graves(found) == []


def test_success_of_another_size_or_line_is_no_retry(find):
    content = scenes.pinned_segment()
    add_call(content, "fail", GIB)
    add_call(content, "big", 45 * GIB)
    assert "out-of-memory" in graves(find(content))


def test_failure_without_a_snapshot_is_still_found(find):
    content = failing(2**64 - 1, site("other", line=5, count=0))
    add_call(content, "other", 90 * GIB, result=2)
    assert graves(find(content)) == ["out-of-memory", "size-overflow"]


def test_host_memory_is_not_the_cards(find):
    assert find(failing(900 * GIB, fail=site("fail", kind="pinned", count=0))) == []


def test_cache_that_stood_in_the_way(find):
    shortage, cache = find(scenes.pinned_segment())
    assert (shortage["rule"], shortage["data"]["savings"]) == ("out-of-memory", "framework-cache")
    assert (cache["rule"], cache["severity"]) == ("framework-cache", "warning")
    assert cache["bytes"] == 40 * GIB - 16 * MIB
    assert "train.py:4" in cache["message"] and "expandable_segments" in cache["advice"]


def test_one_huge_block_is_not_the_step_of_rounding(find):
    content = scenes.pinned_segment()
    content["devices"][0]["block_bytes"] = 40 * GIB
    free = content["devices"][0]["snapshots"][0]["free_bytes"]
    data = find(content)[0]["data"]
    assert (data["fits_with"], data["shortfall_bytes"]) == ("savings", 45 * GIB + 2 * MIB - free)
