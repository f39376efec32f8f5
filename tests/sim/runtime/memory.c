/* The runtime's allocations, other than the stream-ordered ones. */
#include "runtime/runtime.h"

#include <string.h>

/* The runtime grants an empty request itself; the driver would refuse it. */
static cudaError_t grant_nothing(void **out)
{
    cudaError_t result = cmt_runtime_enter();
    *out = NULL;
    return cmt_runtime_result(result);
}

cudaError_t cudaMalloc(void **out, size_t size)
{
    return out && !size ? grant_nothing(out) : IN_CONTEXT(cuMemAlloc((CUdeviceptr *)out, size));
}

cudaError_t cudaMallocManaged(void **out, size_t size, unsigned flags)
{
    return out && !size ? grant_nothing(out)
                        : IN_CONTEXT(cuMemAllocManaged((CUdeviceptr *)out, size, flags));
}

cudaError_t cudaFree(void *pointer)
{
    return pointer ? IN_CONTEXT(cuMemFree((CUdeviceptr)pointer))
                   : cmt_runtime_result(cmt_runtime_enter());
}

FORWARD(cudaMemGetInfo, cuMemGetInfo(free_bytes, total_bytes), size_t *free_bytes,
        size_t *total_bytes)
FORWARD(cudaMallocPitch, cuMemAllocPitch((CUdeviceptr *)out, pitch, width, height, 4), void **out,
        size_t *pitch, size_t width, size_t height)
FORWARD(cudaMallocHost, cuMemHostAlloc(out, size, 0), void **out, size_t size)
FORWARD(cudaHostAlloc, cuMemHostAlloc(out, size, flags), void **out, size_t size, unsigned flags)
FORWARD(cudaFreeHost, cuMemFreeHost(memory), void *memory)
FORWARD(cudaHostRegister, cuMemHostRegister(memory, size, flags), void *memory, size_t size,
        unsigned flags)
FORWARD(cudaHostUnregister, cuMemHostUnregister(memory), void *memory)

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *out, struct cudaExtent extent)
{
    *out = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return IN_CONTEXT(cuMemAllocPitch((CUdeviceptr *)&out->ptr, &out->pitch, extent.width,
                                      extent.height * extent.depth, 4));
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static CUDA_ARRAY3D_DESCRIPTOR shape_of(const struct cudaChannelFormatDesc *channels,
                                        struct cudaExtent extent, unsigned flags)
{
    static const CUarray_format formats[][3] = {
        [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                         CU_AD_FORMAT_SIGNED_INT32},
        [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                           CU_AD_FORMAT_UNSIGNED_INT32},
        [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT},
    };
    CUDA_ARRAY3D_DESCRIPTOR shape = {extent.width, extent.height, extent.depth, .Flags = flags};
    if (channels && channels->f <= cudaChannelFormatKindFloat && (unsigned)channels->x <= 32) {
        shape.Format = formats[channels->f][channels->x / 16];
        shape.NumChannels = !!channels->x + !!channels->y + !!channels->z + !!channels->w;
    }
    return shape;
}

cudaError_t cudaMallocArray(cudaArray_t *out, const struct cudaChannelFormatDesc *channels,
                            size_t width, size_t height, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape =
        shape_of(channels, (struct cudaExtent){width, height, 0}, flags);
    return IN_CONTEXT(cuArray3DCreate((CUarray *)out, &shape));
}

cudaError_t cudaMalloc3DArray(cudaArray_t *out, const struct cudaChannelFormatDesc *channels,
                              struct cudaExtent extent, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(channels, extent, flags);
    return IN_CONTEXT(cuArray3DCreate((CUarray *)out, &shape));
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *out,
                                     const struct cudaChannelFormatDesc *channels,
                                     struct cudaExtent extent, unsigned levels, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(channels, extent, flags);
    return IN_CONTEXT(cuMipmappedArrayCreate((CUmipmappedArray *)out, &shape, levels));
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    return array ? IN_CONTEXT(cuArrayDestroy((CUarray)array)) : cudaSuccess;
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap)
{
    return mipmap ? IN_CONTEXT(cuMipmappedArrayDestroy((CUmipmappedArray)mipmap)) : cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void **out, cudaIpcMemHandle_t handle, unsigned flags)
{
    CUipcMemHandle same;
    memcpy(&same, &handle, sizeof same);
    return IN_CONTEXT(cuIpcOpenMemHandle((CUdeviceptr *)out, same, flags));
}

FORWARD(cudaIpcGetMemHandle, cuIpcGetMemHandle((CUipcMemHandle *)handle, (CUdeviceptr)pointer),
        cudaIpcMemHandle_t *handle, void *pointer)
FORWARD(cudaIpcCloseMemHandle, cuIpcCloseMemHandle((CUdeviceptr)pointer), void *pointer)

#if CUDART_VERSION >= 13000
FORWARD_STREAM(cudaMemPrefetchAsync,
               cuMemPrefetchAsync((CUdeviceptr)pointer, size,
                                  (CUmemLocation){.type = (CUmemLocationType)location.type,
                                                  .id = location.id},
                                  flags, stream),
               const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags,
               cudaStream_t stream)
#endif

cudaError_t cudaMemcpy(void *target, const void *source, size_t size, enum cudaMemcpyKind kind)
{
    (void)kind;
    return IN_CONTEXT(cuMemcpy((CUdeviceptr)target, (CUdeviceptr)source, size));
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    (void)kind;
    return IN_CONTEXT(cuMemcpyAsync((CUdeviceptr)target, (CUdeviceptr)source, size, stream));
}

FORWARD(cudaMemset, cuMemsetD8((CUdeviceptr)target, (unsigned char)value, size), void *target,
        int value, size_t size)
FORWARD_STREAM(cudaMemsetAsync,
               cuMemsetD8Async((CUdeviceptr)target, (unsigned char)value, size, stream),
               void *target, int value, size_t size, cudaStream_t stream)
