/* The native workloads, as a worker for bench/worker.py: workloads REQUESTS REPLIES CPU.
 * Each request is a line "NAME COUNT", and its reply is one number. */
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SMALL_BYTES 4096
#define LARGE_BYTES (4 << 20)
#define THREAD_COUNT 8

void cmt_launch_empty_kernel(void);

static cudaStream_t stream;
static cpu_set_t all_cpus, own_cpu;
static pthread_barrier_t start_line;

static void fail(const char *cause)
{
    fprintf(stderr, "workloads: %s\n", cause);
    exit(1);
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fail(cudaGetErrorString(result));
    }
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t allocate_and_free(long count, size_t bytes)
{
    int64_t start = now();
    for (long i = 0; i < count; i++) {
        void *buffer;
        check(cudaMalloc(&buffer, bytes));
        check(cudaFree(buffer));
    }
    return now() - start;
}

/* One allocation stays, so that the block does. */
static int64_t small(long count)
{
    static void *anchor;
    if (!anchor) {
        check(cudaMalloc(&anchor, SMALL_BYTES));
    }
    return allocate_and_free(count, SMALL_BYTES);
}

static int64_t large(long count)
{
    return allocate_and_free(count, LARGE_BYTES);
}

static int64_t async(long count)
{
    static void *anchor;
    if (!anchor) {
        check(cudaStreamCreate(&stream));
        check(cudaMallocAsync(&anchor, SMALL_BYTES, stream));
    }
    int64_t start = now();
    for (long i = 0; i < count; i++) {
        void *buffer;
        check(cudaMallocAsync(&buffer, SMALL_BYTES, stream));
        check(cudaFreeAsync(buffer, stream));
    }
    int64_t elapsed = now() - start;
    check(cudaStreamSynchronize(stream));
    return elapsed;
}

#ifdef WITH_KERNEL
static int64_t launch(long count)
{
    int64_t start = now();
    for (long i = 0; i < count; i++) {
        cmt_launch_empty_kernel();
    }
    int64_t elapsed = now() - start;
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    return elapsed;
}
#endif

typedef struct {
    pthread_t thread;
    long count;
    int64_t start, end;
} Racer;

static void *race(void *argument)
{
    Racer *racer = argument;
    sched_setaffinity(0, sizeof all_cpus, &all_cpus);
    small(1);
    pthread_barrier_wait(&start_line);
    racer->start = now();
    small(racer->count);
    racer->end = now();
    return NULL;
}

/* From the first thread's start to the last one's end; making the threads is not timed. */
static int64_t threads(long count)
{
    small(0);
    Racer racers[THREAD_COUNT];
    for (Racer *racer = racers; racer < racers + THREAD_COUNT; racer++) {
        *racer = (Racer){.count = count / THREAD_COUNT};
        if (pthread_create(&racer->thread, NULL, race, racer) != 0) {
            fail("cannot start a thread");
        }
    }
    int64_t start = INT64_MAX, end = 0;
    for (const Racer *racer = racers; racer < racers + THREAD_COUNT; racer++) {
        pthread_join(racer->thread, NULL);
        start = racer->start < start ? racer->start : start;
        end = racer->end > end ? racer->end : end;
    }
    return end - start;
}

static int64_t keep(long count)
{
    int64_t start = now();
    for (long i = 0; i < count; i++) {
        void *buffer;
        check(cudaMalloc(&buffer, 256));
    }
    return now() - start;
}

static int64_t device_used(void)
{
    size_t free_bytes, total_bytes;
    check(cudaMemGetInfo(&free_bytes, &total_bytes));
    return (int64_t)(total_bytes - free_bytes);
}

static const struct {
    const char *name;
    int64_t (*run)(long count); /* Gives nanoseconds. */
} workloads[] = {
    {"small", small},   {"large", large}, {"async", async}, {"threads", threads}, {"keep", keep},
#ifdef WITH_KERNEL
    {"launch", launch},
#endif
};

/* Only this thread is pinned, and only while it works: threads that the driver or a tool starts
 * at other times must not inherit its CPU. */
static int64_t answer(const char *name, long count)
{
    if (strcmp(name, "used") == 0) {
        return device_used();
    }
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(name, workloads[i].name) == 0) {
            static bool has_run[sizeof workloads / sizeof *workloads];
            sched_setaffinity(0, sizeof own_cpu, has_run[i] ? &own_cpu : &all_cpus);
            has_run[i] = true;
            int64_t elapsed = workloads[i].run(count);
            sched_setaffinity(0, sizeof all_cpus, &all_cpus);
            return elapsed;
        }
    }
    fail("no such workload");
    return 0;
}

int main(int argc, char **argv)
{
    FILE *requests = argc == 4 ? fopen(argv[1], "r") : NULL;
    FILE *replies = requests ? fopen(argv[2], "w") : NULL;
    if (!replies) {
        fail("this program is a worker of scripts/bench");
    }
    sched_getaffinity(0, sizeof all_cpus, &all_cpus);
    CPU_SET(strtol(argv[3], NULL, 10), &own_cpu);
    pthread_barrier_init(&start_line, NULL, THREAD_COUNT);
    check(cudaSetDevice(0));

    char line[64];
    while (fgets(line, sizeof line, requests)) {
        char *count = line;
        const char *name = strsep(&count, " ");
        fprintf(replies, "%lld\n", (long long)answer(name, count ? strtol(count, NULL, 10) : 0));
        fflush(replies);
    }
    fclose(requests);
    fclose(replies);
    return 0;
}
