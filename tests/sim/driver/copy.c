/* Copies and fills. They move nothing, and fail only for want of a context or a stream. */
#include "driver/stream.h"

static CUresult nothing_on(CUstream stream, ...)
{
    ENTER_STREAM(queue, stream);
    return CUDA_SUCCESS;
}

/* A call in its four variants: blocking or on a stream, and each of them per thread. */
#define MOVE(name, version, async_version, since, Target, Source)                                  \
    API(name##version, since, Target target, Source source, size_t count)                          \
    {                                                                                              \
        return nothing_on(NULL, target, source, count);                                            \
    }                                                                                              \
    API(name##version##_ptds, since, Target target, Source source, size_t count)                   \
    {                                                                                              \
        return nothing_on(CU_STREAM_PER_THREAD, target, source, count);                            \
    }                                                                                              \
    STREAM_API(name##Async##async_version, since, (target, source, count, stream), Target target,  \
               Source source, size_t count, CUstream stream)                                       \
    {                                                                                              \
        return nothing_on(stream, target, source, count);                                          \
    }

MOVE(cuMemcpy, , , 4000, CUdeviceptr, CUdeviceptr)
MOVE(cuMemcpyHtoD, _v2, _v2, 3020, CUdeviceptr, const void *)
MOVE(cuMemcpyDtoH, _v2, _v2, 3020, void *, CUdeviceptr)
MOVE(cuMemcpyDtoD, _v2, _v2, 3020, CUdeviceptr, CUdeviceptr)
MOVE(cuMemsetD8, _v2, , 3020, CUdeviceptr, unsigned char)
MOVE(cuMemsetD32, _v2, , 3020, CUdeviceptr, unsigned)
