"""Thousands of seeded random calls, on each kind of simulated machine.

CUMEMTRACE_TEST_SEEDS=N tries N seeds on each, where the default is one.
"""

import itertools
import os

import pytest
from cases.machine import MEASURES, Way
from cases.random_calls import EVERY_KIND, check_random_calls

# Only the first has the block query, pools and virtual memory.
CARDS = ("h100", "gtx480", "eager-managed")
MACHINES = list(itertools.product(CARDS, (1, 2), ("nvml", "no-nvml"), MEASURES))
SEEDS = range(len(MACHINES) * int(os.environ.get("CUMEMTRACE_TEST_SEEDS", "1")))


@pytest.mark.parametrize(
    ("card", "devices", "nvml", "measure", "seed"),
    [(*MACHINES[seed % len(MACHINES)], seed) for seed in SEEDS],
)
def test_the_accounts_stay_exact(simulate, card, devices, nvml, measure, seed):
    machine = simulate(card=card, devices=devices, nvml=nvml == "nvml")
    outcome = machine.profiled("random_calls", seed, way=Way(measure=measure))
    assert outcome.run.stdout == machine.bare("random_calls", seed).run.stdout
    lacking = set() if card == "h100" else {"pool", "graph", "virtual"}
    check_random_calls(outcome, EVERY_KIND - lacking)
