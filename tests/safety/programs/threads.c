/* Eight threads allocate and free at once, large and small, plain and from a pool.
 * Each keeps 1,000 bytes of the first kind. */
#include "program.h"

static void *work(void *unused)
{
    (void)unused;
    start_cuda();
    for (int i = 0; i < 500; i++) {
        CUdeviceptr small = allocate(4096);
        CUdeviceptr large = allocate(3 * MIB);
        CUdeviceptr pooled;
        size_t free_bytes, total_bytes;
        CUDA(cuMemAllocAsync(&pooled, MIB, CU_STREAM_PER_THREAD));
        CUDA(cuMemFree(small));
        CUDA(cuMemFreeAsync(pooled, CU_STREAM_PER_THREAD));
        CUDA(cuMemFree(large));
        CUDA(i % 50 ? cuMemGetInfo(&free_bytes, &total_bytes) : cuCtxSynchronize());
    }
    allocate(1000);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    start_cuda();
    size_t free_bytes, total_bytes;
    CUDA(cuCtxSynchronize());
    CUDA(cuMemGetInfo(&free_bytes, &total_bytes));
    printf("%zu\n", total_bytes - free_bytes);
}
