"""Every other kind of memory on a real card."""

import pytest
from cases.advice import Advice
from cases.driver_memory import DriverMemory
from cases.machine import DIRECT
from cases.neighbours import Neighbours
from cases.other_kinds import OtherKinds
from cases.random_calls import check_random_calls


class TestDriverApi(DriverMemory, OtherKinds, Neighbours, Advice):
    @pytest.fixture
    def way(self):
        return DIRECT


def test_random_calls_keep_the_accounts_exact(machine):
    check_random_calls(machine.profiled("random_calls", 0))
