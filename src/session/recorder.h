/* The process's one ledger and its journal, behind the library's one lock.
 *
 * While it is held, call neither the driver (a free can wait for the GPU) nor the dynamic loader
 * (a constructor, which runs under the loader's lock, can allocate).
 *
 * Nothing here fails towards the caller: on any failure recording stops for good, with one message
 * and a mark in the journal, and every function becomes a no-op. */
#ifndef CMT_SESSION_RECORDER_H
#define CMT_SESSION_RECORDER_H

#include "ledger/ledger.h"

#include <stdatomic.h>

typedef enum {
    RECORDER_WAITING, /* for the first context */
    RECORDER_ON,
    RECORDER_OFF, /* failed, finished, or in a forked child */
} RecorderState;

extern _Atomic RecorderState cmt_recorder_state;
/* The seq of the last call recorded. */
extern _Atomic uint64_t cmt_recorder_seq;
/* Set while the thread is inside the library, whose own calls and what they set off must pass. */
extern _Thread_local bool cmt_is_inside;

static inline bool cmt_is_recording(void)
{
    return atomic_load_explicit(&cmt_recorder_state, memory_order_acquire) == RECORDER_ON;
}

/* Makes the journal, if this is the first call. True for the thread that did. */
bool cmt_recorder_start(bool is_simulated);
void cmt_recorder_stop(int cause);

/* NULL, and no lock, unless recording. */
Ledger *cmt_recorder_lock(void);
/* Commits what was recorded under the lock, as a whole. */
void cmt_recorder_unlock(void);

/* These need the lock. */
void cmt_record(const Event *event);
/* Records a text, module, stack or site unless it has been, and returns its id; 0 on failure. */
uint32_t cmt_record_once(const Event *note);
uint32_t cmt_record_strings(EventType type, unsigned device, const char *first, const char *second);
void cmt_record_fact(unsigned device, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Since the process started. In a burst of calls, it may lag by a few milliseconds. */
int64_t cmt_recorder_time(void);

static inline uint32_t cmt_record_text(const char *text)
{
    return text ? cmt_record_strings(NOTE_TEXT, 0, text, NULL) : 0;
}

/* Writes the report as things stand, to `path` or else its usual place, and waits for it.
 * Hold no lock. */
bool cmt_recorder_write_report(const char *path);
/* The same after a failed allocation, unless that was done a short while ago. */
void cmt_recorder_report_failure(void);

#endif
