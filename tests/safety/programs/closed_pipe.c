/* Its standard error is a pipe that nobody reads: a write there raises SIGPIPE. */
#include "program.h"

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    start_cuda();
    allocate(4 * MIB);
}
