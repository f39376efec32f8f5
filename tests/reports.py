"""Builds small synthetic reports whose accounts add up, for tests of the commands that read them.

path = write(tmp_path / "r.json", report(site("load", requested=3 * MIB, granularity=MIB)))
"""

import hashlib
import json

from invariants import BUCKETS
from invariants import CONTEXT_ITEMS as ITEMS

MIB = 1 << 20
GIB = 1 << 30
TOTAL = 80 * GIB
RESERVED = 480 * MIB


def site(
    function,
    *,
    line=10,
    file="/src/app.cu",
    api="cudaMalloc",
    kind="device",
    library="app",
    module="/bin/app",
    count=1,
    device=0,
    **held,
):
    """A call site and what it holds. `held` gives bytes by bucket or by item of the context.

    With `function` and `file` None the site is in a stripped binary; with `api` None, synthetic.
    """
    assert set(held) <= {*BUCKETS, *ITEMS} - {"context"}, held
    return dict(
        function=function,
        line=line if file else None,
        file=file,
        api=api,
        kind=kind,
        library=library,
        module=module,
        count=count,
        device=device,
        held=held,
    )


def context(base=512 * MIB, **fields):
    return site("main", line=3, api="cudaSetDevice", kind="context", count=0, base=base, **fields)


def finding(rule, *, key=None, severity="warning", size=MIB, sites=(), message=None):
    return dict(
        rule=rule,
        key=key or f"{rule}:0",
        severity=severity,
        device=0,
        bytes=size,
        sites=list(sites),
        message=message or f"Something of the kind {rule}.",
        advice="Mend it.",
        data={},
    )


class _Tables:
    """The sites, frames and modules of one report."""

    def __init__(self):
        self.sites, self.frames, self.modules, self.ids = [], [], {}, {}

    def site_id(self, spec):
        identity = tuple(value for name, value in spec.items() if name not in ("held", "count"))
        if identity not in self.ids:
            self.ids[identity] = len(self.sites)
            self.sites.append(self._site(spec))
        return self.ids[identity]

    def _site(self, spec):
        stack = [len(self.frames)] if spec["api"] else []
        if stack:
            module = self.modules.setdefault(spec["module"], len(self.modules))
            self.frames.append(
                dict(
                    function=spec["function"],
                    file=spec["file"],
                    line=spec["line"],
                    language="native",
                    module=module,
                    offset=4096 + stack[0],
                )
            )
        name = repr((spec["api"], spec["kind"], spec["module"].split("/")[-1], spec["function"]))
        asked = spec["held"].get("requested", 0)
        each = asked // max(spec["count"], 1)
        return dict(
            id=len(self.sites),
            key=hashlib.sha256(name.encode()).hexdigest()[:16],
            api=spec["api"],
            kind=spec["kind"],
            library=spec["library"],
            device=spec["device"],
            location=stack[0] if stack else None,
            stack=stack,
            calls=max(spec["count"], 1),
            failed=0,
            min_requested_bytes=each,
            max_requested_bytes=each,
            total_requested_bytes=asked,
            total_delta_bytes=sum(spec["held"].values()),
        )

    def holding(self, spec):
        held = {**spec["held"], "context": sum(spec["held"].get(item, 0) for item in ITEMS)}
        return dict(
            site=self.site_id(spec),
            live_count=spec["count"],
            used_bytes=sum(spec["held"].values()),
            **{f"{name}_bytes": held[name] for name in BUCKETS if held.get(name)},
        )

    def snapshot(self, kind, name, time_ns, specs, others):
        holdings = sorted(map(self.holding, specs), key=lambda holding: -holding["used_bytes"])
        sums = {
            f"{name}_bytes": sum(holding.get(f"{name}_bytes", 0) for holding in holdings)
            for name in ("used", *BUCKETS)
        }
        items = {
            f"{item}_bytes": sum(spec["held"].get(item, 0) for spec in specs) for item in ITEMS
        }
        return dict(
            kind=kind,
            name=name,
            time_ns=time_ns,
            **sums,
            other_processes_bytes=others,
            free_bytes=TOTAL - RESERVED - others - sums["used_bytes"],
            nvml_process_bytes=None,
            managed_requested_bytes=0,
            imported_bytes=0,
            context=items,
            allocators=[],
            sites=holdings,
            other_processes=[dict(pid=7, name="neighbour", bytes=others)] if others else [],
        )


