/* Two threads try for 50 GiB and a little, which the card has room for only once. */
#include "program.h"

static void *work(void *argument)
{
    start_cuda();
    size_t bytes = ((size_t)50 << 30) + (size_t)argument * 2 * MIB;
    for (int i = 0; i < 20000; i++) {
        CUdeviceptr pointer;
        if (cuMemAlloc(&pointer, bytes) == CUDA_SUCCESS) {
            CUDA(cuMemFree(pointer));
        }
    }
    return NULL;
}

int main(void)
{
    pthread_t other;
    CHECK(pthread_create(&other, NULL, work, (void *)1) == 0);
    work(NULL);
    pthread_join(other, NULL);
}
