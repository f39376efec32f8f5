"""Does as each line of its input says, through the driver API, and answers "ok"."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()


def allocate(size):
    assert cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(size)) == 0


def start():
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0


def load_weights():
    size = ctypes.c_size_t(1 << 30)
    assert cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), size) == 0


def load_batch():
    for _ in range(100):
        allocate(768 << 10)


def reset():
    assert cuda.cuDevicePrimaryCtxReset_v2(0) == 0


for line in sys.stdin:
    globals()[line.strip()]()
    print("ok", flush=True)
