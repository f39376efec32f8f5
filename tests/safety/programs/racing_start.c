/* Eight threads start CUDA at the same moment, and do nothing else. */
#include "program.h"

static pthread_barrier_t line;

static void *work(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&line);
    start_cuda();
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    size_t free_bytes, total_bytes;
    start_cuda();
    CUDA(cuMemGetInfo(&free_bytes, &total_bytes));
    printf("%zu\n", total_bytes - free_bytes);
}
