"""Right figures and names for programs that do unusual things."""

import subprocess

import harness
import pytest
from harness import GIB, MIB
from safety.support import at_exit, only, program, requested, toolkit_flags, without_sanitizers

TWO_DEVICES = harness.Simulated(devices=2)


@pytest.mark.parametrize("measure", ["auto", "every-call"])
@pytest.mark.parametrize("way", ["virtual", "pool"])
def test_memory_on_a_device_with_no_context(run, way, measure):
    done = run([program("two_devices"), way], TWO_DEVICES, env={"CUMEMTRACE_MEASURE": measure})
    first, second = (device["exit"] for device in done.report["devices"])
    assert (first["requested_bytes"], first["unattributed_bytes"]) == (0, 0)
    assert second["requested_bytes"] == second["used_bytes"] == 64 * MIB


@pytest.mark.parametrize("way", ["virtual", "pool"])
def test_a_context_that_comes_after_its_devices_memory(run, way):
    report = run([program("two_devices"), way, "context"], TWO_DEVICES).report
    first, second = (device["exit"] for device in report["devices"])
    assert (second["requested_bytes"], second["unattributed_bytes"]) == (64 * MIB, 0)
    assert second["used_bytes"] == first["used_bytes"] + 64 * MIB


@pytest.mark.parametrize("way", ["other-context", "no-context"])
def test_objects_destroyed_from_outside_their_context(run, way):
    report = run([program("two_devices"), way], TWO_DEVICES).report
    assert report["devices"][1]["peak"]["requested_bytes"] == 3000 * 3000 * 4
    for account in (device["exit"] for device in report["devices"]):
        assert account["used_bytes"] == account["context_bytes"]
        assert account["unattributed_bytes"] == account["context"]["page_tables_bytes"] == 0
        assert not any(holding["live_count"] for holding in account["sites"])


def test_a_graph_does_not_inherit_the_allocations_of_its_handle(run):
    done = run([program("graph_after_reset")])
    assert int(done.stdout) > 0
    assert only(done.report["devices"])["max"]["requested_bytes"] == 0


def test_a_function_named_like_the_runtimes_is_the_programs_own(run):
    report = run([program("runtime_like_names")]).report
    site = only(site for site in report["sites"] if site["kind"] == "device")
    assert site["api"] == "cuMemAlloc"
    assert report["frames"][site["location"]]["function"] == "cudaSetUpBuffers"


@pytest.mark.parametrize(("stacks", "marks", "failures"), [(1000, 300, 0), (15000, 4, 12000)])
def test_the_report_stays_small_and_keeps_what_matters(run, stacks, marks, failures):
    done = run([program("many_sites"), stacks, marks, failures])
    assert only(done.directory.glob("*.json")).stat().st_size < 10_000_000
    report = done.report
    assert requested(report) == stacks * 512 + GIB
    allocating = [site for site in report["sites"] if site["kind"] == "device"]
    assert sum(site["calls"] for site in allocating) == stacks + 1
    for snapshot in [at_exit(report), *only(report["devices"])["snapshots"]]:
        largest = report["sites"][snapshot["sites"][0]["site"]]
        assert "take_most" in [report["frames"][frame]["function"] for frame in largest["stack"]]


def test_marks_of_many_sites_take_bounded_room(run):
    device = only(run([program("many_sites"), 1000, 300, 0]).report["devices"])
    marks = [snapshot for snapshot in device["snapshots"] if snapshot["kind"] == "mark"]
    assert 4 <= len(marks) <= 8 * MIB // (1000 * 88)
    assert len(marks) + device["snapshots_omitted"] == 300
    assert [mark["time_ns"] for mark in marks] == sorted(mark["time_ns"] for mark in marks)


def test_a_report_to_standard_error_keeps_the_log_that_is_there(run, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    script = f'exec "{program("many_sites")}" 1 0 0 2>>"{log}"'
    run(["sh", "-c", script], env={"CUMEMTRACE_OUTPUT": "/dev/stderr"})
    assert log.read_text().startswith('earlier\n{"schema"')


THRUST_LIKE = """
#include <cuda.h>
namespace thrust { inline namespace ABI {
void allocate() { CUdeviceptr pointer; cuMemAlloc(&pointer, 1); }
} }
int main() {
    CUcontext context;
    cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context);
    thrust::allocate();
}
"""


def test_a_key_outlasts_a_change_of_thrusts_version_and_architectures(run, tmp_path):
    keys = []
    for abi in ["THRUST_200400_SM_800_NS", "THRUST_300001_SM_800_900_NS"]:
        command = ["c++", f"-DABI={abi}", *toolkit_flags(), "-xc++", "-", "-o", tmp_path / "app"]
        command += ["-L", harness.SIM, "-l:libcuda.so.1"]
        subprocess.run(command, input=THRUST_LIKE, text=True, check=True)
        report = run([tmp_path / "app"]).report
        keys.append(only(site["key"] for site in report["sites"] if site["kind"] == "device"))
    assert keys[0] == keys[1]


def test_a_process_that_is_alone_never_has_a_neighbour(run):
    device = only(run([program("plain")]).report["devices"])
    assert device["max"]["other_processes_bytes"] == 0


@without_sanitizers
def test_graphs_that_come_and_go_take_bounded_host_memory(run):
    bare, profiled = (
        int(run([program("short_lived_graphs")], preload=preload).stdout)
        for preload in (False, True)
    )
    assert profiled - bare < 256


def test_a_free_that_is_recorded_late_makes_no_impossible_peak(run):
    device = only(run([program("taking_turns")]).report["devices"])
    assert 50 * GIB <= device["max"]["requested_bytes"] <= device["cuda_total_bytes"]
