/* Each .cu file here is a module of its own, with the cases of tests/cases/programs/kernels.c as
 * nvcc compiles them. */
#ifndef CMT_CASE_LAUNCH_H
#define CMT_CASE_LAUNCH_H

#include "case.h"

static inline void finish(const char *reading)
{
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    cmt_case_read(reading);
}

#endif
