/* Frees from an exit handler, its own destructor and a library's. */
#include "program.h"

void plugin_allocate(void);

static CUdeviceptr early, late, last;

static void free_early(void)
{
    printf("the early handler got %d\n", cuMemFree(early));
}

static void free_late(void)
{
    printf("the late handler got %d\n", cuMemFree(late));
}

__attribute__((destructor)) static void free_last(void)
{
    printf("the destructor got %d\n", cuMemFree(last));
}

int main(void)
{
    atexit(free_late);
    plugin_allocate();
    early = allocate(4 * MIB);
    late = allocate(4 * MIB);
    last = allocate(4 * MIB);
    atexit(free_early);
}
