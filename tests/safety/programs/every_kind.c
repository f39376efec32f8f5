/* A little of each kind of call, with the memory in use after each step. */
#include "program.h"

static void show_used(void)
{
    size_t free_bytes, total_bytes;
    CUDA(cuMemGetInfo(&free_bytes, &total_bytes));
    printf("%zu\n", total_bytes - free_bytes);
}

static void map_and_release(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    CUDA(cuMemCreate(&handle, 2 * MIB, &properties, 0));
    CUDA(cuMemAddressReserve(&address, 2 * MIB, 0, 0, 0));
    CUDA(cuMemMap(address, 2 * MIB, 0, handle, 0));
    CUDA(cuMemRelease(handle));
    show_used();
    CUDA(cuMemUnmap(address, 2 * MIB));
}

int main(void)
{
    start_cuda();
    CUdeviceptr small = allocate(40);
    allocate(400000);
    CUDA(cuMemFree(allocate(5 * MIB)));
    CUDA(cuMemFree(small));
    show_used();
    CUstream stream;
    CUdeviceptr pooled, managed;
    CUDA(cuStreamCreate(&stream, 0));
    CUDA(cuMemAllocAsync(&pooled, 40 * MIB, stream));
    CUDA(cuMemAllocManaged(&managed, MIB, CU_MEM_ATTACH_GLOBAL));
    CUDA(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    map_and_release();
    CUDA(cuMemFreeAsync(pooled, stream));
    CUDA(cuStreamSynchronize(stream));
    show_used();
    return 7;
}
