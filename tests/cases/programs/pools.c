/* Stream-ordered pools, graph allocations and captures, straight on the driver. */
#include "api.h"
#include "ptx.h"

#include <pthread.h>
#include <stdlib.h>

static CUmemoryPool default_pool(void)
{
    CUmemoryPool pool;
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    return pool;
}

static CUstream new_stream(void)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static CUmemoryPool new_pool(void)
{
    CUmemoryPool pool;
    CUmemPoolProps where = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    MUST(cuMemPoolCreate(&pool, &where));
    return pool;
}

CASE(pinned_chunks)
{
    enum {
        PAIRS = 500
    };
    CUdeviceptr small, large[PAIRS];
    BEGIN();
    CUmemoryPool own_pool = cmt_case_mended() ? new_pool() : NULL;
    for (int i = 0; i < PAIRS; i++) {
        if (own_pool) {
            MUST(cuMemAllocFromPoolAsync(&small, 384 * KIB, own_pool, NULL));
        } else {
            MUST(cuMemAllocAsync(&small, 384 * KIB, NULL)); /* site: survivors */
        }
        MUST(cuMemAllocAsync(&large[i], 8 * MIB, NULL));
    }
    for (int i = 0; i < PAIRS; i++) {
        MUST(cuMemFreeAsync(large[i], NULL));
    }
    MUST(cuStreamSynchronize(NULL));
    MUST(cuMemPoolTrimTo(default_pool(), 0));
    cmt_case_read("end");
}

CASE(hoarding_pool)
{
    CUdeviceptr pointer;
    cuuint64_t threshold = UINT64_MAX;
    BEGIN();
    MUST(cuMemPoolSetAttribute(default_pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    MUST(cuMemAllocAsync(&pointer, GIB, NULL)); /* site: hoarded */
    MUST(cuMemFreeAsync(pointer, NULL));
    MUST(cuStreamSynchronize(NULL));
    if (cmt_case_mended()) {
        MUST(cuMemPoolTrimTo(default_pool(), 0));
    }
    cmt_case_read("end");
}

CASE(releasing_pool)
{
    CUdeviceptr pointer;
    BEGIN();
    MUST(cuMemAllocAsync(&pointer, 40 * MIB, NULL));
    cmt_case_read("allocated");
    MUST(cuMemFreeAsync(pointer, NULL));
    cmt_case_read("freed");
    MUST(cuStreamSynchronize(NULL));
    cmt_case_read("end");
}

/* Each buffer is a chunk. At the pool's end one is idle and two are live. */
CASE(destroyed_pool)
{
    CUdeviceptr buffers[3];
    BEGIN();
    CUmemoryPool pool = new_pool();
    for (int i = 0; i < 3; i++) {
        MUST(cuMemAllocFromPoolAsync(&buffers[i], 32 * MIB, pool, NULL));
    }
    MUST(cuMemFreeAsync(buffers[0], NULL));
    MUST(cuMemPoolDestroy(pool));
    cmt_case_read("destroyed");
    MUST(cuMemFreeAsync(buffers[1], NULL));
    cmt_case_read("one_left");
    MUST(cuMemFreeAsync(buffers[2], NULL));
    cmt_case_read("none_left");
    MUST(cuStreamSynchronize(NULL));
    cmt_case_read("end");
}

CASE(graph_allocation)
{
    CUdeviceptr pointer;
    CUgraph graph;
    CUgraphExec executable;
    BEGIN();
    CUstream stream = new_stream();
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuMemAllocAsync(&pointer, 300 * MIB, stream)); /* site: captured */
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiate(&executable, graph, 0));
    cmt_case_read("captured");
    MUST(cuGraphLaunch(executable, stream));
    MUST(cuStreamSynchronize(stream));
    cmt_case_read("launched");
    MUST(cuGraphExecDestroy(executable));
    MUST(cuGraphDestroy(graph));
    cmt_case_read("destroyed");
    MUST(cuMemFree(pointer));
    cmt_case_read("freed");
    MUST(cuDeviceGraphMemTrim(0));
    cmt_case_read("end");
}

/* Unless its thread is relaxed, a pool allocation itself ruins a global capture. The thread is
 * strict again for the calls at which the profiler asks the pools of its own accord. */
static void *grow_pool(void *stream)
{
    CUdeviceptr kept, passing;
    cmt_case_select(0);
    for (int i = 0; i < 4; i++) {
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        MUST(cuThreadExchangeStreamCaptureMode(&mode));
        cmt_case_fact("kept", cuMemAllocAsync(&kept, 40 * MIB, stream));
        CUresult result = cuMemAllocAsync(&passing, 4 * KIB, stream);
        cmt_case_fact("passing", result ? result : cuMemFreeAsync(passing, stream));
        MUST(cuThreadExchangeStreamCaptureMode(&mode));
        MUST(cuStreamDestroy(new_stream()));
    }
    return NULL;
}

/* ARGUMENT is a CUstreamCaptureMode. */
CASE(capture_beside_pool)
{
    BEGIN();
    CUkernel bystander = cmt_case_kernel(cmt_case_module("plain"), "bystander");
    CUstream captured = new_stream(), other = new_stream();
    MUST(LAUNCH(bystander, NULL));

    pthread_t thread;
    MUST(cuStreamBeginCapture(captured, strtoul(cmt_case_argument(), NULL, 10)));
    MUST(LAUNCH_GRID(bystander, 1, 1, captured, NULL));
    MUST(pthread_create(&thread, NULL, grow_pool, other));
    MUST(pthread_join(thread, NULL));
    cmt_case_fact("launch", LAUNCH_GRID(bystander, 1, 1, captured, NULL));
    CUgraph graph;
    cmt_case_fact("capture", cuStreamEndCapture(captured, &graph));

    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    cmt_case_fact("thread_mode", mode);
    MUST(cuCtxSynchronize());
    cmt_case_read("end");
}
