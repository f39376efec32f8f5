/* The calls of the stream-ordered allocator. */
#include "driver/graph.h"
#include "driver/pool.h"
#include "driver/stream.h"

#define ENTER_POOL(pool, handle)                                                                   \
    ENTER();                                                                                       \
    Pool *pool = find_pool(handle);                                                                \
    NEED(pool, INVALID_VALUE)

static Pool *find_pool(CUmemoryPool handle)
{
    Pool *pool = cmt_object_find(handle, KIND_POOL);
    return pool && !pool->is_destroyed ? pool : NULL;
}

static Pool *default_pool(Device *device)
{
    if (!device->default_pool) {
        device->default_pool = cmt_pool_new(device);
    }
    return device->default_pool;
}

static Pool *current_pool(Device *device)
{
    return device->current_pool ? device->current_pool : default_pool(device);
}

static CUresult give_pool(CUmemoryPool *out, Pool *pool)
{
    NEED(out, INVALID_VALUE);
    NEED(pool, NOT_SUPPORTED);
    *out = (CUmemoryPool)pool;
    return CUDA_SUCCESS;
}

API(cuDeviceGetDefaultMemPool, 11020, CUmemoryPool *out, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    return give_pool(out, default_pool(device));
}

API(cuDeviceGetMemPool, 11020, CUmemoryPool *out, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    return give_pool(out, current_pool(device));
}

API(cuDeviceSetMemPool, 11020, CUdevice ordinal, CUmemoryPool handle)
{
    ENTER_POOL(pool, handle);
    NEED(pool->device->ordinal == ordinal, INVALID_VALUE);
    pool->device->current_pool = pool;
    return CUDA_SUCCESS;
}

API(cuMemPoolCreate, 11020, CUmemoryPool *out, const CUmemPoolProps *properties)
{
    NEED(out && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED,
         INVALID_VALUE);
    NEED(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE, NOT_SUPPORTED);
    ENTER_DEVICE(device, properties->location.id);
    return give_pool(out, cmt_pool_new(device));
}

API(cuMemPoolDestroy, 11020, CUmemoryPool handle)
{
    ENTER_POOL(pool, handle);
    NEED(pool != pool->device->default_pool, INVALID_VALUE);
    if (pool == pool->device->current_pool) {
        pool->device->current_pool = NULL;
    }
    cmt_pool_destroy(pool);
    return CUDA_SUCCESS;
}

API(cuMemPoolTrimTo, 11020, CUmemoryPool handle, size_t keep)
{
    ENTER_POOL(pool, handle);
    cmt_pool_trim(pool, keep);
    return CUDA_SUCCESS;
}

/* NULL for the attributes that are switches. */
static uint64_t *counter_of(Pool *pool, CUmemPool_attribute attribute)
{
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return &pool->threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return &pool->reserved;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return &pool->reserved_high;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return &pool->used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return &pool->used_high;
    default:
        return NULL;
    }
}

API(cuMemPoolGetAttribute, 11020, CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER_POOL(pool, handle);
    NEED(value, INVALID_VALUE);
    TRY(cmt_capture_forbid());
    const uint64_t *counter = counter_of(pool, attribute);
    if (counter) {
        *(uint64_t *)value = *counter;
    } else {
        *(int *)value = 1;
    }
    return CUDA_SUCCESS;
}

API(cuMemPoolSetAttribute, 11020, CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER_POOL(pool, handle);
    uint64_t *counter = counter_of(pool, attribute);
    NEED(value && counter != &pool->reserved && counter != &pool->used, INVALID_VALUE);
    if (counter) {
        *counter = *(const uint64_t *)value;
    }
    return CUDA_SUCCESS;
}

static CUresult allocate(const Queue *queue, Pool *pool, CUdeviceptr *address, size_t size)
{
    NEED(address, INVALID_VALUE);
    NEED(pool, NOT_SUPPORTED);
    if (!size) {
        *address = 0;
        return CUDA_SUCCESS;
    }
    if (queue->capture) {
        return cmt_graph_add_allocation(queue->capture, pool->device, size, address, NULL);
    }
    TRY(cmt_capture_forbid());
    return cmt_pool_allocate(pool, size, address);
}

STREAM_API(cuMemAllocAsync, 11020, (address, size, stream), CUdeviceptr *address, size_t size,
           CUstream stream)
{
    ENTER_STREAM(queue, stream);
    return allocate(&queue, current_pool(queue.context->device), address, size);
}

STREAM_API(cuMemAllocFromPoolAsync, 11020, (address, size, handle, stream), CUdeviceptr *address,
           size_t size, CUmemoryPool handle, CUstream stream)
{
    ENTER_STREAM(queue, stream);
    Pool *pool = find_pool(handle);
    NEED(pool, INVALID_VALUE);
    return allocate(&queue, pool, address, size);
}

STREAM_API(cuMemFreeAsync, 11020, (address, stream), CUdeviceptr address, CUstream stream)
{
    ENTER_STREAM(queue, stream);
    if (!address) {
        return CUDA_SUCCESS;
    }
    if (queue.capture) {
        return cmt_graph_add_free(queue.capture, address, NULL);
    }
    Range *range = cmt_range_at(address);
    NEED(range && range->type <= RANGE_GRAPH && range->type != RANGE_MANAGED, INVALID_VALUE);
    if (range->type == RANGE_POOL) {
        range->pool->has_unsynchronised_free = true;
    }
    cmt_object_delete(range);
    return CUDA_SUCCESS;
}
