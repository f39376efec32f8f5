/* For the tests of the simulated driver. Each case runs in a process of its own. */
#ifndef CMT_SIM_COMMON_H
#define CMT_SIM_COMMON_H

#include "check.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define OK(call) CHECK_EQUAL(call, 0)

/* The call succeeds, and free memory falls by `bytes`. */
#define COSTS(call, bytes)                                                                         \
    do {                                                                                           \
        int64_t free_before = free_bytes();                                                        \
        OK(call);                                                                                  \
        check_equal(free_before - free_bytes(), bytes, "the cost of " #call, __FILE__, __LINE__);  \
    } while (0)

static inline int64_t free_bytes(void)
{
    size_t left, total;
    OK(cudaMemGetInfo(&left, &total));
    return (int64_t)left;
}

static inline uint64_t attribute_of(const void *pointer, CUpointer_attribute attribute)
{
    uint64_t value = 1;
    void *out = &value;
    OK(cuPointerGetAttributes(1, &attribute, &out, (CUdeviceptr)pointer));
    return value;
}

static inline pid_t start_case(void (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        run();
        exit(0);
    }
    return child;
}

static inline void run_case(void (*run)(void))
{
    int status;
    CHECK(waitpid(start_case(run), &status, 0) > 0);
    CHECK_EQUAL(status, 0);
}

#endif
