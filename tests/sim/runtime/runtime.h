/* The simulated runtime reaches the driver as the real one does: it opens libcuda.so.1 locally,
 * looks up the resolver, asks that for itself, and gets everything else from the answer. */
#ifndef CMT_SIM_RUNTIME_H
#define CMT_SIM_RUNTIME_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#if CUDA_VERSION < 13000
typedef CUresult (*PFN_cuCtxSynchronize_v13000)(CUcontext);
#endif

#define DRIVER_CALLS(X)                                                                            \
    X(cuInit, 2000)                                                                                \
    X(cuDriverGetVersion, 2020)                                                                    \
    X(cuDeviceGetCount, 2000)                                                                      \
    X(cuDeviceGetAttribute, 2000)                                                                  \
    X(cuDevicePrimaryCtxRetain, 7000)                                                              \
    X(cuDevicePrimaryCtxRelease, 11000)                                                            \
    X(cuDevicePrimaryCtxReset, 11000)                                                              \
    X(cuCtxGetCurrent, 4000)                                                                       \
    X(cuCtxSetCurrent, 4000)                                                                       \
    X(cuCtxGetDevice, 2000)                                                                        \
    X(cuCtxSynchronize, 13000)                                                                     \
    X(cuCtxGetLimit, 3010)                                                                         \
    X(cuCtxSetLimit, 3010)                                                                         \
    X(cuCtxEnablePeerAccess, 4000)                                                                 \
    X(cuMemGetInfo, 3020)                                                                          \
    X(cuMemAlloc, 3020)                                                                            \
    X(cuMemAllocPitch, 3020)                                                                       \
    X(cuMemAllocManaged, 6000)                                                                     \
    X(cuMemFree, 3020)                                                                             \
    X(cuMemPrefetchAsync, 12020)                                                                   \
    X(cuMemHostAlloc, 2020)                                                                        \
    X(cuMemFreeHost, 2000)                                                                         \
    X(cuMemHostRegister, 6050)                                                                     \
    X(cuMemHostUnregister, 4000)                                                                   \
    X(cuArray3DCreate, 3020)                                                                       \
    X(cuArrayDestroy, 2000)                                                                        \
    X(cuMipmappedArrayCreate, 5000)                                                                \
    X(cuMipmappedArrayDestroy, 5000)                                                               \
    X(cuIpcGetMemHandle, 4010)                                                                     \
    X(cuIpcOpenMemHandle, 11000)                                                                   \
    X(cuIpcCloseMemHandle, 4010)                                                                   \
    X(cuMemcpy, 4000)                                                                              \
    X(cuMemcpyAsync, 4000)                                                                         \
    X(cuMemsetD8, 3020)                                                                            \
    X(cuMemsetD8Async, 3020)                                                                       \
    X(cuMemAllocAsync, 11020)                                                                      \
    X(cuMemAllocFromPoolAsync, 11020)                                                              \
    X(cuMemFreeAsync, 11020)                                                                       \
    X(cuDeviceGetDefaultMemPool, 11020)                                                            \
    X(cuDeviceGetMemPool, 11020)                                                                   \
    X(cuDeviceSetMemPool, 11020)                                                                   \
    X(cuMemPoolCreate, 11020)                                                                      \
    X(cuMemPoolDestroy, 11020)                                                                     \
    X(cuMemPoolTrimTo, 11020)                                                                      \
    X(cuMemPoolGetAttribute, 11020)                                                                \
    X(cuMemPoolSetAttribute, 11020)                                                                \
    X(cuStreamCreate, 2000)                                                                        \
    X(cuStreamCreateWithPriority, 5050)                                                            \
    X(cuStreamDestroy, 4000)                                                                       \
    X(cuStreamQuery, 2000)                                                                         \
    X(cuStreamSynchronize, 2000)                                                                   \
    X(cuStreamWaitEvent, 3020)                                                                     \
    X(cuStreamBeginCapture, 10010)                                                                 \
    X(cuStreamEndCapture, 10000)                                                                   \
    X(cuStreamIsCapturing, 10000)                                                                  \
    X(cuThreadExchangeStreamCaptureMode, 10010)                                                    \
    X(cuEventCreate, 2000)                                                                         \
    X(cuEventDestroy, 4000)                                                                        \
    X(cuEventRecord, 2000)                                                                         \
    X(cuEventQuery, 2000)                                                                          \
    X(cuEventSynchronize, 2000)                                                                    \
    X(cuGraphCreate, 10000)                                                                        \
    X(cuGraphDestroy, 10000)                                                                       \
    X(cuGraphGetNodes, 10000)                                                                      \
    X(cuGraphAddChildGraphNode, 10000)                                                             \
    X(cuGraphAddMemAllocNode, 11040)                                                               \
    X(cuGraphAddMemFreeNode, 11040)                                                                \
    X(cuGraphInstantiateWithFlags, 11040)                                                          \
    X(cuGraphUpload, 11010)                                                                        \
    X(cuGraphLaunch, 10000)                                                                        \
    X(cuGraphExecDestroy, 10000)                                                                   \
    X(cuDeviceGraphMemTrim, 11040)                                                                 \
    X(cuDeviceGetGraphMemAttribute, 11040)

#define AS_MEMBER(name, version) PFN_##name##_v##version name;
typedef struct {
    DRIVER_CALLS(AS_MEMBER)
} DriverCalls;

#pragma GCC visibility push(hidden)

extern DriverCalls cmt_driver;

/* Loads the driver and calls cuInit, once. */
cudaError_t cmt_runtime_start(void);
/* The same, and makes sure that the thread has a context. */
cudaError_t cmt_runtime_enter(void);
/* Keeps a failure for cudaGetLastError. The driver's errors have the runtime's numbers. */
cudaError_t cmt_runtime_result(int result);

#pragma GCC visibility pop

/* Makes a driver call once `prepare` has succeeded, and gives the runtime's result. */
#define AFTER(prepare, call)                                                                       \
    __extension__({                                                                                \
        int result_ = prepare();                                                                   \
        cmt_runtime_result(result_ ? result_ : (int)cmt_driver.call);                              \
    })
#define IN_CONTEXT(call) AFTER(cmt_runtime_enter, call)

/* A runtime function that is one driver call. */
#define FORWARD(name, call, ...)                                                                   \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        return IN_CONTEXT(call);                                                                   \
    }

/* The same for one with a parameter named `stream`, with the variant that nvcc's
 * --default-stream per-thread calls. */
#define FORWARD_STREAM(name, call, ...)                                                            \
    FORWARD(name, call, __VA_ARGS__)                                                               \
    cudaError_t name##_ptsz(__VA_ARGS__)                                                           \
    {                                                                                              \
        stream = stream ? stream : cudaStreamPerThread;                                            \
        return IN_CONTEXT(call);                                                                   \
    }

#endif
