/* many_sites STACKS MARKS FAILURES: holds 512 bytes from each of that many deep stacks, and 1 GiB
 * from one more that comes after them. Then it makes the marks, and the calls that fail. */
#include "cumemtrace.h"
#include "program.h"

enum {
    DEPTH = 100,
    PATH_BITS = 16
};

static volatile int sink;

/* Each path is another stack, and differs from the rest in its innermost frames. */
__attribute__((noinline)) static void descend(int depth, long path) // NOLINT(misc-no-recursion)
{
    if (depth == 0) {
        allocate(512);
        sink = 1;
    } else if (depth <= PATH_BITS && path >> (depth - 1) & 1) {
        descend(depth - 1, path);
        sink = 2;
    } else {
        sink = 3;
        descend(depth - 1, path);
        sink = 4;
    }
}

__attribute__((noinline)) static void take_most(void)
{
    allocate((size_t)1024 * MIB);
    sink = 5;
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    start_cuda();
    for (long path = 0; path < strtol(arguments[1], NULL, 10); path++) {
        descend(DEPTH, path);
    }
    take_most();
    for (long mark = 0; mark < strtol(arguments[2], NULL, 10); mark++) {
        cumemtrace_mark("step");
    }
    for (long failure = 0; failure < strtol(arguments[3], NULL, 10); failure++) {
        CHECK(cuMemAlloc(&(CUdeviceptr){0}, 0) != CUDA_SUCCESS);
    }
}
