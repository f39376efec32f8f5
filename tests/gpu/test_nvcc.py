"""The memory that kernels take, in a default nvcc build with <<<>>> launches."""

import pytest
from cases.advice import advised, check_saving
from cases.driver_memory import (
    MODULE_COSTS,
    check_costly_module,
    check_device_heap,
    check_local_array,
)
from cases.machine import Way
from harness import MIB

NVCC = Way("nvcc")


def test_a12_a_local_array(machine):
    check_local_array(machine.case("local_array", way=NVCC))


@pytest.mark.parametrize("module", MODULE_COSTS)
def test_a13_a_module_with_a_system_call(machine, module):
    check_costly_module(machine.case(f"{module}_module", way=NVCC), MODULE_COSTS[module])


def test_a13_the_device_heap_stands_apart(machine):
    check_device_heap(machine.case("malloc_module", way=NVCC), 8 * MIB)


def test_ndebug_saves_what_an_assert_costs(machine):
    faulty = machine.case("assert_module", way=NVCC)
    finding = advised(faulty, "module-overhead", "bystander", "Build with -DNDEBUG")
    assert finding["bytes"] == MODULE_COSTS["assert"]
    check_saving(faulty, machine.case("assert_module", way=Way("ndebug")), finding)
