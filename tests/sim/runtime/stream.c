/* The runtime's streams, events, pools and graphs. Their handles are the driver's, and so is the
 * layout of the structs that are passed on. */
#include "runtime/runtime.h"

_Static_assert(sizeof(struct cudaMemPoolProps) == sizeof(CUmemPoolProps), "");
_Static_assert(sizeof(struct cudaMemAllocNodeParams) == sizeof(CUDA_MEM_ALLOC_NODE_PARAMS), "");

FORWARD(cudaStreamCreate, cuStreamCreate(out, 0), cudaStream_t *out)
FORWARD(cudaStreamCreateWithFlags, cuStreamCreate(out, flags), cudaStream_t *out, unsigned flags)
FORWARD(cudaStreamCreateWithPriority, cuStreamCreateWithPriority(out, flags, priority),
        cudaStream_t *out, unsigned flags, int priority)
FORWARD(cudaStreamDestroy, cuStreamDestroy(stream), cudaStream_t stream)
FORWARD_STREAM(cudaStreamQuery, cuStreamQuery(stream), cudaStream_t stream)
FORWARD_STREAM(cudaStreamSynchronize, cuStreamSynchronize(stream), cudaStream_t stream)
FORWARD_STREAM(cudaStreamWaitEvent, cuStreamWaitEvent(stream, event, flags), cudaStream_t stream,
               cudaEvent_t event, unsigned flags)

FORWARD(cudaEventCreate, cuEventCreate(out, 0), cudaEvent_t *out)
FORWARD(cudaEventCreateWithFlags, cuEventCreate(out, flags), cudaEvent_t *out, unsigned flags)
FORWARD(cudaEventDestroy, cuEventDestroy(event), cudaEvent_t event)
FORWARD(cudaEventQuery, cuEventQuery(event), cudaEvent_t event)
FORWARD(cudaEventSynchronize, cuEventSynchronize(event), cudaEvent_t event)
FORWARD_STREAM(cudaEventRecord, cuEventRecord(event, stream), cudaEvent_t event,
               cudaStream_t stream)

FORWARD_STREAM(cudaMallocAsync, cuMemAllocAsync((CUdeviceptr *)out, size, stream), void **out,
               size_t size, cudaStream_t stream)
FORWARD_STREAM(cudaMallocFromPoolAsync,
               cuMemAllocFromPoolAsync((CUdeviceptr *)out, size, pool, stream), void **out,
               size_t size, cudaMemPool_t pool, cudaStream_t stream)
FORWARD_STREAM(cudaFreeAsync, cuMemFreeAsync((CUdeviceptr)pointer, stream), void *pointer,
               cudaStream_t stream)
FORWARD(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool(out, device), cudaMemPool_t *out,
        int device)
FORWARD(cudaDeviceGetMemPool, cuDeviceGetMemPool(out, device), cudaMemPool_t *out, int device)
FORWARD(cudaDeviceSetMemPool, cuDeviceSetMemPool(device, pool), int device, cudaMemPool_t pool)
FORWARD(cudaMemPoolCreate, cuMemPoolCreate(out, (const CUmemPoolProps *)properties),
        cudaMemPool_t *out, const struct cudaMemPoolProps *properties)
FORWARD(cudaMemPoolDestroy, cuMemPoolDestroy(pool), cudaMemPool_t pool)
FORWARD(cudaMemPoolTrimTo, cuMemPoolTrimTo(pool, keep), cudaMemPool_t pool, size_t keep)
FORWARD(cudaMemPoolGetAttribute, cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, value),
        cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
FORWARD(cudaMemPoolSetAttribute, cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, value),
        cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)

FORWARD_STREAM(cudaStreamBeginCapture, cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode),
               cudaStream_t stream, enum cudaStreamCaptureMode mode)
FORWARD_STREAM(cudaStreamEndCapture, cuStreamEndCapture(stream, out), cudaStream_t stream,
               cudaGraph_t *out)
FORWARD_STREAM(cudaStreamIsCapturing, cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status),
               cudaStream_t stream, enum cudaStreamCaptureStatus *status)
FORWARD(cudaThreadExchangeStreamCaptureMode,
        cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode),
        enum cudaStreamCaptureMode *mode)

FORWARD(cudaGraphCreate, cuGraphCreate(out, flags), cudaGraph_t *out, unsigned flags)
FORWARD(cudaGraphDestroy, cuGraphDestroy(graph), cudaGraph_t graph)
FORWARD(cudaGraphGetNodes, cuGraphGetNodes(graph, nodes, count), cudaGraph_t graph,
        cudaGraphNode_t *nodes, size_t *count)
FORWARD(cudaGraphAddChildGraphNode,
        cuGraphAddChildGraphNode(out, graph, dependencies, count, child), cudaGraphNode_t *out,
        cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count, cudaGraph_t child)
FORWARD(cudaGraphAddMemAllocNode,
        cuGraphAddMemAllocNode(out, graph, dependencies, count,
                               (CUDA_MEM_ALLOC_NODE_PARAMS *)allocation),
        cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count,
        struct cudaMemAllocNodeParams *allocation)
FORWARD(cudaGraphAddMemFreeNode,
        cuGraphAddMemFreeNode(out, graph, dependencies, count, (CUdeviceptr)pointer),
        cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count,
        void *pointer)
FORWARD(cudaGraphInstantiate, cuGraphInstantiateWithFlags(out, graph, flags), cudaGraphExec_t *out,
        cudaGraph_t graph, unsigned long long flags)
FORWARD(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags(out, graph, flags),
        cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long flags)
FORWARD_STREAM(cudaGraphUpload, cuGraphUpload(executable, stream), cudaGraphExec_t executable,
               cudaStream_t stream)
FORWARD_STREAM(cudaGraphLaunch, cuGraphLaunch(executable, stream), cudaGraphExec_t executable,
               cudaStream_t stream)
FORWARD(cudaGraphExecDestroy, cuGraphExecDestroy(executable), cudaGraphExec_t executable)
FORWARD(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim(device), int device)
FORWARD(cudaDeviceGetGraphMemAttribute,
        cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value), int device,
        enum cudaGraphMemAttributeType attribute, void *value)
