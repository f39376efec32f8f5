/* The accounts as docs/accounts.md defines them, worked out from nothing each time. It knows whole
 * allocations and the blocks that they overlap, and shares no code with the ledger. */
#ifndef CMT_TESTS_MODEL_H
#define CMT_TESTS_MODEL_H

#include "base/buckets.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    DEVICES = 2,
    SITES = 7, /* on each device */
    CONTEXTS = 2,
    POOLS = 2,
    CHUNKS = 4, /* in each pool, side by side; the plain blocks come first */
    PLAIN_BLOCKS = 5,
    BLOCKS = PLAIN_BLOCKS + POOLS * CHUNKS,
    BLOCK_SIZE = 8192,
    ALIGNMENT = 512,
    ALLOCATIONS = 48,
    THINGS = 12,
    CHARGES = SITES * (CONTEXTS + 1) * (ITEM_COUNT + 2),
    /* A charge's account, beside the context's items. */
    ARRAY_PADDING = ITEM_COUNT,
    ARRAY_HOLES,
};

typedef struct {
    uint64_t id; /* 0 while it is closed */
    int64_t mark;
    int context;
} ModelBlock;

/* `start` counts from the device's first block. */
typedef struct {
    int64_t start, requested, padded; /* padded is 0 in a free slot */
    uint64_t born;
    int site;
} ModelAllocation;

typedef enum {
    NO_THING,
    MANAGED,
    IMPORTED,
    ARRAY,
    PHYSICAL,
    STREAM,
    THING_KINDS
} ThingKind;

typedef struct {
    ThingKind kind;
    int site, context;
    int references, mappings;
    int64_t bytes;
    uint64_t born;
} ModelThing;

typedef struct {
    int site, context, account;
    int64_t bytes;
} ModelCharge;

typedef struct {
    ModelBlock blocks[BLOCKS];
    ModelAllocation allocations[ALLOCATIONS];
    struct {
        int64_t reserved;
        int owner; /* -1 for none */
    } pools[POOLS];
    ModelThing things[THINGS];
    ModelCharge charges[CHARGES]; /* oldest first */
    int charge_count;
    bool has_context[CONTEXTS + 1];
    int64_t unattributed, managed, other_processes;
} ModelDevice;

typedef struct {
    int64_t used, bytes[BUCKET_COUNT];
    int64_t live_count, managed_requested, imported;
} Figures;

/* The managed and unattributed buckets are no site's. */
typedef struct {
    Figures whole, sites[SITES];
    int64_t context[ITEM_COUNT];
    int64_t other_processes;
} Accounts;

static inline int64_t overlap(int64_t start, int64_t size, int block)
{
    int64_t base = (int64_t)block * BLOCK_SIZE;
    int64_t from = start > base ? start : base;
    int64_t to = start + size < base + BLOCK_SIZE ? start + size : base + BLOCK_SIZE;
    return to > from ? to - from : 0;
}

static inline int64_t open_chunk_bytes(const ModelDevice *device, int pool)
{
    int64_t bytes = 0;
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        bytes += device->blocks[PLAIN_BLOCKS + pool * CHUNKS + chunk].id ? BLOCK_SIZE : 0;
    }
    return bytes;
}

static inline void account_for_block(const ModelDevice *device, int block, Accounts *out)
{
    int64_t padded_by_site[SITES] = {0};
    int64_t padded = 0, requested = 0;
    const ModelAllocation *oldest = NULL;
    for (const ModelAllocation *it = device->allocations; it < device->allocations + ALLOCATIONS;
         it++) {
        int64_t part = overlap(it->start, it->padded, block);
        if (part) {
            padded += part;
            padded_by_site[it->site] += part;
            requested += overlap(it->start, it->requested, block);
            oldest = !oldest || it->born < oldest->born ? it : oldest;
        }
    }
    int64_t waste[BUCKET_COUNT] = {0};
    waste[BUCKET_FRAGMENTATION] = device->blocks[block].mark - padded;
    waste[BUCKET_GRANULARITY] = BLOCK_SIZE - requested - waste[BUCKET_FRAGMENTATION];
    for (int bucket = 0; oldest && bucket < BUCKET_COUNT; bucket++) {
        int64_t left = waste[bucket];
        for (int site = 0; site < SITES; site++) {
            out->sites[site].bytes[bucket] += waste[bucket] * padded_by_site[site] / padded;
            left -= waste[bucket] * padded_by_site[site] / padded;
        }
        out->sites[oldest->site].bytes[bucket] += left;
    }
}

static inline void account_for_the_rest(const ModelDevice *device, Accounts *out)
{
    for (const ModelThing *it = device->things; it < device->things + THINGS; it++) {
        Figures *site = &out->sites[it->site];
        site->live_count += it->kind != NO_THING;
        site->managed_requested += it->kind == MANAGED ? it->bytes : 0;
        site->imported += it->kind == IMPORTED ? it->bytes : 0;
        site->bytes[BUCKET_REQUESTED] += it->kind == ARRAY || it->kind == PHYSICAL ? it->bytes : 0;
    }
    for (const ModelCharge *it = device->charges; it < device->charges + device->charge_count;
         it++) {
        int64_t *bytes = out->sites[it->site].bytes;
        if (it->account < ITEM_COUNT) {
            bytes[BUCKET_CONTEXT] += it->bytes;
            out->context[it->account] += it->bytes;
        } else {
            bytes[it->account == ARRAY_HOLES ? BUCKET_FRAGMENTATION : BUCKET_GRANULARITY] +=
                it->bytes;
        }
    }
    for (int pool = 0; pool < POOLS; pool++) {
        if (device->pools[pool].owner >= 0) {
            out->sites[device->pools[pool].owner].bytes[BUCKET_POOL_CACHE] +=
                device->pools[pool].reserved - open_chunk_bytes(device, pool);
        }
    }
}

static inline Accounts accounts_of(const ModelDevice *device)
{
    Accounts out = {.other_processes = device->other_processes};
    for (const ModelAllocation *it = device->allocations; it < device->allocations + ALLOCATIONS;
         it++) {
        out.sites[it->site].bytes[BUCKET_REQUESTED] += it->requested;
        out.sites[it->site].live_count += it->padded > 0;
    }
    for (int block = 0; block < BLOCKS; block++) {
        account_for_block(device, block, &out);
    }
    account_for_the_rest(device, &out);
    Figures *whole = &out.whole;
    whole->bytes[BUCKET_MANAGED] = device->managed;
    whole->bytes[BUCKET_UNATTRIBUTED] = device->unattributed;
    whole->used = device->managed + device->unattributed;
    for (Figures *site = out.sites; site < out.sites + SITES; site++) {
        for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            site->used += site->bytes[bucket];
            whole->bytes[bucket] += site->bytes[bucket];
        }
        whole->used += site->used;
        whole->managed_requested += site->managed_requested;
        whole->imported += site->imported;
    }
    return out;
}

#endif
