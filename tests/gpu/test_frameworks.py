"""Unmodified PyTorch, JAX and CuPy programs. Each runs once, and checks its own result."""

import importlib.util
import sys
from pathlib import Path

import harness
import pytest
from cases.advice import advised, check_saving
from cases.outcome import Outcome, only
from harness import GIB, MIB

PROGRAMS = Path(__file__).parent / "programs"
ALLOCATOR = "PYTORCH_CUDA_ALLOC_CONF"
PREALLOCATE = "XLA_PYTHON_CLIENT_PREALLOCATE"
EXPANDABLE_PAGE = 20 * MIB  # the step by which PyTorch grows an expandable segment

# name: (the package that it needs, program, variables)
WORKLOADS = {
    "pytorch": ("torchvision", "resnet.py", {}),
    "pytorch-expandable": ("torchvision", "resnet.py", {ALLOCATOR: "expandable_segments:True"}),
    "pytorch-async": ("torchvision", "resnet.py", {ALLOCATOR: "backend:cudaMallocAsync"}),
    "compile": ("triton", "compiled.py", {"TORCHINDUCTOR_COMPILE_THREADS": 1}),
    "transformers": ("transformers", "generate.py", {"HF_HUB_OFFLINE": 1}),
    "nccl": ("torch", "all_reduce.py", {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": 1}),
    "jax": ("jax", "jax_gradient.py", {}),
    "cupy": ("cupy", "cupy_fft.py", {}),
}
# The kind of site at which each of PyTorch's allocators gets its memory.
SEGMENT_KINDS = {"pytorch": "device", "pytorch-expandable": "virtual", "pytorch-async": "pool"}


def require(package):
    """Skips without importing it, which would be slow."""
    if not importlib.util.find_spec(package):
        pytest.skip(f"no {package}")


def run_program(package, program, variables, directory, **options):
    require(package)
    argv = [sys.executable, PROGRAMS / program]
    env = {ALLOCATOR: None, "PYTORCH_ALLOC_CONF": None, PREALLOCATE: None, **variables}
    return Outcome(harness.run(argv, directory, harness.REAL, env=env, **options))


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    """Runs a workload at most once, even if it fails."""
    outcomes = {}

    def run_once(name):
        require(WORKLOADS[name][0])
        if name not in outcomes:
            outcomes[name] = None
            directory = tmp_path_factory.mktemp(name)
            outcomes[name] = run_program(*WORKLOADS[name], directory, name=f"workload-{name}")
        assert outcomes[name], f"{name} failed in an earlier test"
        return outcomes[name]

    return run_once


def pytorch_figures(snapshot):
    entry = only(one for one in snapshot["allocators"] if one["name"] == "pytorch")
    return entry["allocated_bytes"], entry["reserved_bytes"]


@pytest.mark.parametrize("name", WORKLOADS)
class TestEveryWorkload:
    def test_used_is_the_programs_own_last_reading(self, workload, name):
        outcome = workload(name)
        assert outcome.report["complete"], outcome.report["gaps"]
        assert outcome.snapshots("meminfo")[-1]["used_bytes"] == outcome.used["end"]

    @pytest.mark.parametrize("moment", ["peak", "exit"])
    def test_next_to_nothing_is_unattributed(self, workload, name, moment):
        snapshot = workload(name).device[moment]
        assert abs(snapshot["unattributed_bytes"]) <= max(snapshot["used_bytes"] / 1000, 8 * MIB)

    def test_a_healthy_run_gets_no_warning(self, workload, name):
        assert workload(name).warnings == []


@pytest.mark.parametrize("name", SEGMENT_KINDS)
class TestEveryPytorchAllocator:
    @pytest.mark.parametrize("reading", ["trained", "end"])
    def test_its_figures_are_pytorchs_own(self, workload, name, reading):
        outcome = workload(name)
        own = outcome.facts[f"{reading}_allocated"], outcome.facts[f"{reading}_reserved"]
        assert pytorch_figures(outcome.at(reading)) == own
        assert outcome.facts["end_reserved"] < outcome.facts["trained_reserved"]

    def test_the_location_is_the_users_line(self, workload, name):
        outcome = workload(name)
        sites = outcome.sites("ballast", SEGMENT_KINDS[name])
        assert sum(site["total_requested_bytes"] for site in sites) >= GIB
        for site in sites:
            assert outcome.report["frames"][site["location"]]["language"] == "python"
            assert site["library"] == "PyTorch"


def test_pytorch_computes_what_it_does_bare(workload, tmp_path):
    bare = run_program(*WORKLOADS["pytorch"], tmp_path, preload=False)
    assert workload("pytorch").facts == pytest.approx(bare.facts, rel=1e-4)
    assert workload("pytorch").used == bare.used


def test_the_location_in_cupy_is_the_users_line(workload):
    assert {site["library"] for site in workload("cupy").sites("signal", "device")} == {"CuPy"}


def test_compile_did_make_a_cuda_graph(workload):
    assert "graph_exec" in {site["kind"] for site in workload("compile").report["sites"]}


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("pytorch", "cuBLAS"),
        ("pytorch", "cuDNN"),
        ("cupy", "cuFFT"),
        ("nccl", "NCCL"),
        ("jax", "JAX"),
    ],
)
def test_a_library_holds_its_own_memory(workload, name, library):
    outcome = workload(name)
    sites = outcome.report["sites"]
    holdings = [held for held in outcome.at("end")["sites"] if held["used_bytes"] > 0]
    assert library in {sites[held["site"]]["library"] for held in holdings}


