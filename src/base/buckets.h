/* The accounts that every part shares; docs/accounts.md defines them.
 * Journals store these numbers: add to the end of a list, never reorder one. */
#ifndef CMT_BUCKETS_H
#define CMT_BUCKETS_H

/* The parts of `used`. */
#define CMT_BUCKETS(X)                                                                             \
    X(REQUESTED, requested)                                                                        \
    X(CONTEXT, context)                                                                            \
    X(GRANULARITY, granularity)                                                                    \
    X(FRAGMENTATION, fragmentation)                                                                \
    X(POOL_CACHE, pool_cache)                                                                      \
    X(MANAGED, managed)                                                                            \
    X(UNATTRIBUTED, unattributed)

/* The parts of `context`. */
#define CMT_CONTEXT_ITEMS(X)                                                                       \
    X(BASE, base)                                                                                  \
    X(LOCAL_MEMORY, local_memory)                                                                  \
    X(MODULES, modules)                                                                            \
    X(DEVICE_HEAP, device_heap)                                                                    \
    X(STREAMS, streams)                                                                            \
    X(GRAPHS, graphs)                                                                              \
    X(PAGE_TABLES, page_tables)

#define CMT_AS_BUCKET(NAME, name) BUCKET_##NAME,
#define CMT_AS_ITEM(NAME, name) ITEM_##NAME,
#define CMT_AS_NAME(NAME, name) #name,

typedef enum {
    CMT_BUCKETS(CMT_AS_BUCKET) BUCKET_COUNT
} Bucket;

typedef enum {
    CMT_CONTEXT_ITEMS(CMT_AS_ITEM) ITEM_COUNT
} ContextItem;

static inline const char *cmt_bucket_name(Bucket bucket)
{
    static const char *const names[] = {CMT_BUCKETS(CMT_AS_NAME)};
    return names[bucket];
}

static inline const char *cmt_item_name(ContextItem item)
{
    static const char *const names[] = {CMT_CONTEXT_ITEMS(CMT_AS_NAME)};
    return names[item];
}

#endif
