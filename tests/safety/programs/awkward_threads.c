/* Allocates from a thread with a 32 KiB stack, and from threads that are being cancelled.
 * A driver call is no cancellation point, so each gets as far as pthread_testcancel. */
#include "program.h"

static atomic_int finished;

static void *work(void *unused)
{
    (void)unused;
    CUdeviceptr pointer;
    pthread_cancel(pthread_self());
    start_cuda();
    allocate(2 * MIB);
    CHECK_EQUAL(cuMemAlloc(&pointer, (size_t)1 << 40), CUDA_ERROR_OUT_OF_MEMORY);
    finished++;
    pthread_testcancel();
    return NULL;
}

int main(void)
{
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 32 << 10);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &small_stack, work, NULL) == 0);
        pthread_join(thread, NULL);
    }
    printf("%d\n", finished);
}
