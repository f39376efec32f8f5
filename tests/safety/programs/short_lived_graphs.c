/* Makes and destroys graphs that allocate, and prints by how many KiB the heap grew meanwhile. */
#include "program.h"

#include <malloc.h>

static void make_graphs(int count)
{
    for (int i = 0; i < count; i++) {
        CUgraph graph;
        CUDA(cuGraphCreate(&graph, 0));
        CUDA_MEM_ALLOC_NODE_PARAMS memory = {
            .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                          .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
            .bytesize = MIB};
        CUDA(cuGraphAddMemAllocNode(&(CUgraphNode){0}, graph, NULL, 0, &memory));
        CUDA(cuGraphDestroy(graph));
    }
}

int main(void)
{
    start_cuda();
    make_graphs(40000);
    long before = (long)mallinfo2().uordblks;
    make_graphs(40000);
    printf("%ld\n", ((long)mallinfo2().uordblks - before) / 1024);
}
