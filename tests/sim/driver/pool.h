/* Pools, for stream-ordered and graph allocations: these are packed in a range of addresses, and
 * memory is put behind it a chunk at a time. A pool belongs to a device and outlives contexts. */
#ifndef CMT_SIM_POOL_H
#define CMT_SIM_POOL_H

#include "driver/memory.h"

#define CHUNK (32 * MIB)

typedef struct Chunk {
    uint64_t id; /* 0 with no memory behind it. */
    uint64_t users;
    struct Chunk *prev, *next; /* Among the idle ones. */
} Chunk;

struct Pool {
    Object object;
    Device *device;
    Span *addresses;
    Space space;
    Chunk *chunks, *idle;
    uint64_t idle_count;
    uint64_t reserved, reserved_high, used, used_high, threshold;
    bool has_unsynchronised_free, is_destroyed;
    Pool *prev, *next;
};

/* NULL if the card has no pools, or no addresses are left. */
Pool *cmt_pool_new(Device *device);
/* The pool goes with its last allocation. */
void cmt_pool_destroy(Pool *pool);
CUresult cmt_pool_allocate(Pool *pool, uint64_t size, CUdeviceptr *address);
/* Returns idle chunks, as long as `keep` bytes stay reserved. */
void cmt_pool_trim(Pool *pool, uint64_t keep);
/* Returns idle chunks above each pool's release threshold, as a synchronisation does. */
void cmt_pools_settle(const Device *device);
Extent cmt_pool_chunk_at(const Pool *pool, uint64_t address);

/* An address for a graph's allocation node, with no memory behind it yet. */
CUresult cmt_pool_graph_address(Device *device, uint64_t size, CUdeviceptr *address);
/* Makes the allocation at such an address. */
CUresult cmt_pool_graph_allocate(Device *device, uint64_t address, uint64_t size);

#endif
