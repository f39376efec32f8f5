"""`cumemtrace probe` on simulated cards, and what reads the profiles that it writes."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import harness
import jsonschema
import pytest
from harness import BUILD, COMMAND, KIB, MIB, ROOT, Simulated

PROFILES = ROOT / "profiles"
SCHEMA = json.loads((PROFILES / "schema.json").read_text())
H100 = json.loads((PROFILES / "h100.json").read_text())
GEOMETRY = ["alignment_bytes", "block_bytes", "large_step_bytes", "pool_chunk_bytes"]
NEIGHBOUR = """
import sys
sys.path.insert(0, sys.argv[1])
from on_card import Card
card = Card()
card.alloc(100 << 20)
print(flush=True)
while True:
    card.fits(6 << 20)
"""


@pytest.fixture
def probe(cli, tmp_path):
    """Writes card.json, and returns it with the text that was printed."""

    def run_probe(*arguments, **machine):
        done = cli("probe", "-o", "card.json", *arguments, driver=Simulated(**machine))
        profile = json.loads((tmp_path / "card.json").read_text())
        jsonschema.validate(profile, SCHEMA)
        assert profile["simulated"] and "(simulated)" in done.stdout
        return profile, " ".join(done.stdout.split())

    return run_probe


def write_profile(path, **changes):
    path.write_text(json.dumps(H100 | changes))
    return path


@pytest.mark.parametrize(
    ("card", "geometry"),
    [
        ("h100", [512, 2 * MIB, 2 * MIB, 32 * MIB]),
        ("h200", [512, 2 * MIB, 2 * MIB, 32 * MIB]),
        ("gtx480", [512, MIB, 128 * KIB, None]),
        ("eager-managed", [512, 2 * MIB, 2 * MIB, None]),
        ("laptop", [512, MIB, 128 * KIB, None]),
    ],
)
def test_probe_finds_the_geometry_and_plan_follows_it(probe, run, tmp_path, card, geometry):
    profile, text = probe("--largest", card=card)
    assert [profile[field] for field in GEOMETRY] == geometry
    assert "matched 2,000 of 2,000" in text
    parts = ["driver_reserved_bytes", "other_processes_bytes", "context_bytes", "free_bytes"]
    assert sum(profile[part] for part in parts) == profile["total_bytes"]

    script = [sys.executable, Path(__file__).with_name("on_card.py")]
    argv = [*script, COMMAND, tmp_path / "card.json", 300, 1]
    result = json.loads(run(argv, Simulated(card=card), preload=False).stdout)
    assert result["matched"] == 300
    assert result["largest"][0]["bytes"] == profile["largest_request_bytes"]
    assert [(each["fits"], each["byte_more_fits"]) for each in result["largest"]] == [
        (True, False)
    ] * 3


@pytest.mark.parametrize("card", ["h100", "h200"])
def test_a_simulated_card_probes_as_the_real_one_did(probe, card):
    shipped = json.loads((PROFILES / f"{card}.json").read_text())
    jsonschema.validate(shipped, SCHEMA)
    assert not shipped["simulated"] and shipped.keys() == SCHEMA["properties"].keys()
    profile, _ = probe("--largest", card=card)
    figures = [field for field in shipped if field.endswith(("_bytes", "_calls"))]
    assert {f: profile[f] for f in figures} == {f: shipped[f] for f in figures}


def test_a22_four_calls_on_a_gtx480(probe, cli):
    probe(card="gtx480")
    sizes = [3_674_688, 153_112, 313_573_376, 14_698_752]
    planned = json.loads(cli("plan", "--format=json", "--profile=card.json", *sizes).stdout)
    free = [call["free_after_bytes"] for call in planned["calls"]]
    assert free == [1_374_539_776, 1_373_491_200, 1_059_835_904, 1_045_024_768]
    assert planned["waste_bytes"] == 126_400 + 895_464 + 81_920 + 112_384
    assert "--largest" in planned["notes"][0]


def test_other_processes_are_named(probe):
    profile, text = probe(card="laptop")
    assert profile["other_processes_bytes"] == 50 * MIB
    assert text.index("Xorg") < text.index("30 MiB") < text.index("viewer") < text.index(" 20 MiB")


@pytest.mark.parametrize("host_pids", [False, True])
def test_beside_a_busy_neighbour(probe, tmp_path, host_pids):
    machine = {"shared": tmp_path / "cards", "host_pids": host_pids}
    argv = [sys.executable, "-c", NEIGHBOUR, Path(__file__).parent]
    with harness.start(argv, tmp_path, Simulated(**machine), preload=False) as neighbour:
        assert neighbour.stdout.readline()
        profile, text = probe(**machine)
    assert [profile[field] for field in GEOMETRY[:3]] == [512, 2 * MIB, 2 * MIB]
    assert profile["matched_calls"] == 2000 and "(pid " in text
    assert abs(profile["context_bytes"] - 548_995_072) <= 12 * MIB


def test_without_nvml(probe):
    profile, text = probe(nvml=False)
    assert profile["context_bytes"] == 552_402_944 and "Without NVML" in text
    assert profile["driver_reserved_bytes"] is profile["other_processes_bytes"] is None


def test_only_the_largest_test_fills_the_card_and_it_warns(cli):
    done = cli("probe", "-o", "-")
    assert json.loads(done.stdout)["largest_request_bytes"] is None
    assert "warning" not in done.stderr
    assert "briefly fills the card" in cli("probe", "--largest").stderr


def test_progress_shows_on_a_terminal_alone(cli, tmp_path):
    ours, theirs = pty.openpty()
    options = {"cwd": tmp_path, "env": harness.environment(), "stdout": subprocess.DEVNULL}
    subprocess.run([COMMAND, "probe"], stderr=theirs, check=True, **options)
    assert b"\r[5/5] checking the model" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert cli("probe").stderr == ""


def test_no_card_is_a_clear_message(cli, tmp_path):
    assert "no CUDA card" in cli("probe", driver=Simulated(devices=0), status=2).stderr
    assert "no device 1" in cli("probe", "--device=1", status=2).stderr
    (tmp_path / "libcuda.so.1").write_text("no library")
    done = cli("probe", env={"LD_LIBRARY_PATH": tmp_path}, status=2)
    assert "no NVIDIA driver" in done.stderr
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"schema": "cumemtrace/1"}, "not a profile"),
        ({"schema": "cumemtrace-profile/2"}, "newer"),
        ({"block_bytes": 0}, "above 0"),
        ({"block_bytes": None}, "above 0"),
        ({"block_bytes": 1000}, "multiples"),
        ({"alignment_bytes": 1}, "65,536"),
        ({"context_bytes": "526MiB"}, "context_bytes must be a whole number"),
        ({"total_bytes": 1e30}, "total_bytes must be a whole number"),
    ],
)
def test_a_bad_profile_is_named(cli, tmp_path, changes, cause):
    write_profile(tmp_path / "bad.json", **changes)
    message = cli("plan", "--profile=bad.json", "40", status=2).stderr
    assert "bad.json" in message and cause in message


def test_a_profile_saved_on_windows_with_a_new_field(cli, tmp_path):
    text = json.dumps(H100 | {"new": []}, indent=1).replace("\n", "\r\n")
    (tmp_path / "card.json").write_bytes(text.encode("utf-8-sig"))
    assert cli("plan", "--profile=card.json", "40").stdout == cli("plan", "40").stdout
    assert "(h100, h200)" in cli("plan", "--profile=a100", "40", status=2).stderr


def test_diff_of_two_profiles(cli, tmp_path):
    name = "a|<b>\x1b[2J"
    context = H100["context_bytes"] + 26 * MIB
    write_profile(tmp_path / "new.json", name=name, context_bytes=context, free_bytes=1)

    def diff(form):
        return cli("diff", f"--format={form}", "h100", "new.json").stdout

    assert json.loads(diff("json"))["changes"] == [
        {"field": "name", "change_bytes": None},
        {"field": "context_bytes", "change_bytes": 26 * MIB},
    ]
    assert "+26 MiB" in diff("text") and "\x1b" not in diff("text")
    rows = [row for row in diff("markdown").splitlines() if row.startswith("|")]
    assert [row.replace("\\|", "").count("|") for row in rows] == [5] * 4
    assert "a|<b>" in ElementTree.fromstring(diff("junit")).findtext(".//system-out")
    assert "No figure differs" in cli("diff", "h100", PROFILES / "h100.json").stdout


@pytest.mark.parametrize("card", ["h100", "gtx480", "laptop"])
def test_the_example_fills_a_card(probe, run, tmp_path, card):
    profile, _ = probe("--largest", card=card)
    chosen = card if card == "h100" else tmp_path / "card.json"
    done = run([BUILD / "examples" / "fill_card", chosen], Simulated(card=card), preload=False)
    left = profile["unallocatable_bytes"] + (16 << 20)  # The example's spare.
    assert done.stdout.endswith(f"free: {left} B; planned: {left} B\n")


def test_the_library_exports_only_its_own_names():
    library = BUILD / "lib" / "libcumemtrace_plan.so"

    def symbols(which):
        listing = subprocess.check_output(["nm", "-D", which, library], text=True)
        return {line.split()[-1].split("@")[0] for line in listing.splitlines()}

    assert all(name.startswith("cumemtrace_plan_") for name in symbols("--defined-only"))
    assert not symbols("--undefined-only") & {"exit", "abort", "stderr", "stdout", "puts"}
