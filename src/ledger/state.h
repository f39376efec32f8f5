/* What a ledger holds. Read it freely; change it only through cmt_ledger_apply.
 * The structs that start with an Event are stored in checkpoints: see event.h. */
#ifndef CMT_LEDGER_STATE_H
#define CMT_LEDGER_STATE_H

#include "base/table.h"
#include "ledger/event.h"

#include <stdbool.h>

enum {
    FIRST_CALLS_KEPT = 10000,
    LAST_CALLS_KEPT = 1024,
    FAILURES_KEPT = 10000,
    TIMELINE_WINDOWS = 512,
    MAPPED_BLOCKS = 16,
    BLOCK_CELLS = 32,
    MOST_SNAPSHOTS = 512,
};

/* What one site holds. */
typedef struct {
    int64_t live_count;
    int64_t bytes[BUCKET_COUNT];
    int64_t managed_requested, imported;
} Holding;

typedef struct {
    int64_t calls, failed;
    uint64_t min_requested, max_requested, total_requested;
    int64_t total_delta;
    Migration migration;
} SiteTotals;

typedef struct {
    Event head;
    uint64_t id;
    SiteTotals totals;
    Holding at_peak;
} SavedSite;

typedef struct {
    SavedSite saved;
    Holding now;
    bool changed; /* since at_peak was copied */
    uint32_t next_changed;
} Site;

typedef struct {
    int64_t used;
    int64_t bytes[BUCKET_COUNT];
    int64_t other_processes;
} Balance;

/* A device's account at one time. */
typedef struct {
    int64_t time_ns;
    Balance balance;
    int64_t context[ITEM_COUNT];
    int64_t unlisted, managed_requested, imported;
    int64_t interval_peak, interval_delta; /* since the last mark */
    uint64_t interval_site;
    uint32_t allocator_count, neighbour_count;
    Allocator allocators[MOST_ALLOCATORS];
    Neighbour neighbours[MOST_NEIGHBOURS];
} Account;

typedef struct {
    uint64_t site, count, size, requested, padded, mark;
    struct {
        uint64_t requested, padded;
    } cells[BLOCK_CELLS];
} BlockMap;

static inline uint64_t cmt_cell_size(const BlockMap *map)
{
    return (map->size + BLOCK_CELLS - 1) / BLOCK_CELLS;
}

typedef struct {
    uint64_t site;
    Holding holding;
} SnapshotRow;

typedef struct {
    Event head;
    MomentEvent moment;
    Account account;
    uint32_t row_count, map_count;
    SnapshotRow rows[]; /* then the maps */
} Snapshot;

static inline BlockMap *cmt_snapshot_maps(const Snapshot *snapshot)
{
    return (BlockMap *)(snapshot->rows + snapshot->row_count);
}

typedef struct {
    int64_t time_ns;
    Balance balance;
} Point;

/* A stretch of the timeline, thinned to its extremes. */
typedef struct {
    Point low, high;
} Window;

typedef struct {
    Event head;
    Account peak;
    uint64_t has_peak, peak_map_is_due, peak_awaits_allocator;
    uint64_t peak_map_count;
    BlockMap peak_maps[MAPPED_BLOCKS];
    Balance most;
    int64_t most_context[ITEM_COUNT];
    int64_t most_waste, most_managed_requested, most_imported;
    int64_t smallest_block, snapshots_omitted;
    /* Parts of `now` that no other event restores. */
    int64_t time_ns, interval_peak, interval_delta;
    uint64_t interval_site;
    uint64_t map_steps; /* spent on peak_maps so far */
    Point last_point;
    uint64_t window_count, window_points, points_per_window;
    Window windows[TIMELINE_WINDOWS];
} History;

typedef struct {
    Event head;
    uint64_t seq;
    int64_t in_use; /* by every process, after the call */
    CallEvent call;
} SavedCall;

/* One site's part of one block. */
typedef struct Share {
    struct Share *next;
    struct Block *block;
    uint32_t site;
    uint64_t count, padded;
    int64_t granularity, fragmentation; /* as last split */
} Share;

typedef struct Piece {
    UT_hash_handle hh;
    uint64_t address, requested, padded;
    uint64_t born : 60, flags : 4;
    Share *share;
    struct Piece *prev, *next; /* in its block, oldest first */
} Piece;

typedef struct Block {
    UT_hash_handle hh;
    BlockEvent shape;
    uint64_t requested, padded, count;
    int64_t granularity, fragmentation;
    Piece *pieces;
    Share *shares;
    struct Pool *pool;
    struct Block *prev, *next; /* among those whose waste is to be split again */
} Block;

typedef struct Pool {
    struct Pool *next;
    PoolEvent state;
    int64_t live; /* its chunks that hold a piece */
    int64_t cache;
} Pool;

typedef struct {
    UT_hash_handle hh;
    ObjectEvent state;
} Object;

typedef struct Charge {
    struct Charge *prev, *next; /* oldest first */
    ChargeEvent state;
} Charge;

typedef struct {
    Account now;
    uint32_t first_changed_site;
    bool has_new_figures; /* since the last batch: any but requested, waste and cache may have risen
                           */
    Block *unsplit;
    Pool *pools;
    Charge *charges;
    Snapshot *exit; /* taken as the last context went; NULL while there is one */
    size_t snapshot_count;
    Snapshot *snapshots[MOST_SNAPSHOTS];
    History history;
} DeviceBook;

typedef struct {
    uint64_t requested, born;
    uint32_t site;
} Released;

typedef struct {
    uint64_t seq;      /* of the last call */
    Released released; /* by the last EVENT_RELEASE; zeros if it knew no such key */
    DeviceBook *devices[MOST_DEVICES];
    Site *sites; /* by id */
    size_t site_count, site_capacity;
    Piece *pieces;
    Block *blocks;
    Object *objects;
    /* uthash frees a table that runs empty; these stay in theirs to spare that. */
    Piece no_piece;
    Block no_block;
    /* The last freed of each, for the next allocation. */
    void *spare_piece, *spare_share, *spare_block;
    char *notes;
    size_t notes_size, notes_capacity;
    size_t failure_count;
    SavedCall first_calls[FIRST_CALLS_KEPT], last_calls[LAST_CALLS_KEPT], failures[FAILURES_KEPT];
} Ledger;

#endif
