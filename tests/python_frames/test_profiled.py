"""Python programs under the profiler, on the simulated driver."""

import harness
import pytest
from harness import MIB
from python_frames.interpreters import SUPPORTED, UNSUPPORTED

FRAMEWORK = """\
import ctypes
driver = ctypes.CDLL("libcuda.so.1")

def start():
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0

def empty(mib):
    assert driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(mib << 20)) == 0
"""

# The size on each line is twice its number, in MiB.
SCRIPT = """\
import contextlib, ctypes, sys, threading
sys.path.insert(0, "site-packages")
import framework
def größe(mib):
    framework.empty(10)
def work():
    framework.start()
    framework.empty(16)
framework.start()
ctypes.CFUNCTYPE(None, ctypes.c_int)(größe)(1)
with contextlib.ExitStack() as stack: stack.callback(framework.empty, 22)
for _ in range(100): framework.empty(24)
thread = threading.Thread(target=work); thread.start(); thread.join()
framework.empty(28)
"""


@pytest.fixture
def profile(tmp_path):
    def frames_and_sites(python):
        (tmp_path / "site-packages").mkdir()
        (tmp_path / "site-packages/framework.py").write_text(FRAMEWORK)
        (tmp_path / "模型.py").write_text(SCRIPT, encoding="utf-8")
        report = harness.run([python.path, "-S", "-X", "utf8", "模型.py"], tmp_path).report
        return report["frames"], [site for site in report["sites"] if site["kind"] == "device"]

    return frames_and_sites


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
def test_each_site_is_the_users_own_line(profile, python):
    frames, sites = profile(python)
    places = [frames[site["location"]] for site in sites]
    assert [place["line"] for place in places] == [5, 11, 12, 8, 14]
    assert [site["max_requested_bytes"] for site in sites] == [2 * p["line"] * MIB for p in places]
    assert all(place["file"].endswith("模型.py") for place in places)

    # Native code calls the driver, and stands between a callback and its caller.
    stack = [frames[index] for index in sites[0]["stack"]]
    names = [frame["function"] if frame["language"] == "python" else None for frame in stack]
    assert [name for name in names if name] == ["empty", "größe", "<module>"]
    assert names[0] is None
    assert names[names.index("größe") + 1] is None


@pytest.mark.parametrize("python", UNSUPPORTED, ids=str)
def test_an_unknown_version_gives_native_frames_only(profile, python):
    frames, sites = profile(python)
    assert sum(site["calls"] for site in sites) == 104
    assert {frame["language"] for frame in frames} == {"native"}
