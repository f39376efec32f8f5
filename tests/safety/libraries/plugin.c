/* Holds device memory, and frees it in a destructor. */
#include "program.h"

static CUdeviceptr held;

void plugin_allocate(void)
{
    start_cuda();
    held = allocate(8 * MIB);
}

__attribute__((destructor)) static void release(void)
{
    if (held) {
        printf("the library's destructor got %d\n", cuMemFree(held));
    }
}
