/* What a device's stream-ordered pools, and the pool behind its graphs, hold. */
#ifndef CMT_METER_POOLS_H
#define CMT_METER_POOLS_H

#include "meter/call.h"

/* The graphs' pool has no handle; the ledger knows it by this. */
#define GRAPH_POOL ((CUmemoryPool)1)

typedef struct {
    KnownPool *pool;
    CUmemoryPool handle;
    int64_t reserved, in_use;
} PoolReading;

/* Only of the pools that changed, and of PyTorch's. */
typedef struct {
    size_t count;
    PoolReading each[16];
} PoolReadings;

/* Changes whenever a pool may have given a chunk back. */
extern _Atomic uint64_t cmt_pools_epoch;

/* Hold no lock for these. */
void cmt_pools_watch(Device *device, CUmemoryPool handle, bool is_pytorchs);
void cmt_pools_read(PoolReadings *readings, Device *device);
/* Before the pool is destroyed: it is never asked again. Returns its device, or NULL. */
Device *cmt_pools_forget(CUmemoryPool handle);

/* A pool that grew has its cache charged to `site`, unless that is 0. */
void cmt_pools_record(Batch *batch, const PoolReadings *readings, uint32_t site);

/* A pool that is destroyed with live allocations lingers, and cannot be asked its size: only
 * readings show it shrink. Takes up to `bytes` from such pools' caches, and returns how many. */
int64_t cmt_pools_shrink_destroyed(Batch *batch, int64_t bytes);

#endif
