#include "meter/pools.h"

#include "base/arena.h"
#include "base/hot.h"
#include "meter/allocators.h"

#include <pthread.h>

_Atomic uint64_t cmt_pools_epoch;

/* Keeps a pool from being destroyed while another thread asks for its size. That question never
 * waits for the GPU, and the recorder's lock is never held with this one. */
static pthread_rwlock_t pools_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static KnownPool *find(Device *device, CUmemoryPool handle)
{
    for (size_t i = 0, count = device->pool_count; i < count; i++) {
        if (device->pools[i].handle == handle) {
            return &device->pools[i];
        }
    }
    return NULL;
}

void cmt_pools_watch(Device *device, CUmemoryPool handle, bool is_pytorchs)
{
    KnownPool *pool = find(device, handle);
    if (!pool) {
        pthread_rwlock_wrlock(&pools_lock);
        pool = find(device, handle);
        if (!pool && !(pool = find(device, NULL)) && device->pool_count < MOST_POOLS) {
            pool = &device->pools[device->pool_count++];
        }
        if (pool && !pool->handle) {
            pool->reserved = 0;
            pool->is_pytorchs = false;
            pool->handle = handle;
        }
        pthread_rwlock_unlock(&pools_lock);
    }
    if (pool && is_pytorchs) {
        pool->is_pytorchs = true;
    }
}

static bool read_pool(PoolReading *reading, const Device *device)
{
    if (reading->handle == GRAPH_POOL) {
        return CMT_ASK(cuDeviceGetGraphMemAttribute, device->ordinal,
                       CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reading->reserved);
    }
    return reading->handle &&
           CMT_ASK(cuMemPoolGetAttribute, reading->handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                   &reading->reserved) &&
           (!reading->pool->is_pytorchs ||
            CMT_ASK(cuMemPoolGetAttribute, reading->handle, CU_MEMPOOL_ATTR_USED_MEM_CURRENT,
                    &reading->in_use));
}

CMT_APART void cmt_pools_read(PoolReadings *readings, Device *device)
{
    readings->count = 0;
    /* Unless this thread is relaxed, asking a pool ruins any thread's global-mode capture. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (device->pool_count == 0 || !CMT_ASK(cuThreadExchangeStreamCaptureMode, &mode)) {
        return;
    }
    pthread_rwlock_rdlock(&pools_lock);
    for (size_t i = 0; i < device->pool_count && readings->count < CMT_COUNT(readings->each); i++) {
        KnownPool *pool = &device->pools[i];
        PoolReading *reading = &readings->each[readings->count];
        *reading = (PoolReading){.pool = pool, .handle = pool->handle};
        readings->count += read_pool(reading, device) &&
                           (reading->reserved != pool->reserved || pool->is_pytorchs);
    }
    pthread_rwlock_unlock(&pools_lock);
    (void)CMT_ASK(cuThreadExchangeStreamCaptureMode, &mode);
}

Device *cmt_pools_forget(CUmemoryPool handle)
{
    for (int ordinal = 0; handle && ordinal < MOST_DEVICES; ordinal++) {
        Device *device = cmt_device(ordinal);
        KnownPool *pool = device ? find(device, handle) : NULL;
        if (pool) {
            pthread_rwlock_wrlock(&pools_lock);
            pool->handle = NULL;
            pthread_rwlock_unlock(&pools_lock);
            cmt_pools_epoch++;
            return device;
        }
    }
    return NULL;
}

CMT_APART void cmt_pools_record(Batch *batch, const PoolReadings *readings, uint32_t site)
{
    for (const PoolReading *reading = readings->each; reading < readings->each + readings->count;
         reading++) {
        KnownPool *pool = reading->pool;
        if (pool->handle != reading->handle) {
            continue;
        }
        if (reading->reserved != pool->reserved) {
            cmt_record(CMT_EVENT(PoolEvent, EVENT_POOL, batch->device->ordinal,
                                 (uintptr_t)reading->handle, reading->reserved,
                                 reading->reserved > pool->reserved ? site : 0));
            pool->reserved = reading->reserved;
            cmt_pools_epoch++;
        }
        if (pool->is_pytorchs) {
            cmt_allocators_record(batch->device, CMT_PYTORCH, reading->in_use, reading->reserved,
                                  true);
        }
    }
}

int64_t cmt_pools_shrink_destroyed(Batch *batch, int64_t bytes)
{
    Device *device = batch->device;
    int64_t left = bytes;
    bool lingers = false;
    for (const Pool *pool = batch->ledger->devices[device->ordinal]->pools; pool;
         pool = pool->next) {
        if (pool->state.reserved > 0 && !find(device, (CUmemoryPool)pool->state.pool)) {
            int64_t taken = pool->cache < left ? pool->cache : left;
            left -= taken;
            cmt_record(CMT_EVENT(PoolEvent, EVENT_POOL, device->ordinal, .pool = pool->state.pool,
                                 .reserved = pool->state.reserved - taken));
            lingers |= pool->state.reserved > 0;
        }
    }
    device->has_destroyed_pool = lingers;
    return bytes - left;
}
