/* Predicts what cudaMalloc and cudaFree will do to a card's free memory, without calling them.
 *
 * Link with -lcumemtrace_plan. The library needs no GPU, no driver and no preloading, and never
 * prints or exits. A plan belongs to one thread at a time; separate plans share nothing. */
#ifndef CUMEMTRACE_PLAN_H
#define CUMEMTRACE_PLAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cumemtrace_plan cumemtrace_plan;

typedef enum {
    CUMEMTRACE_PLAN_OK = 0,
    CUMEMTRACE_PLAN_DOES_NOT_FIT = 1, /* cudaMalloc would fail */
    CUMEMTRACE_PLAN_UNKNOWN_ID = 2,   /* never given out, or freed already */
    CUMEMTRACE_PLAN_NO_HOST_MEMORY = 3
} cumemtrace_plan_status;

/* For `free_bytes`: the profile's card with one context and nothing else on it. */
#define CUMEMTRACE_PLAN_IDLE_CARD UINT64_MAX

/* Starts a plan with `free_bytes` free, as cudaMemGetInfo reports it.
 * `profile` is a built-in name ("h100", "h200"), the name that CUDA gives such a card, or the path
 * of a file from `cumemtrace probe`.
 * On failure returns NULL and puts the cause in `error`, which may be NULL. */
cumemtrace_plan *cumemtrace_plan_open(const char *profile, uint64_t free_bytes, char *error,
                                      size_t error_size);
/* NULL is allowed. */
void cumemtrace_plan_close(cumemtrace_plan *plan);

/* Plan one call. `delta_bytes` gets the fall in free memory, which for a free is 0 or negative.
 * Each output may be NULL. A call that fails changes nothing. As with a null pointer, a request
 * for 0 bytes gets the id 0, and freeing that does nothing. */
cumemtrace_plan_status cumemtrace_plan_alloc(cumemtrace_plan *plan, uint64_t bytes, uint64_t *id,
                                             int64_t *delta_bytes);
cumemtrace_plan_status cumemtrace_plan_free(cumemtrace_plan *plan, uint64_t id,
                                            int64_t *delta_bytes);

/* Questions about the moment after the calls planned so far. They change nothing. */

/* What cudaMemGetInfo would report as free. */
uint64_t cumemtrace_plan_free_bytes(const cumemtrace_plan *plan);
/* The largest single request that would succeed; 0 if none would. */
uint64_t cumemtrace_plan_largest_request(const cumemtrace_plan *plan);
/* How many requests of `bytes` in a row would succeed; UINT64_MAX for 0 bytes. */
uint64_t cumemtrace_plan_largest_count(const cumemtrace_plan *plan, uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
