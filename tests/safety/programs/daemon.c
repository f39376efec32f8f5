/* Closes every descriptor and reuses the numbers for a data file, moves to another folder,
 * empties its environment, and takes the locale in it. The argument says when: "before" or "after"
 * it starts CUDA. */
#include "program.h"

#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>

static void detach(void)
{
    CHECK(setlocale(LC_ALL, ""));
    closefrom(0);
    for (int descriptor = 0; descriptor < 900; descriptor++) {
        CHECK(open("data", O_WRONLY | O_CREAT | O_APPEND, 0600) == descriptor);
    }
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    clearenv();
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    if (is(arguments[1], "after")) {
        start_cuda();
    }
    detach();
    start_cuda();
    allocate(3 * MIB / 2);
    CUdeviceptr pointer;
    CHECK_EQUAL(cuMemAlloc(&pointer, (size_t)1 << 40), CUDA_ERROR_OUT_OF_MEMORY);
    for (int descriptor = 0; descriptor < 900; descriptor++) {
        CHECK(fcntl(descriptor, F_GETFD) == 0);
    }
    dprintf(STDERR_FILENO, "%.1f\n", 1.5);
}
