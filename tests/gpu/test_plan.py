"""`probe`, `plan` and the planning library on a real card, which must be otherwise idle."""

import json
import sys

import harness
import pytest
from harness import BUILD, COMMAND, REAL, ROOT

pytestmark = pytest.mark.skipif(not harness.real_card(), reason="needs a GPU")


@pytest.fixture(scope="module")
def profile_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    harness.run([COMMAND, "probe", "--largest", "-o", "card.json"], folder, REAL, preload=False)
    return folder / "card.json"


@pytest.fixture(scope="module")
def trial(profile_path):
    argv = [sys.executable, ROOT / "tests" / "plan" / "on_card.py", COMMAND, profile_path, 10_000]
    done = harness.run(argv, profile_path.parent, REAL, preload=False)
    print(done.stdout)
    return json.loads(done.stdout)


def test_the_model_matches_every_call_of_the_probe(profile_path):
    profile = json.loads(profile_path.read_text())
    assert not profile["simulated"]
    assert profile["matched_calls"] == profile["checked_calls"] > 0


def test_the_built_in_profile_has_the_geometry_of_its_card(profile_path):
    profile = json.loads(profile_path.read_text())
    built_in = [json.loads(path.read_text()) for path in ROOT.glob("profiles/*.json")]
    shipped = next((each for each in built_in if each.get("name") == profile["name"]), None)
    if not shipped:
        pytest.skip("no profile of this card is built in")
    for field in ("alignment_bytes", "block_bytes", "large_step_bytes", "pool_chunk_bytes"):
        assert profile[field] == shipped[field]


def test_every_delta_of_a_fresh_random_trace(trial):
    assert trial["matched"] == 10_000 and trial["moved"] > 1000, trial


def test_the_largest_request_succeeds_and_one_block_more_fails(trial):
    outcomes = [(each["fits"], each["block_more_fits"]) for each in trial["largest"]]
    assert outcomes == [(True, False)] * 3, trial


def test_the_example_fills_the_card_without_a_failed_call(profile_path, run):
    left = json.loads(profile_path.read_text())["unallocatable_bytes"] + (16 << 20)  # Its spare.
    done = run([BUILD / "examples" / "fill_card", profile_path], REAL, preload=False)
    assert done.stdout.endswith(f"free: {left} B; planned: {left} B\n")
