"""The calls of cumemtrace.h. Without libcumemtrace.so preloaded, each does nothing."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

MARK_BYTES = 255
ALLOCATOR_BYTES = 31


class Account(NamedTuple):
    """One device's account in bytes, field for field as `cumemtrace_account`."""

    used_bytes: int
    requested_bytes: int
    context_bytes: int
    granularity_bytes: int
    fragmentation_bytes: int
    pool_cache_bytes: int
    managed_bytes: int
    unattributed_bytes: int
    other_processes_bytes: int
    free_bytes: int
    interval_peak_bytes: int


class _Functions(ctypes.Structure):
    _fields_ = (
        ("mark", CFUNCTYPE(c_int, c_char_p)),
        ("write_report", CFUNCTYPE(c_int, c_char_p)),
        ("read_account", CFUNCTYPE(c_int, c_int, c_void_p, c_size_t)),
        ("report_allocator", CFUNCTYPE(None, c_char_p, c_int, c_uint64, c_uint64)),
    )


# A mark restarts `interval_peak_bytes`, so whoever watches that figure must read it first.
before_mark: list[Callable[[], None]] = []


@functools.cache
def _functions() -> _Functions | None:
    if sys.platform != "linux":
        return None
    try:
        return _Functions.in_dll(ctypes.CDLL(None), "cumemtrace_functions_v1")
    except ValueError:
        return None


def fitted(name: str, most_bytes: int) -> str:
    """`name` as the library will keep it: valid UTF-8 with no NUL, cut between characters."""
    encoded = name.replace("\0", "\\x00").encode(errors="backslashreplace")
    return encoded[:most_bytes].decode(errors="ignore")


def is_loaded() -> bool:
    """Whether this process runs under the profiler."""
    return _functions() is not None


def mark(name: str) -> bool:
    """Takes a snapshot of each device in use, under a name of up to 255 bytes.

    Returns False if nothing is being recorded, as before the first CUDA context.
    """
    if (functions := _functions()) is None:
        return False
    for watcher in before_mark:
        watcher()
    return bool(functions.mark(fitted(name, MARK_BYTES).encode()))


def write_report(path: str | os.PathLike[str] | None = None) -> bool:
    """Writes the report as things stand, to `path` or its usual place. True if it was written."""
    if (functions := _functions()) is None:
        return False
    return bool(functions.write_report(None if path is None else os.fsencode(path)))


def read_account(device: int = 0) -> Account | None:
    """The device's account now, or None if it is not in use."""
    functions = _functions()
    figures = (c_int64 * len(Account._fields))()
    if functions is None or not functions.read_account(device, figures, ctypes.sizeof(figures)):
        return None
    return Account(*figures)


def report_allocator(name: str, device: int, allocated: int, reserved: int) -> None:
    """For a sub-allocator: of the `reserved` bytes that it took, `allocated` are handed out."""
    if (functions := _functions()) is not None:
        encoded = fitted(name, ALLOCATOR_BYTES).encode()
        functions.report_allocator(encoded, device, allocated, reserved)
