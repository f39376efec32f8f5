/* Forks before it uses CUDA, as a pool of workers does. Each then allocates. */
#include "program.h"

#include <sys/wait.h>

int main(void)
{
    pid_t child = fork();
    start_cuda();
    allocate(child ? 4 * MIB : 8 * MIB);
    int status = 0;
    CHECK(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
}
