/* Calls a variant of cuMemAlloc, with other parameters, that no hook knows. */
#include "program.h"

int main(void)
{
    start_cuda();
    CUresult (*allocate_v3)(CUdeviceptr *, unsigned, size_t) = NULL;
    CUDA(cuGetProcAddress("cuMemAlloc", (void **)&allocate_v3, 99000, 0, NULL));
    CUdeviceptr pointer;
    size_t before, after, total;
    CUDA(cuMemGetInfo(&before, &total));
    CUDA(allocate_v3(&pointer, 0, 4 * MIB));
    CUDA(cuMemGetInfo(&after, &total));
    printf("%zu\n", before - after);
}
