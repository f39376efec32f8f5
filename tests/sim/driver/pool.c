#include "driver/pool.h"

#define POOL_ADDRESSES (256 * GIB)

static Pool *pools;

static void return_idle_chunk(Pool *pool)
{
    Chunk *chunk = pool->idle;
    DL_DELETE(pool->idle, chunk);
    chunk->id = 0;
    pool->idle_count--;
    pool->reserved -= CHUNK;
}

static void shrink(Pool *pool, uint64_t keep, uint64_t idle_to_keep)
{
    uint64_t before = pool->reserved;
    while (pool->idle_count > idle_to_keep && pool->reserved - CHUNK >= keep) {
        return_idle_chunk(pool);
    }
    cmt_device_pay(pool->device, -(int64_t)(before - pool->reserved));
}

void cmt_pool_trim(Pool *pool, uint64_t keep)
{
    shrink(pool, keep, pool->has_unsynchronised_free);
}

void cmt_pools_settle(const Device *device)
{
    Pool *pool;
    DL_FOREACH (pools, pool) {
        if (pool->device == device) {
            pool->has_unsynchronised_free = false;
            shrink(pool, pool->threshold / CHUNK * CHUNK, 0);
        }
    }
}

static void finish_pool(void *object)
{
    Pool *pool = object;
    shrink(pool, 0, 0);
    DL_DELETE(pools, pool);
    cmt_space_drop(&pool->space, (Span *)pool->space.holes);
    cmt_addresses_give(pool->addresses);
    free(pool->chunks);
}

Pool *cmt_pool_new(Device *device)
{
    Span *addresses = cmt_card()->modern ? cmt_addresses_take(POOL_ADDRESSES) : NULL;
    if (!addresses) {
        return NULL;
    }
    Pool *pool = cmt_object_new(sizeof *pool, KIND_POOL, NULL, finish_pool);
    pool->device = device;
    pool->addresses = addresses;
    pool->chunks = cmt_zeroed(POOL_ADDRESSES / CHUNK, sizeof(Chunk));
    cmt_space_add(&pool->space, addresses->start, POOL_ADDRESSES, NULL);
    DL_APPEND(pools, pool);
    return pool;
}

void cmt_pool_destroy(Pool *pool)
{
    pool->is_destroyed = true;
    if (!pool->used) {
        cmt_object_delete(pool);
    }
}

static Chunk *chunk_at(const Pool *pool, uint64_t address)
{
    return &pool->chunks[(address - pool->addresses->start) / CHUNK];
}

Extent cmt_pool_chunk_at(const Pool *pool, uint64_t address)
{
    const Chunk *chunk = chunk_at(pool, address);
    return (Extent){chunk->id, pool->addresses->start + (chunk - pool->chunks) * CHUNK, CHUNK};
}

/* Idle chunks elsewhere in the pool are moved here before the device is asked for more. */
static CUresult occupy(Pool *pool, uint64_t address, uint64_t size)
{
    Chunk *first = chunk_at(pool, address), *last = chunk_at(pool, address + size - 1);
    uint64_t needed = 0;
    for (const Chunk *chunk = first; chunk <= last; chunk++) {
        needed += !chunk->users;
    }
    uint64_t growth = needed > pool->idle_count ? (needed - pool->idle_count) * CHUNK : 0;
    if (growth) {
        TRY(cmt_device_pay(pool->device, (int64_t)growth));
    }
    uint64_t reserved = pool->reserved + growth;
    for (Chunk *chunk = first; chunk <= last; chunk++) {
        if (!chunk->users++ && chunk->id) {
            DL_DELETE(pool->idle, chunk);
            pool->idle_count--;
        }
    }
    for (Chunk *chunk = first; chunk <= last; chunk++) {
        if (!chunk->id && pool->idle) {
            return_idle_chunk(pool);
        }
        chunk->id = chunk->id ? chunk->id : cmt_block_next_id();
    }
    pool->reserved = reserved;
    pool->used += size;
    pool->reserved_high = reserved > pool->reserved_high ? reserved : pool->reserved_high;
    pool->used_high = pool->used > pool->used_high ? pool->used : pool->used_high;
    return CUDA_SUCCESS;
}

static void vacate(Range *range)
{
    Pool *pool = range->pool;
    const Chunk *last = chunk_at(pool, range->address + range->size - 1);
    for (Chunk *chunk = chunk_at(pool, range->address); chunk <= last; chunk++) {
        if (!--chunk->users) {
            DL_PREPEND(pool->idle, chunk);
            pool->idle_count++;
        }
    }
    pool->used -= range->size;
    if (range->span) {
        cmt_space_give(&pool->space, range->span);
    }
    if (pool->is_destroyed) {
        cmt_pool_destroy(pool);
    }
}

static Span *take_addresses(Pool *pool, uint64_t size)
{
    return size <= POOL_ADDRESSES ? cmt_space_take(&pool->space, round_up(size, ALIGNMENT)) : NULL;
}

CUresult cmt_pool_allocate(Pool *pool, uint64_t size, CUdeviceptr *address)
{
    Span *span = take_addresses(pool, size);
    NEED(span, OUT_OF_MEMORY);
    if (occupy(pool, span->start, size) != CUDA_SUCCESS) {
        cmt_space_give(&pool->space, span);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    Range *range = cmt_range_new(RANGE_POOL, span->start, size, pool->device, NULL, vacate);
    range->pool = pool;
    range->span = span;
    *address = span->start;
    return CUDA_SUCCESS;
}

CUresult cmt_pool_graph_address(Device *device, uint64_t size, CUdeviceptr *address)
{
    if (!device->graph_pool) {
        device->graph_pool = cmt_pool_new(device);
        NEED(device->graph_pool, NOT_SUPPORTED);
        device->graph_pool->threshold = UINT64_MAX;
    }
    const Span *span = take_addresses(device->graph_pool, size);
    NEED(span, OUT_OF_MEMORY);
    *address = span->start;
    return CUDA_SUCCESS;
}

CUresult cmt_pool_graph_allocate(Device *device, uint64_t address, uint64_t size)
{
    TRY(occupy(device->graph_pool, address, size));
    cmt_range_new(RANGE_GRAPH, address, size, device, NULL, vacate)->pool = device->graph_pool;
    return CUDA_SUCCESS;
}
