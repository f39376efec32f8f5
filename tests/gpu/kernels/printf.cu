#include "launch.h"

#include <stdio.h>

__global__ void printf_bystander()
{
}

__global__ void printf_culprit(int count)
{
    printf("%d\n", count);
}

CASE(printf_module)
{
    printf_bystander<<<1, 1>>>(); /* site: bystander */
    finish("end");
}
