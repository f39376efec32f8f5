/* What the ledger is told. Journals store these structs as they are, so a released one never
 * changes: add a new type, or raise the journal's version and migrate.
 *
 * Events come in batches. A batch is what one call did, and ends with EVENT_CALL; peaks and the
 * timeline see only the state between batches. */
#ifndef CMT_LEDGER_EVENT_H
#define CMT_LEDGER_EVENT_H

#include "base/buckets.h"

#include <stdint.h>

enum {
    MOST_DEVICES = 64,
    MOST_ALLOCATORS = 8,
    MOST_NEIGHBOURS = 16,
    MARK_NAME_SIZE = 256,
};

typedef enum {
    EVENT_CALL = 1,
    EVENT_BLOCK,
    EVENT_PIECE,
    EVENT_OBJECT,
    EVENT_RETAIN,
    EVENT_RELEASE,
    EVENT_POOL,
    EVENT_CHARGE,
    EVENT_CONTEXT,
    EVENT_LEVEL,
    EVENT_NEIGHBOURS,
    EVENT_ALLOCATOR,
    EVENT_MOMENT,
    EVENT_MIGRATION,
    /* In checkpoints only; see state.h. */
    SAVED_CALL = 32,
    SAVED_SITE,
    SAVED_HISTORY,
    SAVED_SNAPSHOT,
    /* Kept as they are, for the report; see note.h. */
    NOTE_FACT = 64,
    NOTE_TEXT,
    NOTE_MODULE,
    NOTE_STACK,
    NOTE_SITE,
} EventType;

typedef struct {
    uint16_t type;
    uint16_t device;
    uint32_t size; /* of the whole event; a multiple of 8 */
} Event;

#define CMT_EVENT(Struct, event_type, ordinal, ...)                                                \
    (&(const Struct){{event_type, (uint16_t)(ordinal), sizeof(Struct)}, __VA_ARGS__}.head)

#define CMT_SOURCES(X)                                                                             \
    X(NONE, none) X(MEASURED, measured) X(PROCESS, process) X(BLOCK, block) X(POOL, pool)
#define CMT_AS_SOURCE(NAME, name) SOURCE_##NAME,
typedef enum {
    CMT_SOURCES(CMT_AS_SOURCE) SOURCE_COUNT
} Source;

typedef struct {
    Event head;
    uint32_t site; /* 0 ends the batch without listing a call */
    uint32_t thread;
    int32_t result;
    uint32_t source;
    int64_t time_ns;
    uint64_t requested;
    int64_t delta;
    uint64_t frees; /* the seq of the call that this one undid, or 0 */
} CallEvent;

/* Opens a block, which closes with its last piece. */
typedef struct {
    Event head;
    uint64_t id, base, size;
    uint64_t mark;
    uint64_t pool;    /* the pool that it is a chunk of, or 0 */
    uint64_t context; /* the context that it dies with, or 0 */
} BlockEvent;

enum {
    PIECE_FOLLOWS = 1,   /* another piece of this allocation ends where this one starts */
    PIECE_CONTINUES = 2, /* and the other way round */
};

/* An allocation, or the part of one that lies in one block. */
typedef struct {
    Event head;
    uint32_t site, flags;
    uint64_t block, address, requested, padded;
    uint64_t born; /* its call's seq */
} PieceEvent;

/* What is held without a block. */
typedef enum {
    OBJECT_MANAGED,
    OBJECT_IMPORT,
    OBJECT_ARRAY,
    OBJECT_PHYSICAL, /* a cuMemCreate handle */
    OBJECT_IMPORTED_PHYSICAL,
    OBJECT_MAPPING, /* holds a reference to its target */
    OBJECT_PINNED,
    OBJECT_STREAM,
    OBJECT_GRAPH,
    OBJECT_KIND_COUNT,
} ObjectKind;

/* Addresses and handles share one table; the top byte keeps them apart. What cuMemFree takes is
 * its own key. */
static inline uint64_t cmt_object_key(ObjectKind kind, uint64_t handle)
{
    if (kind == OBJECT_MANAGED || kind == OBJECT_IMPORT) {
        return handle;
    }
    return handle ^ (uint64_t)(kind == OBJECT_IMPORTED_PHYSICAL ? OBJECT_PHYSICAL : kind) << 56;
}

/* Replaces any object of the same key. */
typedef struct {
    Event head;
    uint32_t site, kind;
    uint64_t key, bytes, target, context, born;
    uint64_t references;
} ObjectEvent;

/* EVENT_RETAIN and EVENT_RELEASE, of an allocation or an object. An unknown key is ignored. */
typedef struct {
    Event head;
    uint64_t key;
    /* The last seq when the call began. A free is recorded after it returns, and by then another
     * thread may have been given the address: what was born later is not released. */
    uint64_t began;
} KeyEvent;

typedef struct {
    Event head;
    uint64_t pool;
    int64_t reserved;
    uint64_t site; /* from now on the owner of the pool's cache; 0 leaves it */
} PoolEvent;

/* Where a charge goes: a ContextItem, or the waste of arrays, whose blocks cannot be queried. */
enum {
    ACCOUNT_ARRAY_PADDING = 32,
    ACCOUNT_ARRAY_HOLES,
};

/* Negative bytes come from the site's own charge first, then from the newest others of that
 * account, and no further. */
typedef struct {
    Event head;
    uint32_t site, account;
    uint64_t context;
    int64_t bytes;
} ChargeEvent;

typedef enum {
    CONTEXT_CREATED,
    CONTEXT_DESTROYED,
    LAST_CONTEXT_DESTROYED,
} ContextChange;

typedef struct {
    Event head;
    uint64_t context, change;
} ContextEvent;

/* What only readings tell; whole values, not changes. */
typedef struct {
    Event head;
    int64_t unattributed, managed, other_processes;
    int64_t unlisted; /* `used` less NVML's figure for this process, or CMT_UNKNOWN */
} LevelEvent;

typedef struct {
    int64_t pid, bytes;
    char name[48];
} Neighbour;

typedef struct {
    Event head;
    Neighbour each[MOST_NEIGHBOURS]; /* as many as head.size holds */
} NeighboursEvent;

typedef struct {
    char name[32];
    int64_t allocated, reserved, most_allocated;
    uint64_t is_pool;
} Allocator;

typedef struct {
    Event head;
    Allocator allocator;
} AllocatorEvent;

#define CMT_MOMENTS(X) X(PEAK, peak) X(EXIT, exit) X(MARK, mark) X(OOM, oom) X(MEMINFO, meminfo)
#define CMT_AS_MOMENT(NAME, name) MOMENT_##NAME,
typedef enum {
    CMT_MOMENTS(CMT_AS_MOMENT) MOMENT_COUNT
} MomentKind;

/* Asks for a snapshot. */
typedef struct {
    Event head;
    uint32_t kind, site;
    int64_t time_ns;
    uint64_t asked;
    char name[MARK_NAME_SIZE];
} MomentEvent;

typedef struct {
    int64_t to_device_bytes, to_host_bytes, gpu_faults, cpu_faults;
} Migration;

/* Adds to a managed site's counts. */
typedef struct {
    Event head;
    uint64_t site;
    Migration migration;
} MigrationEvent;

#endif
