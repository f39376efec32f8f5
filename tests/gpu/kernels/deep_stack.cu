#include "launch.h"

/* The indexes come from outside, so that the compiler must keep the whole array. */
__global__ void deep_stack(int from, int to)
{
    volatile int frame[4096];
    frame[to] = 1;
    if (frame[from] != 1) {
        __trap();
    }
}

CASE(local_array)
{
    deep_stack<<<1, 1>>>(0, 0); /* site: deep_stack */
    finish("end");
}
