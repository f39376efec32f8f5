"""The benchmark's statistic on made-up times, and a short run that asserts nothing about speed."""

import importlib
import os
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def bench(*arguments):
    build = os.environ.get("CUMEMTRACE_BUILD", str(ROOT / "build"))
    return subprocess.run(
        [ROOT / "scripts" / "bench", *arguments],
        env=os.environ | {"CUMEMTRACE_BUILD": build},
        capture_output=True,
        text=True,
    )


def test_two_percent_shows_through_drift_and_pauses(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    overhead = importlib.import_module("overhead")
    dice = random.Random(1)
    machine = [dice.uniform(1e6, 2e6) for _ in range(40)]

    def process(cost):
        pause = [5 if dice.random() < 0.1 else 1 for _ in machine]
        return [cost * t * p * dice.gauss(1, 0.005) for t, p in zip(machine, pause, strict=True)]

    ratios = overhead.ratios([process(1.02) for _ in range(5)], [process(1) for _ in range(5)])
    assert ratios == pytest.approx([1.02] * 5, abs=0.005)


def test_short_run_is_labelled_simulated():
    result = bench("time", "host", "--simulated", "--effort=0.002", "--processes=2")
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert ["SIMULATED" in line for line in lines if line.startswith("## ")] == [True, True]
    assert "| device memory added | 0 B | 0 B |" in lines
    for name in ("small", "large", "async", "threads"):
        assert any(line.startswith(f"| {name}: ") for line in lines)


def test_unknown_workload_is_named():
    result = bench("--workloads=small,tiny")
    assert result.returncode == 2
    assert "'tiny'" in result.stderr
