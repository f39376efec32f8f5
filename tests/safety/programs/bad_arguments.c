/* Prints what the driver says to calls that are wrong. */
#include "program.h"

#include <sys/mman.h>

#define SHOW(call) printf("%d %s\n", call, #call)

int main(void)
{
    CUdeviceptr pointer = 0;
    size_t size = 0;
    SHOW(cuMemAlloc(&pointer, 1));
    SHOW(cuInit(0));
    SHOW(cuMemAlloc(&pointer, 1));
    SHOW(cuDevicePrimaryCtxRetain(NULL, 0));
    SHOW(cuDevicePrimaryCtxRetain(&(CUcontext){0}, 99));
    start_cuda();
    CUdeviceptr kept = allocate(4 * MIB);
    CUdeviceptr freed = allocate(8 * MIB);
    SHOW(cuMemFree(0x1234000));
    SHOW(cuMemFree(0));
    SHOW(cuMemFree(kept + 512));
    SHOW(cuMemFree(freed));
    SHOW(cuMemFree(freed));
    SHOW(cuMemFreeAsync(0x1234000, NULL));
    SHOW(cuMemAlloc(NULL, MIB));
    SHOW(cuMemAlloc(&pointer, 0));
    /* A call that fails has not touched its output. */
    CUdeviceptr *unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SHOW(cuMemAlloc(unreadable, 0));
    SHOW(cuMemAllocPitch(unreadable, (size_t *)unreadable, 0, 0, 4));
    SHOW(cuMemAllocAsync(unreadable, MIB, (CUstream)unreadable));
    SHOW(cuMemRetainAllocationHandle(unreadable, NULL));
    SHOW(cuMemAllocManaged(NULL, MIB, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuMemAllocAsync(NULL, MIB, NULL));
    SHOW(cuMemAllocPitch(NULL, NULL, 100, 100, 4));
    SHOW(cuMemCreate(NULL, 2 * MIB, NULL, 0));
    SHOW(cuArrayCreate(NULL, NULL));
    SHOW(cuArray3DCreate(NULL, NULL));
    SHOW(cuMemHostAlloc(NULL, MIB, 0));
    SHOW(cuStreamCreate(NULL, 0));
    SHOW(cuMemGetInfo(NULL, &size));
    SHOW(cuMemGetInfo(&size, NULL));
    SHOW(cuGetProcAddress("cuMemAlloc", NULL, 12000, 0, NULL));
    SHOW(cuGetProcAddress(NULL, &(void *){0}, 12000, 0, NULL));
}
