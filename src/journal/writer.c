#include "journal/writer.h"
#include "base/hot.h"
#include "session/cancel.h"

#include <errno.h>
#include <fcntl.h>

#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    WORD = sizeof(uint64_t),
    HEAD_WORDS = sizeof(BatchHead) / WORD,
    PAGE = JOURNAL_HEADER_SIZE,
    USUAL_SEGMENT = 4 << 20,
};

static size_t file_size(size_t segment_size)
{
    return JOURNAL_HEADER_SIZE + 2 * segment_size;
}

/* A journal that has grown would otherwise count towards the program's resident memory. */
CMT_APART static void drop_written_pages(Journal *journal, size_t at_least)
{
    size_t end = journal->next < journal->capacity ? journal->next : journal->capacity;
    size_t size = (end - journal->resident_from) * WORD / PAGE * PAGE;
    if (journal->capacity * WORD > USUAL_SEGMENT && size > at_least) {
        madvise(journal->segment + journal->resident_from, size, MADV_DONTNEED);
        journal->resident_from += size / WORD;
    }
}

static void start_batch(Journal *journal, size_t at)
{
    journal->batch = at;
    journal->next = at + HEAD_WORDS;
    journal->checksum = (Checksum){0};
}

static void publish_batch(Journal *journal)
{
    uint32_t words = (uint32_t)(journal->next - journal->batch - HEAD_WORDS);
    BatchHead head = {words, journal->generation,
                      cmt_batch_check(journal->checksum, words, journal->generation)};
    memcpy(journal->segment + journal->batch, &head, sizeof head);
    atomic_store_explicit(&journal->header->commit,
                          cmt_commit_word((uint32_t)journal->next, (uint16_t)journal->generation),
                          memory_order_release);
    start_batch(journal, journal->next);
}

static void append_saved(void *journal, const Event *event)
{
    cmt_journal_append(journal, event);
    drop_written_pages(journal, USUAL_SEGMENT);
}

/* Returns the checkpoint's size in bytes. It is published only if it fits. */
static size_t start_generation(Journal *journal, Ledger *ledger)
{
    journal->generation++;
    journal->segment = (uint64_t *)((char *)journal->header + JOURNAL_HEADER_SIZE) +
                       journal->generation % 2 * journal->capacity;
    journal->resident_from = 0;
    start_batch(journal, 0);
    cmt_ledger_checkpoint(ledger, append_saved, journal);
    size_t size = journal->next * WORD;
    if (journal->next <= journal->capacity) {
        publish_batch(journal);
    }
    return size;
}

static void add_size(void *total, const Event *event)
{
    *(size_t *)total += event->size;
}

/* The more room for events, the rarer the checkpoints: as much again as the cap allows, and never
 * less than a quarter, which keeps the cost per call constant. */
static size_t segment_size_for(size_t checkpoint_size, uint64_t size_cap)
{
    size_t size = 3 * checkpoint_size > USUAL_SEGMENT ? 3 * checkpoint_size : USUAL_SEGMENT;
    size_t capped = size_cap > PAGE ? (size_cap - PAGE) / 2 : 0;
    size_t least = checkpoint_size + checkpoint_size / 2 + PAGE;
    size = size < capped ? size : capped;
    return (size > least ? size : least) / PAGE * PAGE;
}

/* The space is reserved first: a store to a page that the disk has no room for raises SIGBUS. */
static int map_file(Journal *journal, int file, size_t size)
{
    struct rlimit limit;
    if (size / 2 / WORD > UINT32_MAX ||
        (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)) {
        return EFBIG;
    }
    struct stat status;
    int failure = fstat(file, &status) ? errno : posix_fallocate(file, 0, (off_t)size);
    if (failure) {
        return failure;
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
        return errno;
    }
    madvise(memory, size, MADV_DONTFORK);
    journal->header = memory;
    journal->inode = status.st_ino;
    return 0;
}

int cmt_journal_create(Journal *journal, const char *path, uint64_t run, uint64_t size_cap,
                       Ledger *ledger)
{
    size_t checkpoint_size = sizeof(BatchHead);
    cmt_ledger_checkpoint(ledger, add_size, &checkpoint_size);
    size_t segment_size = segment_size_for(checkpoint_size, size_cap);
    *journal = (Journal){.capacity = segment_size / WORD, .generation = 1, .size_cap = size_cap};
    if (snprintf(journal->path, PATH_MAX, "%s", path) >= PATH_MAX) {
        return ENAMETOOLONG;
    }
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno;
    }
    flock(file, LOCK_EX);
    int failure = map_file(journal, file, file_size(segment_size));
    close(file);
    if (failure) {
        unlink(path);
        return failure;
    }
    *journal->header = (JournalHeader){.magic = JOURNAL_MAGIC,
                                       .version = JOURNAL_VERSION,
                                       .pid = (uint32_t)getpid(),
                                       .run = run,
                                       .segment_size = segment_size};
    /* All at once costs a fraction of a fault at each page, and no call has to wait for it. */
    if (segment_size <= USUAL_SEGMENT) {
        madvise(journal->header, file_size(segment_size), MADV_POPULATE_WRITE);
    }
    start_generation(journal, ledger);
    return 0;
}

void cmt_journal_unmap(Journal *journal)
{
    munmap(journal->header, file_size(journal->capacity * WORD));
    journal->header = NULL;
}

static int replace_with_larger(Journal *journal, Ledger *ledger)
{
    static char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.part", journal->path);
    unlink(draft);
    static Journal larger;
    int failure =
        cmt_journal_create(&larger, draft, journal->header->run, journal->size_cap, ledger);
    if (failure) {
        return failure;
    }
    if (rename(draft, journal->path) != 0) {
        failure = errno;
        unlink(draft);
        cmt_journal_unmap(&larger);
        return failure;
    }
    cmt_journal_unmap(journal);
    memcpy(larger.path, journal->path, sizeof larger.path);
    *journal = larger;
    return 0;
}

CMT_APART static int roll_over(Journal *journal, Ledger *ledger)
{
    drop_written_pages(journal, 0);
    size_t segment_size = journal->capacity * WORD;
    size_t size = start_generation(journal, ledger);
    bool is_tight = size + size / 4 > segment_size;
    bool may_grow = segment_size_for(size, journal->size_cap) > segment_size + segment_size / 2;
    if (!is_tight && !may_grow) {
        return 0;
    }
    CMT_NOT_CANCELLABLE;
    int failure = replace_with_larger(journal, ledger);
    return is_tight ? failure : 0;
}

int cmt_journal_commit(Journal *journal, Ledger *ledger)
{
    if (journal->next == journal->batch + HEAD_WORDS) {
        return 0;
    }
    if (journal->next > journal->capacity) {
        return roll_over(journal, ledger);
    }
    publish_batch(journal);
    /* The unlock that follows waits for every store, so the lines to come must be at hand. */
    __builtin_prefetch(journal->segment + journal->next + 64, 1);
    __builtin_prefetch(journal->segment + journal->next + 72, 1);
    if ((journal->next - journal->resident_from) * WORD > USUAL_SEGMENT) {
        drop_written_pages(journal, 0);
    }
    return 0;
}
