/* Appends events to a mapped file. It keeps no descriptor, as the program may close any.
 * One thread at a time. Functions that return an int return 0 or an errno. */
#ifndef CMT_JOURNAL_WRITER_H
#define CMT_JOURNAL_WRITER_H

#include "journal/format.h"
#include "ledger/ledger.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    JournalHeader *header;
    uint64_t *segment;
    /* In words from the segment's start. `next` counts on past `capacity` when a batch is too big
     * to be stored. */
    size_t batch, next, capacity, resident_from;
    Checksum checksum;
    uint32_t generation;
    uint64_t size_cap;
    ino_t inode;
    char path[PATH_MAX];
} Journal;

/* Makes a journal that holds the ledger as it stands. EEXIST if `path` is taken. */
int cmt_journal_create(Journal *journal, const char *path, uint64_t run, uint64_t size_cap,
                       Ledger *ledger);
void cmt_journal_unmap(Journal *journal);

static inline void cmt_journal_append(Journal *journal, const Event *event)
{
    size_t words = event->size / sizeof(uint64_t);
    size_t at = journal->next;
    journal->next += words;
    if (journal->next > journal->capacity) {
        return;
    }
    Checksum checksum = journal->checksum;
    uint64_t *to = journal->segment + at;
#pragma GCC unroll 8
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)event + i * sizeof word, sizeof word);
        to[i] = word;
        cmt_checksum_add(&checksum, word);
    }
    journal->checksum = checksum;
}

/* Makes the events since the last commit count. `ledger` has applied them all. */
int cmt_journal_commit(Journal *journal, Ledger *ledger);

#endif
