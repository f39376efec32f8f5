/* uthash, set up never to exit: after an add, CMT_WAS_ADDED tells whether memory ran out. */
#ifndef CMT_TABLE_H
#define CMT_TABLE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t cmt_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* A word at a time: most keys are one address, and uthash's own function goes by bytes. */
static inline uint64_t cmt_hash(const void *key, size_t size)
{
    const char *bytes = key;
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = cmt_mix(hash, word);
    }
    for (; size > 0; size--) {
        hash = cmt_mix(hash, (unsigned char)*bytes++);
    }
    return hash;
}

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)(cmt_hash(key, size) >> 29))
#include <uthash.h>
#include <utlist.h>

#define CMT_WAS_ADDED(item) ((item)->hh.tbl != NULL)

#endif
