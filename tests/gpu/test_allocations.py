"""Plain allocations on a real card, however the program reaches the driver."""

import pytest
from cases.allocations import Allocations, Lifetimes
from cases.machine import BUILDS, Way


class TestEveryBuild(Allocations):
    @pytest.fixture(params=[*map(Way, BUILDS), Way("static", "every-call")], ids=str)
    def way(self, request):
        return request.param


class TestStaticRuntime(Lifetimes):
    @pytest.fixture
    def way(self):
        return Way("static")
