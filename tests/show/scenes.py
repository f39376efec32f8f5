"""Synthetic reports of known situations, with the figures that an H100 gives."""

import json
import subprocess

from harness import BUILD
from reports import GIB, MIB, context, report, site, write

KIB = 1024
THREADS = 132 * 2048
CONTEXT_BYTES = 552_402_944
CONTEXT = context(base=CONTEXT_BYTES - 1024 * THREADS, local_memory=1024 * THREADS)


def tool(step, path, *arguments, **options):
    argv = [BUILD / "tests/show/report_tool", step, path, *arguments]
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def with_findings(folder, content):
    return json.loads(tool("findings", write(folder / "plain.json", content)))


def graves(findings):
    return [each["rule"] for each in findings if each["severity"] != "info"]


def site_of(content, function):
    frames = content["frames"]
    (found,) = [
        s for s in content["sites"] if s["stack"] and frames[s["stack"][0]]["function"] == function
    ]
    return found


def torch(function, **fields):
    return site(function, file="train.py", library="PyTorch", module="/lib/libc10.so", **fields)


def set_allocator(snapshot, allocated, reserved, backing="requested"):
    snapshot["allocators"] = [
        dict(name="PyTorch", allocated_bytes=allocated, reserved_bytes=reserved, backing=backing)
    ]


def add_call(content, function, asked, result=0):
    called = site_of(content, function)
    called["failed"] += result != 0
    content["calls"].append(
        dict(
            seq=len(content["calls"]),
            time_ns=1,
            thread=1,
            api=called["api"],
            device=0,
            site=called["id"],
            requested_bytes=asked,
            delta_bytes=0,
            free_after_bytes=None,
            source="none",
            result=result,
        )
    )


def failing(asked, *held, others=0, fail=None):
    """A program whose function `fail` asks in vain for `asked` while `held` is live."""
    sites = [CONTEXT, *held, fail or site("fail", line=77, count=0)]
    content = report(*sites, oom=sites, others=others)
    content["devices"][0]["snapshots"][0] |= dict(
        asked_bytes=asked, site=site_of(content, "fail")["id"]
    )
    add_call(content, "fail", asked, result=2)
    return content


def many_small_buffers():
    """3,000 buffers of 768 KiB, two to a 2 MiB block."""
    tiles = site("load", count=3000, requested=3000 * 768 * KIB, granularity=750 * MIB)
    return report(CONTEXT, tiles, at_exit=[CONTEXT])


def large_stack_frame():
    """One thread of a kernel with a 16 KiB local array."""
    grown = (16384 - 1024) * THREADS
    launch = site("solve", api="cudaLaunchKernel", kind="local_memory", count=0, local_memory=grown)
    content = report(CONTEXT, launch)
    site_of(content, "solve").update(kernel="void deep<4>(float*)", stack_limit_bytes=16384)
    content["devices"][0]["resident_threads"] = THREADS
    return content


def pinned_segment():
    """PyTorch keeps a 40 GiB segment for one 16 MiB tensor, and then is asked for 45 GiB."""
    content = failing(
        45 * GIB, torch("big", line=4, requested=40 * GIB), fail=torch("fail", line=9, count=0)
    )
    device = content["devices"][0]
    for snapshot in (device["peak"], device["exit"], *device["snapshots"]):
        set_allocator(snapshot, 16 * MIB, 40 * GIB)
    return content


def healthy_training():
    """Warm-up, a cache, a pool of streams, modules and a workspace; nothing is freed at exit."""
    fixed = [
        CONTEXT,
        torch("init", api="cudaStreamCreate", kind="stream", count=128, streams=70 * MIB),
        torch("conv", line=31, api="cudaLaunchKernel", kind="module", count=0, modules=300 * MIB),
        site(
            "gemm",
            library="cuBLAS",
            module="/lib/libcublas.so",
            requested=64 * MIB + KIB,
            granularity=2 * MIB - KIB,
        ),
        torch("build", line=12, count=40, requested=800 * MIB),
    ]

    def after(gibibytes):
        return [*fixed, torch("step", line=41, count=90, requested=gibibytes * GIB)]

    marks = {f"epoch {n}": after(size) for n, size in enumerate([1, 4, 5, 6, 6, 6, 6])}
    content = report(*after(6), marks=marks, program="train.py", others=900 * MIB)
    set_allocator(content["devices"][0]["peak"], 6 * GIB, 6 * GIB + 800 * MIB)
    set_allocator(content["devices"][0]["exit"], 300 * MIB, 6 * GIB + 800 * MIB)
    return content
