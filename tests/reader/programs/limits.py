"""Tests with limits, which test_plugin.py runs in this order. Some are meant to fail."""

import cumemtrace
import gpu
import pytest

limit = pytest.mark.limit_gpu_memory


@limit("1GiB")
def test_without_a_context():
    pass


@limit("8MiB")
def test_first_context_within():
    gpu.start()
    gpu.take(8)


@limit(8 << 20)
def test_at_the_limit():
    gpu.free(gpu.take(8))
    gpu.free(gpu.take(8))


@limit("500MiB")
def test_many_small():
    largest = gpu.take(100)
    small = [gpu.take(2) for _ in range(250)]  # line: many
    for pointer in [largest, *small]:
        gpu.free(pointer)


@limit(size="10MB")
def test_below_an_earlier_peak():
    gpu.free(gpu.take(10))  # line: passing


@limit("16MiB")
def test_with_marks_of_its_own():
    gpu.free(gpu.take(32))  # line: marked
    cumemtrace.mark("half way")
    gpu.take(2)


@pytest.fixture
def weights():
    return gpu.take(64)


@limit(0)
def test_fixture(weights):
    pass


@limit("8MiB")
def test_first_context_over():
    gpu.start(1)  # line: context
    gpu.take(10)  # line: second_device


@limit("8MiB")
def test_reset():
    gpu.reset(1)


@limit("8MiB")
def test_context_made_again():
    gpu.start(1)
    gpu.take(8)


@limit("8MiB")
def test_further_context():
    gpu.add_context()  # line: further


@limit(0)
def test_own_failure():
    gpu.take(2)
    raise RuntimeError("the test's own error")


@limit("plenty")
def test_bad_size():
    pass


@limit(0)
@pytest.mark.skip
def test_skipped():
    pass


def test_unmarked():
    pass
