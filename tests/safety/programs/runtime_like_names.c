/* A program of the driver API whose own function is named like the runtime's. */
#include "program.h"

__attribute__((noinline)) static void cudaSetUpBuffers(void)
{
    CUDA(cuMemAlloc(&(CUdeviceptr){0}, 4 * MIB));
}

int main(void)
{
    start_cuda();
    cudaSetUpBuffers();
}
