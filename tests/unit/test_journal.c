/* The writer and the reader together: rollover, growth, the cap, and damage. */
#include "journal/writer.h"
#include "ledgers.h"
#include "script.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALL_CAP = 1 << 20
};

static char folder[] = "journal-test-XXXXXX";
static char path[64];
static Ledger *ledger;
static Journal journal;
static Script script;
static Arena arena;

static void record(void *unused, const Event *event)
{
    (void)unused;
    apply_to(ledger, event);
    cmt_journal_append(&journal, event);
}

static void commit(void)
{
    CHECK_EQUAL(cmt_journal_commit(&journal, ledger), 0);
}

static void start(uint64_t cap)
{
    ledger = cmt_ledger_new();
    CHECK_EQUAL(cmt_journal_create(&journal, path, 7, cap, ledger), 0);
    script_start(&script, 1, record, NULL);
    commit();
}

static void finish(void)
{
    if (journal.header) {
        cmt_journal_unmap(&journal);
    }
    CHECK_EQUAL(unlink(path), 0);
    cmt_ledger_free(ledger);
}

static void play(int steps)
{
    while (steps-- > 0) {
        script_step(&script);
        commit();
    }
}

static int64_t file_size(void)
{
    struct stat status;
    CHECK_EQUAL(stat(path, &status), 0);
    return status.st_size;
}

static void check_replay(void)
{
    Replay replay;
    CHECK(!cmt_journal_replay(&arena, path, &replay) && !replay.gap);
    CHECK_EQUAL(replay.has_writer, journal.header != NULL);
    check_same_reports(ledger, replay.ledger);
    cmt_ledger_free(replay.ledger);
}

static void it_rolls_over_within_its_cap(void)
{
    /* The kept calls and snapshots alone make a checkpoint of nearly 2 MiB. */
    start(6 * SMALL_CAP);
    while (journal.generation < 5) {
        play(1);
        CHECK(file_size() <= 6 * SMALL_CAP);
    }
    check_replay();
    play(100);
    cmt_journal_unmap(&journal);
    check_replay();
    CHECK_EQUAL(cmt_journal_create(&(Journal){0}, path, 7, SMALL_CAP, ledger), EEXIST);
    finish();
}

static void only_committed_batches_count(void)
{
    start(SMALL_CAP);
    play(50);
    script_step(&script);
    Replay replay;
    CHECK(!cmt_journal_replay(&arena, path, &replay) && !replay.gap);
    CHECK_EQUAL(replay.ledger->seq, 50);
    cmt_ledger_free(replay.ledger);
    finish();
}

static void add_streams(uint64_t first, uint64_t end, uint64_t per_batch)
{
    for (uint64_t key = first; key < end; key++) {
        record(NULL, CMT_EVENT(ObjectEvent, EVENT_OBJECT, 0, .site = 1, .kind = OBJECT_STREAM,
                               .key = key, .references = 1));
        if (key % per_batch == 0) {
            commit();
        }
    }
    commit();
}

static void it_passes_the_cap_only_for_what_is_live(void)
{
    const int64_t live = 4 * SMALL_CAP / sizeof(ObjectEvent);
    start(SMALL_CAP);
    for (int round = 0; round < 1000; round++) {
        add_streams(1, 101, 1);
    }
    CHECK(file_size() <= SMALL_CAP);
    add_streams(1, live, 1);
    CHECK(file_size() > 4 * SMALL_CAP && file_size() < 16 * SMALL_CAP);
    check_replay();
    /* One batch that is larger than a segment. */
    add_streams(live, 3 * live, UINT64_MAX);
    play(10);
    check_replay();
    finish();
}

/* The number of calls that can still be had, or -1 with a message. Either way it must own up. */
static int64_t calls_left(const char *bytes, size_t size)
{
    /* A copy of the very size, so that a read past the end is seen. */
    char *copy = memcpy(malloc(size + !size), bytes, size);
    Replay replay = {0};
    const char *failure = cmt_journal_replay_bytes(&arena, copy, size, &replay);
    free(copy);
    if (failure) {
        return -1;
    }
    int64_t calls = (int64_t)replay.ledger->seq;
    CHECK(replay.gap || replay.ledger->seq == script.seq);
    cmt_ledger_free(replay.ledger);
    return calls;
}

static void a_cut_keeps_every_whole_batch(void)
{
    enum {
        STEPS = 40
    };
    start(SMALL_CAP);
    size_t ends[STEPS + 1];
    for (int step = 1; step <= STEPS; step++) {
        play(1);
        ends[step] = (size_t)((char *)(journal.segment + journal.batch) - (char *)journal.header);
    }
    for (int step = 1; step <= STEPS; step++) {
        CHECK_EQUAL(calls_left((char *)journal.header, ends[step]), step);
        CHECK_EQUAL(calls_left((char *)journal.header, ends[step] - 1), step - 1);
    }
    for (size_t size = 0; size < JOURNAL_HEADER_SIZE + sizeof(BatchHead); size += 1 + size / 4) {
        CHECK_EQUAL(calls_left((char *)journal.header, size), -1);
    }
    finish();
}

static void a_spoilt_checkpoint_falls_back_on_the_one_before(void)
{
    start(6 * SMALL_CAP);
    uint32_t generation = journal.generation;
    while (journal.generation == generation) {
        play(1);
    }
    int64_t before_rollover = (int64_t)script.seq - 1;
    play(20);
    size_t size = (size_t)file_size();
    journal.header->commit ^= 1;
    CHECK_EQUAL(calls_left((char *)journal.header, size), script.seq);
    journal.header->commit ^= 1;
    journal.segment[100] ^= 1;
    CHECK_EQUAL(calls_left((char *)journal.header, size), before_rollover);
    finish();
}

static void a_newer_version_is_named(void)
{
    start(SMALL_CAP);
    journal.header->version = JOURNAL_VERSION + 1;
    const char *failure = cmt_journal_replay(&arena, path, &(Replay){0});
    CHECK(failure && strstr(failure, path) && strstr(failure, "version 2"));
    finish();
}

int main(void)
{
    CHECK(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/run.journal", folder);
    it_rolls_over_within_its_cap();
    only_committed_batches_count();
    it_passes_the_cap_only_for_what_is_live();
    a_cut_keeps_every_whole_batch();
    a_spoilt_checkpoint_falls_back_on_the_one_before();
    a_newer_version_is_named();
    cmt_arena_free(&arena);
    CHECK_EQUAL(rmdir(folder), 0);
    return 0;
}
