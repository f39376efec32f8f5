"""Reports for the tests of export. The real one is described in tests/data/export/README.md."""

import gzip
import json

from harness import ROOT
from reports import GIB, MIB, context, finding, report, site

AWKWARD = '</script><!--<img/src=x>;"a",\n\x1b[31mé'


def pytorch():
    return json.loads(gzip.decompress((ROOT / "tests/data/export/resnet.json.gz").read_bytes()))


def every_field():
    return json.loads((ROOT / "tests/data/diff/every-field.json").read_text())


def two_cards(**options):
    """Peak: 1,552 MiB on device 0 and 256 MiB on device 1. Mark 'warm': 512 MiB on device 0."""
    sites = [
        context(),
        site("load", requested=GIB, count=2),
        site("tiles", line=20, requested=6 * MIB, granularity=2 * MIB, fragmentation=8 * MIB),
        site("shard", line=30, requested=256 * MIB, device=1),
    ]
    return report(*sites, at_exit=sites[:2], marks={"warm": sites[:1]}, **options)


def overcounted():
    """Uses 6 MiB: 8 MiB requested and -2 MiB unattributed."""
    rest = site(None, file=None, api=None, kind="unattributed", library=None, unattributed=-2 * MIB)
    return report(site("load", requested=8 * MIB), rest)


def awkward():
    """The same troublesome text wherever a program can put its own."""
    sites = [site(AWKWARD, file=f"/src/{AWKWARD}", library=AWKWARD, requested=MIB)]
    findings = [finding("granularity", message=AWKWARD, sites=[0])]
    return report(*sites, program=AWKWARD, marks={AWKWARD: sites}, findings=findings)


def with_overflow(content):
    """Adds a failed request for 2^64 - 1 bytes."""
    call = dict(seq=1, time_ns=1500, thread=101, api="cudaMalloc", device=0, site=1, result=2)
    call |= dict(requested_bytes=2**64 - 1, delta_bytes=0, source="none")
    content["calls"].append(call | dict(result_name="CUDA_ERROR_OUT_OF_MEMORY"))
    content["sites"][1] |= dict(failed=1, max_requested_bytes=2**64 - 1)
    return content
