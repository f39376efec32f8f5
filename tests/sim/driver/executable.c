/* Instantiated graphs, and the memory that their allocation nodes take. */
#include "driver/graph.h"
#include "driver/pool.h"

/* A context keeps the memory of its most kernel nodes at once. */
#define PAGES_PER_100000_KERNELS 111

typedef struct {
    Object object;
    Step *steps; /* With child graphs spelled out. */
    size_t step_count;
    int64_t kernel_count;
    bool frees_on_launch;
} Executable;

/* Counts the steps, and copies them too if there is room for them. */
static void flatten(const Graph *graph, Executable *executable)
{
    for (const Node *node = graph->nodes; node; node = node->next) {
        if (node->step.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            flatten(node->step.child, executable);
            continue;
        }
        if (executable->steps) {
            executable->steps[executable->step_count] = node->step;
        }
        executable->step_count++;
        executable->kernel_count += node->step.type == CU_GRAPH_NODE_TYPE_KERNEL;
    }
}

static void finish_executable(void *object)
{
    Executable *executable = object;
    executable->object.owner->graph_kernel_count -= executable->kernel_count;
    free(executable->steps);
}

API(cuGraphInstantiateWithFlags, 11040, CUgraphExec *out, CUgraph handle, unsigned long long flags)
{
    ENTER_CONTEXT(context);
    const Graph *graph = cmt_object_find(handle, KIND_GRAPH);
    NEED(out && graph, INVALID_VALUE);
    Executable counts = {0};
    flatten(graph, &counts);
    int64_t kernels = context->graph_kernel_count + counts.kernel_count;
    TRY(cmt_context_reserve(context, RESERVE_GRAPHS,
                            kernels * PAGES_PER_100000_KERNELS / 100000 * PAGE));
    context->graph_kernel_count = kernels;
    Executable *executable =
        cmt_object_new(sizeof *executable, KIND_EXECUTABLE, context, finish_executable);
    executable->steps = cmt_zeroed(counts.step_count, sizeof(Step));
    executable->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    flatten(graph, executable);
    *out = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

API(cuGraphInstantiateWithParams, 12000, CUgraphExec *out, CUgraph graph,
    CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    NEED(parameters, INVALID_VALUE);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(cuGraphInstantiateWithFlags(out, graph, parameters->flags));
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    bool upload = parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return upload ? cuGraphUpload(*out, parameters->hUploadStream) : CUDA_SUCCESS;
}

API(cuGraphInstantiateWithParams_ptsz, 12000, CUgraphExec *out, CUgraph graph,
    CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    return cuGraphInstantiateWithParams(out, graph, parameters);
}

API(cuGraphExecDestroy, 10000, CUgraphExec executable)
{
    ENTER();
    return cmt_object_destroy(executable, KIND_EXECUTABLE);
}

static CUresult run_step(const Executable *executable, const Step *step)
{
    if (step->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        return cmt_launch_run(executable->object.owner, &step->launch);
    }
    if (step->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && !cmt_range_at(step->address)) {
        return cmt_pool_graph_allocate(step->device, step->address, step->size);
    }
    if (step->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        NEED(executable->frees_on_launch, INVALID_VALUE);
    } else if (step->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
        Range *range = cmt_range_at(step->address);
        NEED(range, INVALID_VALUE);
        cmt_object_delete(range);
    }
    return CUDA_SUCCESS;
}

STREAM_API(cuGraphLaunch, 10000, (handle, stream), CUgraphExec handle, CUstream stream)
{
    ENTER_STREAM(queue, stream);
    const Executable *executable = cmt_object_find(handle, KIND_EXECUTABLE);
    NEED(executable, INVALID_VALUE);
    NEED(!queue.capture, STREAM_CAPTURE_UNSUPPORTED);
    for (size_t i = 0; i < executable->step_count; i++) {
        TRY(run_step(executable, &executable->steps[i]));
    }
    return CUDA_SUCCESS;
}

/* Reserves the memory of a launch, by making its allocations and freeing them again. */
STREAM_API(cuGraphUpload, 11010, (handle, stream), CUgraphExec handle, CUstream stream)
{
    ENTER_STREAM(queue, stream);
    const Executable *executable = cmt_object_find(handle, KIND_EXECUTABLE);
    NEED(executable, INVALID_VALUE);
    CUresult result = CUDA_SUCCESS;
    Range **made = cmt_zeroed(executable->step_count, sizeof(Range *));
    size_t count = 0;
    for (size_t i = 0; i < executable->step_count && result == CUDA_SUCCESS; i++) {
        const Step *step = &executable->steps[i];
        if (step->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && !cmt_range_at(step->address)) {
            result = run_step(executable, step);
            made[count] = cmt_range_at(step->address);
            count += result == CUDA_SUCCESS;
        }
    }
    while (count) {
        cmt_object_delete(made[--count]);
    }
    free(made);
    return result;
}

API(cuDeviceGraphMemTrim, 11040, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    if (device->graph_pool) {
        cmt_pool_trim(device->graph_pool, 0);
    }
    return CUDA_SUCCESS;
}

API(cuDeviceGetGraphMemAttribute, 11040, CUdevice ordinal, CUgraphMem_attribute attribute,
    void *value)
{
    static const Pool unused;
    ENTER_DEVICE(device, ordinal);
    NEED(value && attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, INVALID_VALUE);
    const Pool *pool = device->graph_pool ? device->graph_pool : &unused;
    const uint64_t values[] = {
        [CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT] = pool->reserved - pool->idle_count * CHUNK,
        [CU_GRAPH_MEM_ATTR_USED_MEM_HIGH] = pool->reserved_high,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT] = pool->reserved,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH] = pool->reserved_high,
    };
    *(uint64_t *)value = values[attribute];
    return CUDA_SUCCESS;
}
