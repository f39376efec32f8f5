#include "session/recorder.h"

#include "base/hot.h"
#include "base/settings.h"
#include "session/cancel.h"
#include "session/destination.h"
#include "session/lock.h"
#include "session/process.h"
#include "session/reporter.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

_Alignas(64) _Atomic RecorderState cmt_recorder_state;
_Alignas(64) _Atomic uint64_t cmt_recorder_seq;
_Thread_local bool cmt_is_inside;

static Lock lock;
static Ledger *ledger;
static Destination destination;
static pid_t owner;

typedef struct {
    UT_hash_handle hh;
    uint32_t id;
    uint64_t note[];
} KnownNote;
static KnownNote *known_notes;

CMT_APART static void stop_locked(int cause)
{
    if (atomic_exchange(&cmt_recorder_state, RECORDER_OFF) == RECORDER_ON) {
        if (destination.journal.header) {
            destination.journal.header->stopped = (uint64_t)cause;
        }
        cmt_complain("recording stopped, and the report will be incomplete: %s", strerror(cause));
    }
}

CMT_APART void cmt_recorder_stop(int cause)
{
    cmt_lock(&lock);
    stop_locked(cause);
    cmt_unlock(&lock);
}

static void commit(void)
{
    if (cmt_is_recording()) {
        atomic_store_explicit(&cmt_recorder_seq, ledger->seq, memory_order_relaxed);
        int failure = cmt_journal_commit(&destination.journal, ledger);
        if (failure) {
            stop_locked(failure);
        }
    }
}

bool cmt_recorder_start(bool is_simulated)
{
    cmt_lock(&lock);
    bool starts = cmt_recorder_state == RECORDER_WAITING;
    if (starts) {
        ledger = cmt_ledger_new();
        /* Before there is a journal, so that none can lack it. */
        const struct {
            Event head;
            char strings[16];
        } simulated = {{NOTE_FACT, 0, sizeof simulated},
                       "simulated\0"
                       "1"};
        starts = ledger && (!is_simulated || cmt_ledger_apply(ledger, &simulated.head));
        if (!starts) {
            cmt_complain("nothing will be recorded: %s", strerror(ENOMEM));
        }
        starts = starts && cmt_destination_claim(&destination, ledger);
        owner = starts ? getpid() : 0;
        cmt_recorder_state = starts ? RECORDER_ON : RECORDER_OFF;
    }
    if (starts) {
        cmt_process_describe();
    }
    cmt_recorder_unlock();
    return starts;
}

Ledger *cmt_recorder_lock(void)
{
    if (!cmt_is_recording()) {
        return NULL;
    }
    cmt_lock(&lock);
    if (!cmt_is_recording()) {
        cmt_unlock(&lock);
        return NULL;
    }
    return ledger;
}

void cmt_recorder_unlock(void)
{
    commit();
    cmt_unlock(&lock);
}

void cmt_record(const Event *event)
{
    if (!cmt_is_recording()) {
        return;
    }
    if (cmt_ledger_apply(ledger, event)) {
        cmt_journal_append(&destination.journal, event);
    } else {
        stop_locked(errno == ENOMEM ? ENOMEM : EPROTO);
    }
}

CMT_APART uint32_t cmt_record_once(const Event *note)
{
    static uint32_t counts[NOTE_SITE - NOTE_FACT + 1];
    KnownNote *known = NULL;
    HASH_FIND(hh, known_notes, note, note->size, known);
    if (known) {
        return known->id;
    }
    known = malloc(sizeof *known + note->size);
    if (known) {
        memcpy(known->note, note, note->size);
        HASH_ADD(hh, known_notes, note, note->size, known);
    }
    if (!known || !CMT_WAS_ADDED(known)) {
        free(known);
        stop_locked(ENOMEM);
        return 0;
    }
    known->id = ++counts[note->type - NOTE_FACT];
    cmt_record(note);
    return cmt_is_recording() ? known->id : 0;
}

