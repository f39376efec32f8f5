/* What the small programs share. */
#ifndef CMT_SAFETY_PROGRAM_H
#define CMT_SAFETY_PROGRAM_H

#include "../unit/check.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#define CUDA(call) CHECK_EQUAL(call, CUDA_SUCCESS)

enum {
    MIB = 1 << 20,
    THREADS = 8
};

/* Once in each thread. */
static inline void start_cuda(void)
{
    CUcontext context;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
}

static inline CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr pointer = 0;
    CUDA(cuMemAlloc(&pointer, bytes));
    return pointer;
}

static inline bool is(const char *argument, const char *word)
{
    return strcmp(argument, word) == 0;
}

/* Prints `word`, and waits for a line or for the end of the input. */
static inline void pause_at(const char *word)
{
    char line[16];
    puts(word);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin)) {
        clearerr(stdin);
    }
}

/* Threads that allocate and free 4 KiB until they are stopped. */
typedef struct {
    pthread_t threads[THREADS];
    atomic_int started;
    atomic_long pairs;
    atomic_bool stop;
} Crowd;

static inline void *churn(void *argument)
{
    Crowd *crowd = argument;
    start_cuda();
    crowd->started++;
    /* A failure ends the loop quietly, since the driver may shut down under it. */
    CUdeviceptr pointer;
    while (!crowd->stop && cuMemAlloc(&pointer, 4096) == CUDA_SUCCESS &&
           cuMemFree(pointer) == CUDA_SUCCESS) {
        /* On a machine with few cores, the main thread needs turns too. */
        if (++crowd->pairs % 16 == 0) {
            usleep(100);
        }
    }
    return NULL;
}

static inline void start_crowd(Crowd *crowd)
{
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&crowd->threads[i], NULL, churn, crowd) == 0);
    }
    while (crowd->started < THREADS || crowd->pairs == 0) {
        usleep(100);
    }
}

/* Leaves the number of pairs in the file "pairs", since it differs from run to run. */
static inline void stop_crowd(Crowd *crowd)
{
    crowd->stop = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(crowd->threads[i], NULL);
    }
    FILE *file = fopen("pairs", "w");
    CHECK(file && fprintf(file, "%ld", (long)crowd->pairs) > 0 && fclose(file) == 0);
}

#endif