def _device(tables, ordinal, moments, others, card):
    snapshots = [
        tables.snapshot(
            kind, name, 1000 * (i + 1), [s for s in specs if s["device"] == ordinal], others
        )
        for i, (kind, name, specs) in enumerate(moments)
    ]
    figures = [f"{name}_bytes" for name in ("used", *BUCKETS, "other_processes")]
    highest = {
        name: max(each[name] for each in snapshots)
        for name in (*figures, "managed_requested_bytes", "imported_bytes")
    }
    highest["waste_bytes"] = max(
        s["granularity_bytes"] + s["fragmentation_bytes"] for s in snapshots
    )
    highest["context"] = {
        name: max(each["context"][name] for each in snapshots) for name in snapshots[0]["context"]
    }
    return dict(
        ordinal=ordinal,
        uuid=f"GPU-{ordinal:08x}",
        pci_bus_id=f"0000:0{ordinal}:00.0",
        name=card,
        total_bytes=TOTAL,
        cuda_total_bytes=TOTAL - RESERVED,
        driver_reserved_bytes=RESERVED,
        attribution="process",
        block_bytes=2 * MIB,
        peak=snapshots[-2],
        exit=snapshots[-1],
        snapshots=snapshots[:-2],
        max=highest,
        timeline=[{name: each[name] for name in ("time_ns", *figures)} for each in snapshots],
    )


def report(
    *sites,
    at_exit=None,
    marks=None,
    oom=None,
    findings=(),
    others=0,
    gaps=(),
    program="app",
    rank=None,
    world_size=None,
    pid=100,
    card="Test Card",
    driver="580.1",
    simulated=True,
    variables=None,
    build_ids=None,
):
    """A report whose peak holds `sites`.

    `at_exit` (by default the same), `oom` and each value of `marks` are lists of sites too.
    """
    moments = [("mark", name, specs) for name, specs in (marks or {}).items()]
    moments += [("oom", None, oom)] if oom is not None else []
    moments += [("peak", None, sites), ("exit", None, sites if at_exit is None else at_exit)]
    tables = _Tables()
    ordinals = sorted({spec["device"] for _, _, specs in moments for spec in specs}) or [0]
    devices = [_device(tables, ordinal, moments, others, card) for ordinal in ordinals]
    return dict(
        schema="cumemtrace/1",
        tool_version="0.1.0",
        complete=not gaps,
        gaps=list(gaps),
        process=dict(
            pid=pid + (rank or 0),
            ppid=1,
            host="host",
            program=program,
            command=[f"./{program}"],
            start_time="2026-01-01T00:00:00Z",
            ended="exit",
            duration_ns=1000 * len(moments),
            run_id="run",
            rank=rank,
            local_rank=rank,
            world_size=world_size,
            labels={},
        ),
        environment=dict(
            kernel_driver_version="580.1",
            libcuda_version=driver,
            cuda_version="13.0",
            simulated=simulated,
            variables=variables or {},
        ),
        devices=devices,
        sites=tables.sites,
        frames=tables.frames,
        modules=[
            dict(path=path, build_id=(build_ids or {}).get(path, "00ff")) for path in tables.modules
        ],
        calls=[],
        calls_omitted=0,
        findings=list(findings),
    )


def write(path, content):
    """Saves a report as the product does, and returns `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, separators=(",", ":")) + "\n")
    return path