CMT_APART uint32_t cmt_record_strings(EventType type, unsigned device, const char *first,
                                      const char *second)
{
    size_t size = sizeof(StringsNote) + strlen(first) + 1 + (second ? strlen(second) + 1 : 0);
    size = (size + 7) / 8 * 8;
    StringsNote *note = calloc(1, size);
    if (!note) {
        stop_locked(ENOMEM);
        return 0;
    }
    note->head = (Event){type, (uint16_t)device, (uint32_t)size};
    char *end = stpcpy(note->strings, first);
    if (second) {
        memcpy(end + 1, second, strlen(second) + 1);
    }
    uint32_t id = 0;
    if (type == NOTE_FACT) {
        cmt_record(&note->head);
    } else {
        id = cmt_record_once(&note->head);
    }
    free(note);
    return id;
}

void cmt_record_fact(unsigned device, const char *name, const char *format, ...)
{
    static char value[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    cmt_record_strings(NOTE_FACT, device, name, value);
}

int64_t cmt_recorder_time(void)
{
    /* The fine clock costs a tenth of a pool allocation; the coarse one, next to nothing. */
    enum {
        READ_ONE_IN = 16
    };
    static int64_t time_ns;
    static long last_tick;
    static unsigned skipped;
    struct timespec coarse;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
    if (ledger->seq < FIRST_CALLS_KEPT || coarse.tv_nsec != last_tick || ++skipped == READ_ONE_IN) {
        last_tick = coarse.tv_nsec;
        skipped = 0;
        time_ns = cmt_process_age();
    }
    return time_ns;
}

bool cmt_recorder_write_report(const char *path)
{
    CMT_NOT_CANCELLABLE;
    if (!cmt_recorder_lock()) {
        return false;
    }
    if (!cmt_destination_mend(&destination, ledger)) {
        cmt_recorder_state = RECORDER_OFF;
    }
    char *journal = strdup(destination.journal.path);
    char *report = strdup(path ? path : destination.report);
    cmt_recorder_unlock();
    bool written =
        journal && report && cmt_is_recording() && cmt_reporter_run(journal, report, false);
    free(journal);
    free(report);
    return written;
}

CMT_APART void cmt_recorder_report_failure(void)
{
    /* Frameworks fail and retry as a matter of course. */
    const int64_t least_pause_ns = INT64_C(5000000000);
    const int64_t pause_per_time_spent = 20;
    static _Atomic int64_t not_before;
    int64_t start = cmt_process_age();
    int64_t due = not_before;
    if (!destination.is_stream && start >= due &&
        atomic_compare_exchange_strong(&not_before, &due, INT64_MAX)) {
        cmt_recorder_write_report(NULL);
        int64_t end = cmt_process_age();
        not_before = end + least_pause_ns + pause_per_time_spent * (end - start);
    }
}

static void note_exit(void)
{
    if (!cmt_recorder_lock()) {
        return;
    }
    if (cmt_destination_mend(&destination, ledger)) {
        cmt_record_fact(0, "exit_ns", "%lld", (long long)cmt_process_age());
        commit();
    }
    cmt_recorder_state = RECORDER_OFF;
    cmt_recorder_unlock();
}

/* Runs after the program's exit handlers and static destructors. The driver is down by now. */
__attribute__((destructor)) static void finish(void)
{
    if (owner == 0 || owner != getpid()) {
        return;
    }
    int saved_errno = errno;
    CMT_NOT_CANCELLABLE;
    /* If a signal handler called exit from inside a hook, this thread may hold the lock. The
     * journal is whole without it. */
    if (!cmt_is_inside) {
        cmt_is_inside = true;
        note_exit();
    }
    /* The C library flushes later, and that could be in the middle of a line of the program's. */
    if (destination.is_stream && ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    const char *journal = destination.journal.path;
    if (cmt_reporter_run(journal, destination.report, !cmt_setting_is_on("CUMEMTRACE_QUIET")) &&
        !cmt_setting_is_on("CUMEMTRACE_KEEP_JOURNAL")) {
        unlink(journal);
    }
    errno = saved_errno;
}
