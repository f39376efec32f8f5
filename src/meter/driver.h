/* The driver's functions that the meter asks for itself. All are safe during a stream capture but
 * cuMemPoolGetAttribute: see pools.c. */
#ifndef CMT_METER_DRIVER_H
#define CMT_METER_DRIVER_H

#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>

#define CMT_DRIVER_QUERIES(X)                                                                      \
    X(cuCtxGetCurrent, CUcontext *)                                                                \
    X(cuCtxGetDevice, CUdevice *)                                                                  \
    X(cuCtxGetLimit, size_t *, CUlimit)                                                            \
    X(cuCtxPopCurrent_v2, CUcontext *)                                                             \
    X(cuCtxPushCurrent_v2, CUcontext)                                                              \
    X(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                                   \
    X(cuDeviceGetGraphMemAttribute, CUdevice, CUgraphMem_attribute, void *)                        \
    X(cuDeviceGetName, char *, int, CUdevice)                                                      \
    X(cuDeviceGetPCIBusId, char *, int, CUdevice)                                                  \
    X(cuDeviceGetUuid_v2, CUuuid *, CUdevice)                                                      \
    X(cuDevicePrimaryCtxGetState, CUdevice, unsigned *, int *)                                     \
    X(cuDeviceTotalMem_v2, size_t *, CUdevice)                                                     \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuFuncGetModule, CUmodule *, CUfunction)                                                     \
    X(cuFuncGetName, const char **, CUfunction)                                                    \
    X(cuGetErrorName, CUresult, const char **)                                                     \
    X(cuGraphGetNodes, CUgraph, CUgraphNode *, size_t *)                                           \
    X(cuGraphMemAllocNodeGetParams, CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS *)                     \
    X(cuGraphMemFreeNodeGetParams, CUgraphNode, CUdeviceptr *)                                     \
    X(cuGraphNodeGetType, CUgraphNode, CUgraphNodeType *)                                          \
    X(cuKernelGetLibrary, CUlibrary *, CUkernel)                                                   \
    X(cuKernelGetName, const char **, CUkernel)                                                    \
    X(cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *,                        \
      CUmemAllocationGranularity_flags)                                                            \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemPoolGetAttribute, CUmemoryPool, CUmemPool_attribute, void *)                            \
    X(cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)               \
    X(cuStreamIsCapturing, CUstream, CUstreamCaptureStatus *)                                      \
    X(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *)

#define CMT_AS_QUERY(name, ...) CUresult (*_Atomic name)(__VA_ARGS__);
typedef struct {
    void *_Atomic library;
    CMT_DRIVER_QUERIES(CMT_AS_QUERY)
} Driver;

/* Filled by the hooks when they find the driver; an older one lacks some. */
extern Driver cmt_driver;

#define CMT_ASK(name, ...)                                                                         \
    (cmt_driver.name && atomic_load(&cmt_driver.name)(__VA_ARGS__) == CUDA_SUCCESS)

#endif
