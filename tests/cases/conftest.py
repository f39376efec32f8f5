import pytest
from cases.machine import Machine
from harness import Simulated


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A simulated H100 that the module's programs share."""
    folder = tmp_path_factory.mktemp("machine")
    return Machine(Simulated(shared=folder / "card"), folder)


@pytest.fixture
def simulate(tmp_path):
    """Makes a machine from the settings of `Simulated`."""
    return lambda **settings: Machine(Simulated(shared=tmp_path / "card", **settings), tmp_path)
