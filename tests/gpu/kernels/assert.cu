#include "launch.h"

#include <assert.h>

__global__ void assert_bystander()
{
}

__global__ void assert_culprit(int count)
{
    assert(count > 0);
}

CASE(assert_module)
{
    assert_bystander<<<1, 1>>>(); /* site: bystander */
    finish("end");
}
