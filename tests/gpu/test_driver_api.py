"""Every other kind of memory on a real card."""

import pytest
from cases.advice import Advice
from cases.driver_memory import DriverMemory
from cases.machine import DIRECT
from cases.neighbours import Neighbours
from cases.other_kinds import OtherKinds


class TestDriverApi(DriverMemory, OtherKinds, Neighbours, Advice):
    @pytest.fixture
    def way(self):
        return DIRECT
