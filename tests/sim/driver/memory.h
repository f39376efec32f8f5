/* Blocks, and the ranges of addresses that the program holds. */
#ifndef CMT_SIM_MEMORY_H
#define CMT_SIM_MEMORY_H

#include "driver/driver.h"

/* What the block query tells. */
typedef struct {
    uint64_t id, base, size;
} Extent;

typedef struct Block {
    Extent extent;
    Device *device;
    Span *addresses; /* NULL for managed memory, which is the host's. */
    int64_t paid;
    /* Managed memory that is paid as it is touched: */
    bool *touched_pages;
    int64_t due;
    struct Block *prev, *next; /* Among the blocks with something due. */
} Block;

/* A part of a shared block, or a block of its own. */
typedef struct {
    uint64_t address;
    Block *block;
    Space *space;
    Span *span; /* NULL in a block of its own. */
} Piece;

typedef enum {
    RANGE_LINEAR,
    RANGE_MANAGED,
    RANGE_POOL,
    RANGE_GRAPH,
    RANGE_MAPPING,
    RANGE_IMPORT,
    RANGE_PINNED,
    RANGE_REGISTERED,
} RangeType;

/* Something that a pointer can point into. Deleting the object frees it. */
typedef struct Range {
    Object object;
    RangeType type;
    uint64_t address, size, buffer_id;
    Device *device;
    void (*release)(struct Range *range);
    Extent extent; /* Not for pool and graph ranges, which may span chunks. */
    union {
        Piece piece;
        struct {
            Pool *pool;
            Span *span; /* NULL in a graph's pool, where the node keeps the address. */
        };
        void *source;
    };
} Range;

/* pointer.c */
Range *cmt_range_new(RangeType type, uint64_t address, uint64_t size, Device *device,
                     Context *owner, void (*release)(Range *range))
    __attribute__((returns_nonnull));
/* The range that holds an address, or NULL. */
Range *cmt_range_around(uint64_t address);
/* The range that starts at an address, or NULL. */
Range *cmt_range_at(uint64_t address);
bool cmt_range_overlaps(uint64_t address, uint64_t size);

/* block.c */
uint64_t cmt_block_next_id(void);
/* Device addresses, in whole pages; NULL if none are left. */
Span *cmt_addresses_take(uint64_t size);
void cmt_addresses_give(Span *addresses);
/* `space` is one of the context's own. */
CUresult cmt_piece_take(Context *context, Space *space, uint64_t size, Piece *piece);
void cmt_piece_give(const Piece *piece);

/* managed.c */
/* Makes the pages due; an address that is not managed is ignored. */
void cmt_managed_touch(uint64_t address, uint64_t size);
void cmt_managed_settle(void);
void cmt_managed_forget(Block *block);

#endif
