"""The right answers that tests/gpu checks on a real card, on the simulated one."""

import pytest
from cases.advice import Advice
from cases.allocations import Allocations, Lifetimes
from cases.driver_memory import DriverMemory
from cases.machine import BUILDS, MEASURES, Way
from cases.neighbours import Neighbours
from cases.other_kinds import OtherKinds


class TestEveryBuild(Allocations, Lifetimes):
    @pytest.fixture(params=[Way(build, how) for build in BUILDS for how in MEASURES], ids=str)
    def way(self, request):
        return request.param


class TestDriverApi(DriverMemory, OtherKinds, Neighbours, Advice):
    @pytest.fixture(params=MEASURES)
    def way(self, request):
        return Way("driver", request.param)
