"""The program of the sample journal: enough calls for a checkpoint, then one of each event."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

MIB = 1 << 20
cuda = ctypes.CDLL("libcuda.so.1")
process = ctypes.CDLL(None)
api = (c_void_p * 4).in_dll(process, "cumemtrace_functions_v1")
mark = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)(api[0])
report_allocator = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int, c_uint64, c_uint64)(api[3])


def make(function, *arguments):
    out = c_uint64()
    assert function(byref(out), *arguments) == 0
    return out


assert cuda.cuInit(0) == 0
cuda.cuCtxSetCurrent(make(cuda.cuDevicePrimaryCtxRetain, 0))
make(cuda.cuMemAlloc_v2, c_size_t(40))
mark(b"warm")
for _ in range(2500):
    cuda.cuMemFree_v2(make(cuda.cuMemAlloc_v2, c_size_t(4096)))

make(cuda.cuMemAlloc_v2, c_size_t(5 * MIB))
report_allocator(b"arena", 0, MIB, 5 * MIB)
make(cuda.cuMemAllocAsync, c_size_t(40 * MIB), None)
managed = make(cuda.cuMemAllocManaged, c_size_t(4 * MIB), 1)
process.cmt_sim_cupti_migrate(managed, c_uint64(4 * MIB), True)
handle = make(cuda.cuMemCreate, c_size_t(2 * MIB), (ctypes.c_int * 8)(1, 0, 1, 0), c_uint64(0))
address = make(cuda.cuMemAddressReserve, c_size_t(2 * MIB), c_size_t(0), None, c_uint64(0))
assert cuda.cuMemMap(address, c_size_t(2 * MIB), c_size_t(0), handle, c_uint64(0)) == 0
make(cuda.cuMemRetainAllocationHandle, address)
assert cuda.cuMemAlloc_v2(byref(c_uint64()), c_size_t(1 << 40)) == 2
assert cuda.cuMemGetInfo_v2(byref(c_size_t()), byref(c_size_t())) == 0
cuda.cuCtxDestroy_v2(make(cuda.cuCtxCreate_v2, 0, 0))
mark(b"done")
