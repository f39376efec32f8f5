import ctypes

import harness
import pytest
from cases.machine import DRIVER_RESERVE, Machine


@pytest.fixture(scope="session", autouse=True)
def card():
    """The GPU's name. Every test in this folder needs one, with nothing else running on it."""
    return harness.real_card() or pytest.skip("no GPU")


@pytest.fixture(scope="session")
def machine(card, tmp_path_factory):
    if not any(model in card for model in DRIVER_RESERVE):
        pytest.skip(f"the right answers are not known for {card}")
    # An open NVML takes no memory, and saves each program from waking the card.
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
    nvml.nvmlInit_v2()
    yield Machine(harness.REAL, tmp_path_factory.mktemp("machine"))
    nvml.nvmlShutdown()
