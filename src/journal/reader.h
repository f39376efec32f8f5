/* Replays a journal, whether its process is running, has exited or was killed. */
#ifndef CMT_JOURNAL_READER_H
#define CMT_JOURNAL_READER_H

#include "base/arena.h"
#include "ledger/ledger.h"

typedef struct {
    Ledger *ledger;  /* the caller's to free */
    bool has_writer; /* its process is still running */
    const char *gap; /* why calls are missing from it, or NULL */
} Replay;

/* Returns NULL, or a message that names the file and the cause. */
const char *cmt_journal_replay(Arena *arena, const char *path, Replay *replay);
/* The same for `size` bytes aligned to 8; the message names only the cause. */
const char *cmt_journal_replay_bytes(Arena *arena, const void *bytes, size_t size, Replay *replay);

bool cmt_journal_has_writer(const char *path);
/* The journal that a process has mapped; NULL with errno set, or with errno 0 if it has none. */
const char *cmt_journal_of_process(Arena *arena, long pid);

#endif
