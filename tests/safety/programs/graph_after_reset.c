/* A reset takes graphs that allocate. Graphs that do not then get their handles, and are launched.
 * Prints how many handles came again. */
#include "program.h"

enum {
    GRAPHS = 64
};

static CUgraphExec make_graph(size_t bytes)
{
    CUgraph graph;
    CUgraphNode node;
    CUDA(cuGraphCreate(&graph, 0));
    CUDA_MEM_ALLOC_NODE_PARAMS memory = {
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
        .bytesize = bytes};
    CUDA(bytes ? cuGraphAddMemAllocNode(&node, graph, NULL, 0, &memory)
               : cuGraphAddEmptyNode(&node, graph, NULL, 0));
    CUgraphExec executable;
    CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

int main(void)
{
    start_cuda();
    CUgraphExec earlier[GRAPHS];
    for (int i = 0; i < GRAPHS; i++) {
        earlier[i] = make_graph(64 * MIB);
    }
    CUDA(cuDevicePrimaryCtxReset(0));
    start_cuda();
    int repeats = 0;
    for (int i = 0; i < GRAPHS; i++) {
        CUgraphExec executable = make_graph(0);
        CUDA(cuGraphLaunch(executable, NULL));
        for (int old = 0; old < GRAPHS; old++) {
            repeats += earlier[old] == executable;
        }
    }
    printf("%d\n", repeats);
}
