"""Enough of the driver API for a Python program to take GPU memory."""

import ctypes

driver = ctypes.CDLL("libcuda.so.1")


def start(device=0):
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0
    assert driver.cuCtxSetCurrent(context) == 0


def add_context():
    assert driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0


def reset(device=0):
    assert driver.cuDevicePrimaryCtxReset_v2(device) == 0


def take(mib):
    pointer = ctypes.c_uint64()
    assert driver.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(mib << 20)) == 0
    return pointer


def free(pointer):
    assert driver.cuMemFree_v2(pointer) == 0
