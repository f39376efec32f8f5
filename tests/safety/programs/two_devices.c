/* Moves memory on device 1 while device 0 is current, in the way that the argument names. With a
 * second argument, device 1 then gets a context. */
#include "program.h"

static const CUmemLocation second = {CU_MEM_LOCATION_TYPE_DEVICE, 1};

static void make_virtual(void)
{
    const CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = second};
    CUDA(cuMemCreate(&(CUmemGenericAllocationHandle){0}, 64 * MIB, &where, 0));
}

static void make_pooled(void)
{
    CUmemoryPool pool;
    CUDA(cuDeviceGetDefaultMemPool(&pool, 1));
    CUDA(cuMemAllocFromPoolAsync(&(CUdeviceptr){0}, 64 * MIB, pool, NULL));
}

/* Makes things on device 1, and destroys them from `current`, which may be no context. */
static void destroy_from(CUcontext current)
{
    CUcontext context;
    CUDA(cuDevicePrimaryCtxRetain(&context, 1));
    CUDA(cuCtxSetCurrent(context));
    CUarray array;
    const CUDA_ARRAY_DESCRIPTOR shape = {3000, 3000, CU_AD_FORMAT_FLOAT, 1};
    CUDA(cuArrayCreate(&array, &shape));
    CUstream stream;
    CUDA(cuStreamCreate(&stream, 0));
    void *pinned = NULL;
    if (current) {
        CUDA(cuMemHostAlloc(&pinned, (size_t)4096 * MIB, 0));
    }
    CUDA(cuCtxSetCurrent(current));
    CUDA(cuArrayDestroy(array));
    CUDA(cuStreamDestroy(stream));
    if (current) {
        CUDA(cuMemFreeHost(pinned));
    }
}

int main(int count, char **arguments)
{
    CHECK(count >= 2);
    start_cuda();
    CUcontext first;
    CUDA(cuCtxGetCurrent(&first));
    if (is(arguments[1], "virtual")) {
        make_virtual();
    } else if (is(arguments[1], "pool")) {
        make_pooled();
    } else {
        destroy_from(is(arguments[1], "other-context") ? first : NULL);
    }
    if (count == 3) {
        CUDA(cuDevicePrimaryCtxRetain(&(CUcontext){0}, 1));
    }
}
