/* counter CALLS [fill FILE]: makes that many calls of a sequence that the test can repeat,
 * and keeps the number that have returned in the mapped file "progress". With "fill", it first
 * writes to FILE until the disk is full. */
#include "program.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    WINDOW = 64
};

static void fill_disk(const char *path)
{
    static const char zeros[4096];
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    CHECK(file >= 0);
    while (write(file, zeros, sizeof zeros) > 0) {
    }
}

int main(int count, char **arguments)
{
    CHECK(count >= 2);
    long calls = strtol(arguments[1], NULL, 10);
    int file = open("progress", O_RDWR | O_CREAT, 0600);
    CHECK(file >= 0 && ftruncate(file, sizeof(long)) == 0);
    atomic_long *returned = mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(returned != MAP_FAILED);
    start_cuda();
    puts("started");
    fflush(stdout);
    if (count == 4) {
        fill_disk(arguments[3]);
    }
    CUdeviceptr live[WINDOW] = {0};
    for (size_t made = 0; *returned < calls; ++*returned) {
        CUdeviceptr *slot = &live[made % WINDOW];
        if (*slot) {
            CUDA(cuMemFree(*slot));
            *slot = 0;
        } else {
            *slot = allocate(1 + made++ * 7919 % (3 * MIB));
        }
    }
    pause_at("finished");
}
