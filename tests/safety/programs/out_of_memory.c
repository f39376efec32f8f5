/* Fails to allocate once, pauses, fails 2,000 times more, and pauses again. */
#include "program.h"

static void ask_too_much(void)
{
    CUdeviceptr pointer;
    CHECK_EQUAL(cuMemAlloc(&pointer, (size_t)1 << 40), CUDA_ERROR_OUT_OF_MEMORY);
}

int main(void)
{
    start_cuda();
    allocate(4 * MIB);
    ask_too_much();
    pause_at("failed");
    for (int i = 0; i < 2000; i++) {
        ask_too_much();
    }
    pause_at("failed again");
}
