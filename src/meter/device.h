/* The meter's view of the process's devices and contexts. Neither kind of struct is ever freed. */
#ifndef CMT_METER_DEVICE_H
#define CMT_METER_DEVICE_H

#include "meter/driver.h"
#include "meter/nvml.h"
#include "session/recorder.h"

enum {
    MOST_POOLS = 256
};

typedef struct Context {
    _Atomic(CUcontext) handle; /* NULL in a free slot */
    struct Device *device;
    /* Not itself, for a green context, whose memory is its primary context's. */
    struct Context *owner;
    bool is_primary;
    _Atomic size_t stack_limit;
    int64_t unlisted; /* its part of Device.unlisted */
} Context;

/* Whose the next measured change is. */
typedef struct {
    uint32_t site; /* 0 for nobody's */
    uint32_t account;
    Context *context; /* NULL for what outlasts them all */
    /* How much it may cost beyond NVML's figure for the process, which leaves page tables out. */
    int64_t most_unlisted;
    bool is_disputed; /* by overlapping calls of different accounts */
} Claim;

enum {
    ACCOUNT_MANAGED = 64 /* only in a Claim */
};

typedef enum {
    BLOCK_QUERY_UNTRIED,
    BLOCK_QUERY_WORKS,
    BLOCK_QUERY_MISSING,
} BlockQuery;

typedef struct {
    _Atomic(CUmemoryPool) handle;
    _Atomic int64_t reserved; /* as last recorded */
    atomic_bool is_pytorchs;
} KnownPool;

typedef struct Device {
    /* Fixed once it is open. */
    uint16_t ordinal;
    NvmlCard *card;
    int64_t total; /* as CUDA counts it */
    uint64_t alignment;
    int64_t resident_threads;
    int64_t page_size;

    _Atomic BlockQuery block_query;
    atomic_bool has_busy_neighbour, has_managed, has_graph_memory;
    atomic_bool has_destroyed_pool; /* that still holds memory */
    _Atomic uint32_t nvml_pid;      /* how NVML lists this process; 0 if it does not */
    _Atomic size_t context_count, pool_count;
    KnownPool pools[MOST_POOLS];

    /* Every call writes these, so they have a cache line of their own. */
    _Alignas(
        64) _Atomic uint64_t activity; /* calls begun in the high half, in progress in the low */
    _Atomic int64_t in_use;            /* by every process, if nothing has moved unseen */

    /* Under the recorder's lock. */
    Claim claim;
    int64_t unlisted; /* explained bytes of ours that NVML's figure for us leaves out */
    int64_t doubtful; /* part of `unattributed`: listed for no process, on a card with no other */
    int64_t neighbours_hold; /* by NVML's list */
    size_t neighbour_count;
    size_t still_lists;   /* in a row, in which the neighbours had not moved */
    int64_t context_cost; /* of the first: the yardstick for what is too small to be a process */
    int64_t init_cost;    /* what cuInit took, which outlasts the contexts */
} Device;

/* NULL for an ordinal that the driver does not know, or when not recording. Hold no lock. */
Device *cmt_device_open(int ordinal);
/* NULL unless it is open. */
Device *cmt_device(int ordinal);

/* These need no lock. */
size_t cmt_context_total(void);
Context *cmt_context_find(CUcontext handle);
Context *cmt_context_on(const Device *device, bool primary_only);
/* These two need it. */
Context *cmt_context_add(CUcontext handle, Device *device, Context *owner, bool is_primary);
void cmt_context_remove(Context *context);

static inline uint64_t cmt_context_id(const Context *context)
{
    return context ? (uintptr_t)context->handle : 0;
}

static inline Account *cmt_account(const Ledger *ledger, const Device *device)
{
    return &ledger->devices[device->ordinal]->now;
}

#endif
