"""CUPTI on a real card."""

import importlib.util
import sys
from pathlib import Path

import harness
import pytest

from cupti import scenes

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def play(run):
    def play_scene(scene, **options):
        return run([scenes.PROGRAM, scene], harness.REAL, env=scenes.ON, **options)

    return play_scene


class TestScenes(scenes.Scenes):
    pass


def test_each_kind_of_allocation_passes_the_audit(play):
    """Pitched, pool, array and graph. CUPTI has no record for cuMemCreate."""
    assert scenes.audit(play("kinds").report) == [4, 0, 0]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no torch")
class TestBesideTorchProfiler:
    """Whichever comes first has CUPTI, and the program runs to its end."""

    def profile(self, run, first_step):
        code = f"import torch; {first_step}; import torch_profiler"
        env = scenes.ON | {"PYTHONPATH": PROGRAMS}
        done = run([sys.executable, "-c", code], harness.REAL, env=env)
        assert "used end" in done.stdout
        assert done.report["complete"]
        return done

    def test_it_comes_first(self, run):
        done = self.profile(run, "pass")
        assert done.report["cupti"]["status"] == "taken"
        assert "fact gpu_events 0\n" not in done.stdout

    def test_it_comes_second(self, run):
        done = self.profile(run, "torch.ones(1, device='cuda')")
        assert done.report["cupti"]["status"] == "on"
        calls = sum(site["calls"] for site in done.report["sites"] if site["kind"] == "device")
        assert scenes.audit(done.report) == [calls, 0, 0], done.stderr
        assert "fact gpu_events 0\n" in done.stdout
