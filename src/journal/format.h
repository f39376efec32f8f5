/* The journal on disk: a header page, then two segments of one size, used in turn.
 *
 * A segment is a run of batches of events. The first is a checkpoint of the whole ledger. When the
 * segment is full, the next generation starts in the other one. One word in the header, stored
 * last, says how much counts, so a process may die at any instruction.
 *
 * The writer's mapping holds an flock on the file: a journal that can be locked has no writer. */
#ifndef CMT_JOURNAL_FORMAT_H
#define CMT_JOURNAL_FORMAT_H

#include "base/table.h"

#include <stdatomic.h>

#define JOURNAL_MAGIC "CMTJRNL"

enum {
    JOURNAL_VERSION = 1,
    JOURNAL_HEADER_SIZE = 4096,
};

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t pid;
    uint64_t run; /* a hash of the run's id */
    uint64_t segment_size;
    _Atomic uint64_t commit;
    uint64_t stopped; /* the errno for which recording stopped early, or 0 */
} JournalHeader;

typedef struct {
    uint32_t words; /* of the events that follow */
    uint32_t generation;
    uint64_t check;
} BatchHead;

/* Fletcher's sums: they cost a cycle a word, and damage is not an adversary. */
typedef struct {
    uint64_t sum, sum_of_sums;
} Checksum;

static inline void cmt_checksum_add(Checksum *checksum, uint64_t word)
{
    checksum->sum += word;
    checksum->sum_of_sums += checksum->sum;
}

static inline uint64_t cmt_batch_check(Checksum checksum, uint32_t words, uint32_t generation)
{
    return cmt_mix(cmt_mix((uint64_t)words << 32 | generation, checksum.sum), checksum.sum_of_sums);
}

/* The words of the segment that count, the low 16 bits of its generation, and a check. */
static inline uint64_t cmt_commit_word(uint32_t words, uint16_t generation)
{
    uint64_t fields = (uint64_t)generation << 32 | words;
    return cmt_mix(1, fields) << 48 | fields;
}

#endif
