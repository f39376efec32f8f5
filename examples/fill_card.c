/* Fills a card without one failed call: the plan says beforehand how much will fit.
 *
 *     cc fill_card.c -lcumemtrace_plan -lcudart
 *     ./a.out PROFILE        h100, h200, or a file from `cumemtrace probe --largest` */
#include <cuda_runtime_api.h>
#include <cumemtrace_plan.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void must(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static size_t free_bytes(void)
{
    size_t free_now = 0;
    size_t total = 0;
    must(cudaMemGetInfo(&free_now, &total));
    return free_now;
}

/* Every call goes to the plan too, so that it keeps in step with the card. */
static void allocate(cumemtrace_plan *plan, uint64_t bytes, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        void *buffer = NULL;
        cumemtrace_plan_alloc(plan, bytes, NULL, NULL);
        must(cudaMalloc(&buffer, bytes));
    }
    printf("%" PRIu64 " x %" PRIu64 " B\n", count, bytes);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s PROFILE\n", argv[0]);
        return 2;
    }
    /* A few more blocks of the free figure can be out of reach than when the card was probed. */
    const uint64_t spare_bytes = 16 << 20;
    char error[256];
    cumemtrace_plan *plan =
        cumemtrace_plan_open(argv[1], free_bytes() - spare_bytes, error, sizeof error);
    if (!plan) {
        fprintf(stderr, "%s\n", error);
        return 2;
    }

    /* A few tables, then as many chunks as fit, then whatever room is left, holes included. */
    const uint64_t chunk_bytes = 100 * 1000 * 1000;
    allocate(plan, 400000, 6);
    allocate(plan, chunk_bytes, cumemtrace_plan_largest_count(plan, chunk_bytes));
    for (uint64_t rest; (rest = cumemtrace_plan_largest_request(plan)) > 0;) {
        allocate(plan, rest, 1);
    }

    printf("free: %zu B; planned: %" PRIu64 " B\n", free_bytes(),
           cumemtrace_plan_free_bytes(plan) + spare_bytes);
    cumemtrace_plan_close(plan);
    return 0;
}
