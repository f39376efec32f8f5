/* Each kind of thing that `random_calls` makes and drops. */
#include "random/world.h"

static CUmemoryPool own_pools[MOST_DEVICES];

static bool toss(void)
{
    return cmt_random_below(2);
}

/* From one byte to 64 MiB, with every magnitude and the sizes around a block. */
static size_t any_size(void)
{
    if (cmt_random_below(8) == 0) {
        return (1 + cmt_random_below(4)) * MIB + cmt_random_below(3) - 1;
    }
    return 1 + cmt_random_below((size_t)1 << (8 + cmt_random_below(19)));
}

static CUresult make_plain(Thing *thing)
{
    thing->device_bytes = any_size();
    return cuMemAlloc(&thing->address, thing->device_bytes);
}

static CUresult make_pitched(Thing *thing)
{
    size_t pitch, width = 1 + cmt_random_below(3000), height = 1 + cmt_random_below(2000);
    thing->device_bytes = width * height;
    return cuMemAllocPitch(&thing->address, &pitch, width, height, 4);
}

static CUresult make_managed(Thing *thing)
{
    thing->managed_bytes = 1 + any_size() / 4;
    return cuMemAllocManaged(&thing->address, thing->managed_bytes, CU_MEM_ATTACH_GLOBAL);
}

static bool drop_pointer(Thing *thing)
{
    MUST(cuMemFree(thing->address));
    return true;
}

static CUresult make_array(Thing *thing)
{
    CUDA_ARRAY_DESCRIPTOR shape = {.Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    shape.Width = 1 + cmt_random_below(1200);
    shape.Height = 1 + cmt_random_below(1200);
    thing->device_bytes = shape.Width * shape.Height * sizeof(float);
    return cuArrayCreate((CUarray *)&thing->object, &shape);
}

static bool drop_array(Thing *thing)
{
    MUST(cuArrayDestroy(thing->object));
    return true;
}

static CUresult find_pool(CUmemoryPool *pool, int device)
{
    if (toss()) {
        return cuDeviceGetDefaultMemPool(pool, device);
    }
    CUmemPoolProps where = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
    CUresult result = CUDA_SUCCESS;
    if (!own_pools[device]) {
        result = cuMemPoolCreate(&own_pools[device], &where);
    }
    *pool = own_pools[device];
    return result;
}

static CUresult make_pooled(Thing *thing)
{
    thing->device_bytes = any_size();
    if (toss()) {
        return cuMemAllocAsync(&thing->address, thing->device_bytes, NULL);
    }
    CUmemoryPool pool;
    CUresult result = find_pool(&pool, thing->home->device);
    return result ? result
                  : cuMemAllocFromPoolAsync(&thing->address, thing->device_bytes, pool, NULL);
}

static bool drop_stream_ordered(Thing *thing)
{
    MUST(cmt_random_below(4) ? cuMemFreeAsync(thing->address, NULL) : cuMemFree(thing->address));
    return true;
}

void cmt_random_pool_call(int device)
{
    CUmemoryPool pool;
    if (!cmt_random_allowed(find_pool(&pool, device))) {
        return;
    }
    cuuint64_t kept = cmt_random_below(3) * 48 * MIB;
    if (toss()) {
        MUST(cuMemPoolTrimTo(pool, kept));
    } else if (pool != own_pools[device] || toss()) {
        MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept));
    } else {
        MUST(cuMemPoolDestroy(pool));
        own_pools[device] = NULL;
    }
}

/* The graph leaves one allocation behind, and may make and free another on the way. */
static CUresult capture_allocations(Thing *thing, CUstream stream, CUgraph *graph)
{
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUresult result = cuMemAllocAsync(&thing->address, thing->device_bytes, stream);
    if (result == CUDA_SUCCESS && toss()) {
        CUdeviceptr scratch;
        MUST(cuMemAllocAsync(&scratch, any_size(), stream));
        MUST(cuMemFreeAsync(scratch, stream));
    }
    MUST(cuStreamEndCapture(stream, graph));
    return result;
}

static CUresult make_by_graph(Thing *thing)
{
    CUstream stream;
    CUresult result = cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result != CUDA_SUCCESS) {
        return result;
    }
    CUgraph graph;
    thing->device_bytes = any_size();
    result = capture_allocations(thing, stream, &graph);
    if (result == CUDA_SUCCESS) {
        CUgraphExec executable;
        MUST(cuGraphInstantiate(&executable, graph, 0));
        MUST(cuGraphLaunch(executable, stream));
        MUST(cuStreamSynchronize(stream));
        MUST(cuGraphExecDestroy(executable));
    }
    MUST(cuGraphDestroy(graph));
    MUST(cuStreamDestroy(stream));
    return result;
}

static CUresult make_virtual(Thing *thing)
{
    size_t bytes = thing->device_bytes = (1 + cmt_random_below(8)) * 2 * MIB;
    CUmemAllocationProp where = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = thing->home->device}};
    CUmemAccessDesc access = {where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUresult result = cuMemCreate(&thing->handle, bytes, &where, 0);
    thing->references = 1;
    if (result != CUDA_SUCCESS || cmt_random_below(4) == 0) {
        return result;
    }
    MUST(cuMemAddressReserve(&thing->address, bytes, 0, 0, 0));
    MUST(cuMemMap(thing->address, bytes, 0, thing->handle, 0));
    MUST(cuMemSetAccess(thing->address, bytes, &access, 1));
    for (; cmt_random_below(3) == 0; thing->references++) {
        MUST(cuMemRetainAllocationHandle(&thing->handle, (void *)thing->address));
    }
    return CUDA_SUCCESS;
}

/* The mapping and the references go in any order. */
static bool drop_virtual(Thing *thing)
{
    if (thing->address && (thing->references == 0 || toss())) {
        MUST(cuMemUnmap(thing->address, thing->device_bytes));
        MUST(cuMemAddressFree(thing->address, thing->device_bytes));
        thing->address = 0;
    } else {
        MUST(cuMemRelease(thing->handle));
        thing->references--;
    }
    return !thing->address && thing->references == 0;
}

static CUresult make_pinned(Thing *thing)
{
    return cuMemHostAlloc(&thing->object, any_size(), 0);
}

static bool drop_pinned(Thing *thing)
{
    MUST(cuMemFreeHost(thing->object));
    return true;
}

static CUresult make_stream(Thing *thing)
{
    return cuStreamCreate((CUstream *)&thing->object, CU_STREAM_DEFAULT);
}

static bool drop_stream(Thing *thing)
{
    MUST(cuStreamDestroy(thing->object));
    return true;
}

const Kind *cmt_random_kind(void)
{
    static const Kind kinds[] = {
        {35, make_plain, drop_pointer, ENDS_WITH_CONTEXT},
        {6, make_pitched, drop_pointer, ENDS_WITH_CONTEXT},
        {8, make_managed, drop_pointer, ENDS_WITH_CONTEXT},
        {6, make_array, drop_array, ENDS_WITH_CONTEXT},
        {20, make_pooled, drop_stream_ordered, OUTLIVES_CONTEXT},
        {4, make_by_graph, drop_stream_ordered, DROPPED_BEFORE_CONTEXT},
        {7, make_virtual, drop_virtual, OUTLIVES_CONTEXT},
        {4, make_pinned, drop_pinned, ENDS_WITH_CONTEXT},
        {10, make_stream, drop_stream, ENDS_WITH_CONTEXT},
    };
    const Kind *kind = kinds;
    for (int percent = (int)cmt_random_below(100); percent >= kind->weight; kind++) {
        percent -= kind->weight;
    }
    return kind;
}
