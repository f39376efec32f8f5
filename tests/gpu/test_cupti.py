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
def test_pytorch_passes_the_audit_and_survives_its_own_profiler(run):
    done = run([sys.executable, PROGRAMS / "torch_profiler.py"], harness.REAL, env=scenes.ON)
    assert "used end" in done.stdout
    assert done.report["complete"]
    assert not done.report["cupti"]["missed_count"]
