#include "journal/reader.h"

#include "base/file.h"
#include "base/settings.h"
#include "journal/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    WORD = sizeof(uint64_t),
    HEAD_WORDS = sizeof(BatchHead) / WORD,
};

/* The batches at a segment's start that pass their checks. */
typedef struct {
    const uint64_t *words;
    size_t count;
    uint32_t generation;
} Segment;

static bool is_whole_batch(const uint64_t *words, size_t available, BatchHead *head)
{
    if (available < HEAD_WORDS) {
        return false;
    }
    memcpy(head, words, sizeof *head);
    if (head->generation == 0 || head->words > available - HEAD_WORDS) {
        return false;
    }
    Checksum checksum = {0};
    for (size_t i = 0; i < head->words; i++) {
        cmt_checksum_add(&checksum, words[HEAD_WORDS + i]);
    }
    return cmt_batch_check(checksum, head->words, head->generation) == head->check;
}

static Segment scan_segment(const JournalHeader *header, size_t size, unsigned which)
{
    size_t room = size - JOURNAL_HEADER_SIZE;
    size_t start = which * header->segment_size;
    Segment segment = {0};
    if (start >= room || start % WORD != 0) {
        return segment;
    }
    segment.words = (const uint64_t *)((const char *)header + JOURNAL_HEADER_SIZE + start);
    size_t available = (room - start) / WORD;
    BatchHead head;
    while (is_whole_batch(segment.words + segment.count, available - segment.count, &head) &&
           (segment.count == 0 || head.generation == segment.generation)) {
        segment.generation = head.generation;
        segment.count += HEAD_WORDS + head.words;
    }
    return segment;
}

static bool replay_segment(const Segment *segment, Ledger *ledger)
{
    for (size_t at = 0; at < segment->count;) {
        BatchHead head;
        memcpy(&head, segment->words + at, sizeof head);
        at += HEAD_WORDS;
        for (size_t end = at + head.words; at < end;) {
            const Event *event = (const Event *)(segment->words + at);
            size_t words = event->size / WORD;
            if (words == 0 || event->size % WORD != 0 || words > end - at ||
                !cmt_ledger_apply(ledger, event)) {
                return false;
            }
            at += words;
        }
    }
    return true;
}

const char *cmt_journal_replay_bytes(Arena *arena, const void *bytes, size_t size, Replay *replay)
{
    const JournalHeader *header = bytes;
    if (size < sizeof JOURNAL_MAGIC || memcmp(bytes, JOURNAL_MAGIC, sizeof JOURNAL_MAGIC) != 0) {
        return size == 0 ? "the file is empty" : "not a cumemtrace journal";
    }
    if (size <= JOURNAL_HEADER_SIZE) {
        return "the journal is cut short before its first record";
    }
    if (header->version != JOURNAL_VERSION) {
        return cmt_arena_printf(arena, "journal version %u; this cumemtrace reads version %d",
                                header->version, JOURNAL_VERSION);
    }
    uint64_t commit = header->commit;
    uint32_t words = (uint32_t)commit;
    uint16_t generation = (uint16_t)(commit >> 32);
    Segment segment = scan_segment(header, size, generation % 2);
    if (commit == cmt_commit_word(words, generation) && words > 0 && segment.count >= words &&
        (uint16_t)segment.generation == generation) {
        segment.count = words;
    } else {
        Segment other = scan_segment(header, size, 1 - generation % 2);
        segment = other.generation > segment.generation ? other : segment;
        replay->gap = "the journal is damaged or cut short: later calls are missing";
    }
    if (segment.count == 0) {
        return "the journal is damaged or cut short: no checkpoint in it is whole";
    }
    if (header->stopped) {
        replay->gap =
            cmt_arena_printf(arena, "recording stopped early (%s): later calls are missing",
                             strerror((int)header->stopped));
    }
    replay->ledger = cmt_ledger_new();
    if (!replay->ledger) {
        return strerror(ENOMEM);
    }
    if (!replay_segment(&segment, replay->ledger)) {
        cmt_ledger_free(replay->ledger);
        replay->ledger = NULL;
        return "the journal is damaged: it holds a record that makes no sense";
    }
    return NULL;
}

const char *cmt_journal_replay(Arena *arena, const char *path, Replay *replay)
{
    /* A busy writer can overtake the copying, which then looks like damage. */
    enum {
        MOST_TRIES = 20
    };
    const size_t largest = (size_t)64 << 30;
    for (int tries = 1;; tries++) {
        *replay = (Replay){.has_writer = cmt_journal_has_writer(path)};
        size_t size = 0;
        char *bytes = cmt_file_read(path, largest, &size);
        const char *cause =
            bytes ? cmt_journal_replay_bytes(arena, bytes, size, replay) : strerror(errno);
        bool is_final = bytes && !cause && (!replay->gap || ((JournalHeader *)bytes)->stopped);
        free(bytes);
        if (is_final || !replay->has_writer || tries == MOST_TRIES) {
            return cause ? cmt_arena_printf(arena, "%s: %s", path, cause) : NULL;
        }
        if (replay->ledger) {
            cmt_ledger_free(replay->ledger);
        }
    }
}

bool cmt_journal_has_writer(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    bool is_locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return is_locked;
}

const char *cmt_journal_of_process(Arena *arena, long pid)
{
    FILE *maps = fopen(cmt_arena_printf(arena, "/proc/%ld/maps", pid), "re");
    if (!maps) {
        return NULL;
    }
    const char *found = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (!found && getline(&line, &capacity, maps) > 0) {
        char *suffix = strstr(line, CMT_JOURNAL_SUFFIX "\n");
        const char *path = strchr(line, '/');
        if (suffix && path && strstr(line, " rw-s ")) {
            suffix[strlen(CMT_JOURNAL_SUFFIX)] = '\0';
            /* Through its own root, which in a container is not ours. */
            const char *inside = cmt_arena_printf(arena, "/proc/%ld/root%s", pid, path);
            char magic[sizeof JOURNAL_MAGIC] = "";
            int file = open(inside, O_RDONLY | O_CLOEXEC);
            if (file >= 0) {
                bool is_ours = read(file, magic, sizeof magic) == sizeof magic &&
                               memcmp(magic, JOURNAL_MAGIC, sizeof magic) == 0;
                found = is_ours ? inside : NULL;
                close(file);
            }
        }
    }
    free(line);
    fclose(maps);
    errno = 0;
    return found;
}
