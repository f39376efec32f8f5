/* Building graphs and reading them. */
#include "driver/graph.h"

#include "driver/pool.h"

#define ENTER_GRAPH(graph, handle)                                                                 \
    ENTER();                                                                                       \
    Graph *graph = cmt_object_find(handle, KIND_GRAPH);                                            \
    NEED(graph, INVALID_VALUE)

/* The parameters that each call for adding a node starts with, and their check. */
#define NEW_NODE CUgraphNode *out, CUgraph handle, const CUgraphNode *dependencies, size_t count
#define ENTER_NEW_NODE(graph)                                                                      \
    ENTER_GRAPH(graph, handle);                                                                    \
    NEED(out && (dependencies || !count), INVALID_VALUE)

#define ENTER_NODE(node, handle, out)                                                              \
    ENTER();                                                                                       \
    const Node *node = cmt_object_find(handle, KIND_NODE);                                         \
    NEED(node && (out), INVALID_VALUE)

static void finish_graph(void *object)
{
    Graph *graph = object;
    Node *node, *following;
    DL_FOREACH_SAFE (graph->nodes, node, following) {
        if (node->step.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            cmt_object_delete(node->step.child);
        }
        cmt_object_delete(node);
    }
}

Graph *cmt_graph_new(void)
{
    return cmt_object_new(sizeof(Graph), KIND_GRAPH, NULL, finish_graph);
}

static CUresult add(Graph *graph, Step step, CUgraphNode *out)
{
    Node *node = cmt_object_new(sizeof *node, KIND_NODE, NULL, NULL);
    node->step = step;
    DL_APPEND(graph->nodes, node);
    graph->node_count++;
    if (out) {
        *out = (CUgraphNode)node;
    }
    return CUDA_SUCCESS;
}

static Graph *clone(const Graph *graph)
{
    Graph *copy = cmt_graph_new();
    for (const Node *node = graph->nodes; node; node = node->next) {
        Step step = node->step;
        if (step.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            step.child = clone(step.child);
        }
        add(copy, step, NULL);
    }
    return copy;
}

CUresult cmt_graph_add_launch(Graph *graph, const Launch *launch, CUgraphNode *out)
{
    return add(graph, (Step){CU_GRAPH_NODE_TYPE_KERNEL, .launch = *launch}, out);
}

CUresult cmt_graph_add_allocation(Graph *graph, Device *device, uint64_t size, CUdeviceptr *address,
                                  CUgraphNode *out)
{
    TRY(cmt_pool_graph_address(device, size, address));
    Step step = {CU_GRAPH_NODE_TYPE_MEM_ALLOC, .device = device, .address = *address, .size = size};
    return add(graph, step, out);
}

CUresult cmt_graph_add_free(Graph *graph, CUdeviceptr address, CUgraphNode *out)
{
    const Range *range = cmt_range_around(address);
    NEED(!range || range->type == RANGE_GRAPH, INVALID_VALUE);
    return add(graph, (Step){CU_GRAPH_NODE_TYPE_MEM_FREE, .address = address}, out);
}

API(cuGraphCreate, 10000, CUgraph *out, unsigned flags)
{
    ENTER();
    NEED(out && !flags, INVALID_VALUE);
    *out = (CUgraph)cmt_graph_new();
    return CUDA_SUCCESS;
}

API(cuGraphDestroy, 10000, CUgraph handle)
{
    ENTER_GRAPH(graph, handle);
    cmt_object_delete(graph);
    return CUDA_SUCCESS;
}

API(cuGraphAddEmptyNode, 10000, NEW_NODE)
{
    ENTER_NEW_NODE(graph);
    return add(graph, (Step){.type = CU_GRAPH_NODE_TYPE_EMPTY}, out);
}

API(cuGraphAddKernelNode_v2, 12000, NEW_NODE, const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    ENTER_NEW_NODE(graph);
    Context *context = cmt_context_current();
    NEED(context && context->active, INVALID_CONTEXT);
    NEED(kernel, INVALID_VALUE);
    Launch launch;
    CUfunction function = kernel->func ? kernel->func : (CUfunction)kernel->kern;
    TRY(cmt_launch_describe(context, function, kernel->kernelParams, &launch));
    return cmt_graph_add_launch(graph, &launch, out);
}

/* Memory nodes are let through, as the real driver does for a child that is moved in. */
API(cuGraphAddChildGraphNode, 10000, NEW_NODE, CUgraph child_handle)
{
    ENTER_NEW_NODE(graph);
    const Graph *child = cmt_object_find(child_handle, KIND_GRAPH);
    NEED(child, INVALID_VALUE);
    return add(graph, (Step){CU_GRAPH_NODE_TYPE_GRAPH, .child = clone(child)}, out);
}

API(cuGraphAddMemAllocNode, 11040, NEW_NODE, CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    ENTER_NEW_NODE(graph);
    NEED(allocation && allocation->bytesize, INVALID_VALUE);
    Device *device = cmt_device(allocation->poolProps.location.id);
    NEED(device, INVALID_VALUE);
    return cmt_graph_add_allocation(graph, device, allocation->bytesize, &allocation->dptr, out);
}

API(cuGraphAddMemFreeNode, 11040, NEW_NODE, CUdeviceptr address)
{
    ENTER_NEW_NODE(graph);
    return cmt_graph_add_free(graph, address, out);
}

API(cuGraphGetNodes, 10000, CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    ENTER_GRAPH(graph, handle);
    NEED(count, INVALID_VALUE);
    Node *node = graph->nodes;
    for (size_t i = 0; nodes && i < *count; i++) {
        nodes[i] = (CUgraphNode)node;
        node = node ? node->next : NULL;
    }
    if (!nodes || *count > graph->node_count) {
        *count = graph->node_count;
    }
    return CUDA_SUCCESS;
}

API(cuGraphNodeGetType, 10000, CUgraphNode handle, CUgraphNodeType *type)
{
    ENTER_NODE(node, handle, type);
    *type = node->step.type;
    return CUDA_SUCCESS;
}

API(cuGraphKernelNodeGetParams_v2, 12000, CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *kernel)
{
    ENTER_NODE(node, handle, kernel);
    NEED(node->step.type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    *kernel = (CUDA_KERNEL_NODE_PARAMS){.func = node->step.launch.handle};
    return CUDA_SUCCESS;
}

API(cuGraphChildGraphNodeGetGraph, 10000, CUgraphNode handle, CUgraph *child)
{
    ENTER_NODE(node, handle, child);
    NEED(node->step.type == CU_GRAPH_NODE_TYPE_GRAPH, INVALID_VALUE);
    *child = (CUgraph)node->step.child;
    return CUDA_SUCCESS;
}

API(cuGraphMemAllocNodeGetParams, 11040, CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    ENTER_NODE(node, handle, allocation);
    NEED(node->step.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC, INVALID_VALUE);
    *allocation = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .poolProps.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE,
                               .id = node->step.device->ordinal},
        .bytesize = node->step.size,
        .dptr = node->step.address,
    };
    return CUDA_SUCCESS;
}

API(cuGraphMemFreeNodeGetParams, 11040, CUgraphNode handle, CUdeviceptr *address)
{
    ENTER_NODE(node, handle, address);
    NEED(node->step.type == CU_GRAPH_NODE_TYPE_MEM_FREE, INVALID_VALUE);
    *address = node->step.address;
    return CUDA_SUCCESS;
}
