#include "launch.h"

#include <stdlib.h>

__global__ void malloc_bystander()
{
}

__global__ void malloc_culprit(size_t bytes)
{
    *(volatile char *)malloc(bytes) = 1;
}

CASE(malloc_module)
{
    malloc_bystander<<<1, 1>>>(); /* site: bystander */
    finish("loaded");
    malloc_culprit<<<1, 1>>>(16); /* site: culprit */
    finish("end");
}