@pytest.fixture(scope="module")
def pinned_segment(card, tmp_path_factory):
    if "H100 80GB" not in card:
        pytest.skip("the sizes are for a card of 80 GB")
    return run_program("torch", "pinned_segment.py", {}, tmp_path_factory.mktemp("segment"))


def test_a21_a_small_tensor_keeps_a_huge_segment(pinned_segment):
    outcome = pinned_segment
    moment, segment = outcome.snapshots("oom")[-1], outcome.site("segment", "device")
    assert outcome.facts["refused"]
    assert moment["asked_bytes"] == 45 * GIB
    assert moment["site"] in {site["id"] for site in outcome.sites("refused")}
    assert outcome.holding(segment, moment)["requested_bytes"] == 40 * GIB
    assert pytorch_figures(moment) == (16 * MIB, 40 * GIB)
    assert outcome.finding("out-of-memory", segment)["data"]["savings"] == "framework-cache"
    assert outcome.finding("framework-cache", segment)["bytes"] == 40 * GIB - 16 * MIB


def test_a21_expandable_segments_make_the_request_fit(pinned_segment, tmp_path):
    setting = "expandable_segments:True"
    finding = advised(pinned_segment, "framework-cache", "segment", f"{ALLOCATOR}={setting}")
    assert pinned_segment.finding("out-of-memory")["data"]["fits_with"] == "savings"
    mended = run_program("torch", "pinned_segment.py", {ALLOCATOR: setting}, tmp_path)
    assert not mended.facts["refused"]
    assert mended.warnings == []
    saved = pinned_segment.used["emptied"] - mended.used["emptied"]
    assert saved == pytest.approx(finding["bytes"], abs=EXPANDABLE_PAGE)


def test_jax_without_preallocation_leaves_the_card_free(workload, tmp_path):
    finding = workload("jax").finding("framework-cache")
    assert f"{PREALLOCATE}=false" in finding["advice"]
    mended = run_program("jax", "jax_gradient.py", {PREALLOCATE: "false"}, tmp_path)
    # The finding is the whole piece, of which the program does need a little.
    check_saving(workload("jax"), mended, finding, within=finding["bytes"] // 100)


def test_b8_torch_profiler_still_records_gpu_events(tmp_path):
    outcome = run_program("torch", "torch_profiler.py", {}, tmp_path)
    assert outcome.facts["gpu_events"] >= 10  # the kernels of its loop
    assert outcome.at("end")["used_bytes"] == outcome.used["end"]
