/* Allocates from threads with a 32 KiB stack ("small-stack"), or that are being "cancelled".
 * A driver call is no cancellation point, so each gets to the end. */
#include "program.h"

static atomic_int finished;

static void *work(void *way)
{
    if (is(way, "cancelled")) {
        pthread_cancel(pthread_self());
    }
    start_cuda();
    allocate(2 * MIB);
    CUdeviceptr pointer;
    CHECK_EQUAL(cuMemAlloc(&pointer, (size_t)1 << 40), CUDA_ERROR_OUT_OF_MEMORY);
    finished++;
    return NULL;
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (is(arguments[1], "small-stack")) {
        pthread_attr_setstacksize(&attributes, 32 << 10);
        /* A large frame would step over a guard of one page. */
        pthread_attr_setguardsize(&attributes, MIB);
    }
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &attributes, work, arguments[1]) == 0);
        pthread_join(thread, NULL);
    }
    printf("%d\n", finished);
}
