/* Memory that kernels and limits take, straight on the driver. */
#include "api.h"
#include "ptx.h"

#include <stdlib.h>

CASE(managed_pages)
{
    CUdeviceptr pointer = 0;
    size_t bytes = 0;
    void *parameters[] = {&pointer, &bytes};
    BEGIN();
    CUkernel touch = cmt_case_kernel(cmt_case_module("plain"), "touch");
    MUST(LAUNCH(touch, parameters)); /* pays for the code, and touches nothing */
    MUST(cuCtxSynchronize());
    cmt_case_read("before");

    for (int i = 0; i < 10000; i++) {
        MUST(MALLOC_MANAGED(&pointer, 254)); /* site: untouched */
    }
    bytes = 256 * MIB;
    MUST(MALLOC_MANAGED(&pointer, bytes)); /* site: touched */
    cmt_case_read("allocated");
    MUST(LAUNCH_GRID(touch, 64, 256, NULL, parameters));
    MUST(cuCtxSynchronize());
    cmt_case_read("end");
}

CASE(local_array)
{
    uint64_t offset = 0;
    void *parameters[] = {&offset, &offset};
    BEGIN();
    CUkernel deep_stack = cmt_case_kernel(cmt_case_module("deep_stack"), "deep_stack");
    MUST(LAUNCH(deep_stack, parameters)); /* site: deep_stack */
    MUST(cuCtxSynchronize());
    if (cmt_case_mended()) {
        MUST(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024));
    }
    cmt_case_read("end");
}

/* ARGUMENT names the module. */
CASE(costly_module)
{
    BEGIN();
    CUkernel bystander = cmt_case_kernel(cmt_case_module(cmt_case_argument()), "bystander");
    MUST(LAUNCH(bystander, NULL)); /* site: bystander */
    MUST(cuCtxSynchronize());
    cmt_case_read("end");
}

/* ARGUMENT is the heap's limit in MiB. */
CASE(device_heap)
{
    uint64_t bytes = 16;
    void *parameters[] = {&bytes};
    BEGIN();
    MUST(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, strtoul(cmt_case_argument(), NULL, 10) * MIB));
    CUlibrary module = cmt_case_module("malloc");
    MUST(LAUNCH(cmt_case_kernel(module, "bystander"), NULL));
    MUST(cuCtxSynchronize());
    cmt_case_read("loaded");
    MUST(LAUNCH(cmt_case_kernel(module, "culprit"), parameters)); /* site: culprit */
    MUST(cuCtxSynchronize());
    cmt_case_read("end");
}

CASE(stack_limits)
{
    BEGIN();
    MUST(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 0));
    cmt_case_read("0");
    MUST(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    cmt_case_read("2048");
    MUST(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
    cmt_case_read("4096");
}

CASE(large_graph)
{
    CUDA_KERNEL_NODE_PARAMS launch = {.gridDimX = 1, .gridDimY = 1, .gridDimZ = 1};
    launch.blockDimX = launch.blockDimY = launch.blockDimZ = 1;
    CUgraph graph;
    BEGIN();
    MUST(cuKernelGetFunction(&launch.func, cmt_case_kernel(cmt_case_module("plain"), "bystander")));
    MUST(cuGraphCreate(&graph, 0));
    CUgraphNode node = NULL;
    for (int i = 0; i < 100000; i++) {
        CUgraphNode previous = node;
        MUST(cuGraphAddKernelNode(&node, graph, i ? &previous : NULL, i ? 1 : 0, &launch));
    }
    cmt_case_read("before");
    CUgraphExec executable;
    MUST(cuGraphInstantiate(&executable, graph, 0)); /* site: instantiate */
    cmt_case_read("end");
}
