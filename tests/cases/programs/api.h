/* The same calls through the runtime (with THROUGH_RUNTIME) or straight on the driver.
 * They are macros, so that each call's line is the case's own. */
#ifndef CMT_CASE_API_H
#define CMT_CASE_API_H

#include "case.h"

#ifdef THROUGH_RUNTIME
#include <cuda_runtime_api.h>

typedef void *Pointer;
/* The runtime's first call creates the context. */
#define BEGIN() ((void)0)
#define MALLOC(out, bytes) cudaMalloc(out, bytes)
#define MALLOC_MANAGED(out, bytes) cudaMallocManaged(out, bytes, cudaMemAttachGlobal)
#define FREE(pointer) cudaFree(pointer)
#define MEM_GET_INFO(free_bytes, total_bytes) cudaMemGetInfo(free_bytes, total_bytes)
#define RESET() cudaDeviceReset()

#else
#include <cuda.h>

typedef CUdeviceptr Pointer;
#define BEGIN() cmt_case_select(0)
#define MALLOC(out, bytes) cuMemAlloc(out, bytes)
#define MALLOC_MANAGED(out, bytes) cuMemAllocManaged(out, bytes, CU_MEM_ATTACH_GLOBAL)
#define FREE(pointer) cuMemFree(pointer)
#define MEM_GET_INFO(free_bytes, total_bytes) cuMemGetInfo(free_bytes, total_bytes)
#define RESET() cuDevicePrimaryCtxReset(0)

#if CUDA_VERSION >= 13000
#define CREATE_CONTEXT(out, device) cuCtxCreate(out, NULL, 0, device)
#else
#define CREATE_CONTEXT(out, device) cuCtxCreate(out, 0, device)
#endif
#endif

#endif
