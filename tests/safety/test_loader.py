"""The dynamic loader answers the program as it would without the profiler."""

import subprocess
import sys
from pathlib import Path

import harness
import pytest
from harness import MIB
from safety.support import (
    at_exit,
    files,
    library,
    program,
    requested,
    toolkit_flags,
    total,
    without_sanitizers,
)

UNOPTIMISED = {"LD_PRELOAD": harness.LIBRARY.with_name("libcumemtrace-O0.so")}


@without_sanitizers
@pytest.mark.parametrize("env", [None, UNOPTIMISED], ids=["optimised", "O0"])
def test_b1_next_and_default_depend_on_the_caller(same, env):
    assert same([program("symbol_order"), library("local")], env=env).stdout == "12 12 1 0\n"


@pytest.mark.parametrize("verb", ["default", "next"])
@pytest.mark.parametrize("name", ["cuInit", "cuGetProcAddress_v2", "cudnnCreate"])
def test_b2_driver_names_are_missing_where_no_driver_is_loaded(same, verb, name):
    assert f"{name}: missing" in same([program("lookups"), verb, name]).stdout


def test_b2_a_driver_opened_locally_stays_local(same):
    steps = ["open", "libcuda.so.1", "default", "cuInit", "call", "cuInit", "default", "cuInit"]
    assert same([program("lookups"), *steps]).stdout.count("missing") == 2


@pytest.mark.parametrize("opening", ["open", "open-global"])
@pytest.mark.parametrize("before", [[], ["open", "libcuda.so.1"]], ids=["alone", "with-driver"])
def test_b2_names_like_the_drivers_are_left_alone(same, before, opening):
    calls = ["call", "cuInit", "call", "cudnnCreate", "call", "curl_easy_init", "default", "cuInit"]
    done = same([program("lookups"), *before, opening, library("impostor"), *calls])
    assert all(f"gave {result}" in done.stdout for result in (4200, 4300, 4400))
    assert files(done.directory) == []


@pytest.mark.parametrize(
    "steps",
    [
        "default puts default nothing default puts",
        "default nothing default puts",
        "open libcuda.so.1 find cuMemAlloc_v2 find cuNothing call cuInit find cuMemFree_v2",
        "open libcuda.so.1 find cuNothing find cuInit",
        "open-global libcuda.so.1 default cuInit next cuInit default cuNothing",
        "open libm.so.6 find cuInit find cos",
    ],
)
def test_b3_dlerror_follows_each_look_up(same, steps):
    for line in same([program("lookups"), *steps.split()]).stdout.splitlines():
        assert ("found, no error" in line) != ("undefined symbol" in line)
        assert "then an error" not in line


@pytest.mark.parametrize("nvml", [True, False], ids=["nvml", "no-nvml"])
def test_errno_and_an_unread_dlerror_survive_driver_calls(same, nvml):
    done = same([program("pending_error")], harness.Simulated(nvml=nvml))
    assert "1 dlerror kept" in done.stdout


@pytest.mark.parametrize(
    "route",
    [
        "link",
        "dlsym",
        "default",
        "next",
        "resolver",
        "resolver-v1",
        "linked-resolver",
        "resolved-resolver",
        "per-thread-resolver",
        "per-thread-dlsym",
    ],
)
def test_b4_each_route_to_the_driver_records_each_call_once(same, route):
    report = same([program("routes"), route]).report
    kinds = [report["sites"][call["site"]]["kind"] for call in report["calls"]]
    calls = zip(kinds, (call["requested_bytes"] for call in report["calls"]), strict=True)
    assert [call for call in calls if call[0] in ("device", "pool", "free")] == [
        ("device", 40),
        ("device", 4 * MIB),
        ("free", 4 * MIB),
        ("pool", MIB),
        ("free", MIB),
    ]
    assert at_exit(report)["unattributed_bytes"] == 0


def test_b4_an_unknown_variant_passes_through(same):
    done = same([program("newer_variant")])
    assert int(done.stdout) == at_exit(done.report)["unattributed_bytes"] == 4 * MIB


@pytest.mark.parametrize(
    "argv",
    [["true"], ["bash", "-c", "echo a | cat"], [sys.executable, "-c", "import ctypes, ssl"]],
    ids=["true", "bash", "python"],
)
def test_b5_a_program_without_cuda_shows_no_trace(same, argv):
    done = same(argv, harness.REAL, env={"CUMEMTRACE_QUIET": None, "CUMEMTRACE_OUTPUT": "new/"})
    assert files(done.directory) == []


def test_no_report_where_the_driver_finds_no_card(same):
    steps = ["open", "libcuda.so.1", "call", "cuInit"]
    done = same([program("lookups"), *steps], harness.Simulated(devices=0))
    assert "gave 100" in done.stdout
    assert files(done.directory) == []


@without_sanitizers
def test_b6_a_library_opens_its_siblings_by_origin(same):
    assert same([program("origin"), library("opener")]).stdout == "2\n"


@without_sanitizers
def test_b6_what_a_deeply_bound_plugin_takes_is_counted(same):
    done = same([program("deep_bind"), library("plugin")])
    reading = next(s for s in done.report["devices"][0]["snapshots"] if s["kind"] == "meminfo")
    assert reading["used_bytes"] == int(done.stdout.split()[0])
    assert reading["requested_bytes"] + reading["unattributed_bytes"] == 8 * MIB


def test_b6_libraries_come_and_go_while_threads_allocate(same):
    done = same([program("reloading"), library("plugin")])
    assert total(done.report, "device") == 300 + int((done.directory / "pairs").read_text())
    assert requested(done.report) == 0
    assert "plugin_allocate" in [frame["function"] for frame in done.report["frames"]]


def test_the_hook_table_agrees_with_the_toolkits_prototypes():
    command = ["c++", "-std=c++17", "-fsyntax-only", "-I", harness.ROOT / "src", *toolkit_flags()]
    subprocess.run([*command, Path(__file__).with_name("hook_table.cpp")], check=True)
