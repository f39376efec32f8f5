#include "stack/unwind.h"
#include "session/cancel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

typedef int Backtrace(void **, int);
static Backtrace *_Atomic fast_backtrace;

/* libunwind probes memory through a pipe of its own. A program that closes every descriptor may
 * get those numbers for its files, so this one, opened beside them, is checked before each use. */
static int witness;
static ino_t witness_inode;

static pthread_rwlock_t fork_guard = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool holds_fork_guard;

static void before_fork(void)
{
    /* Not for ever: a signal handler may fork in the middle of a walk. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    holds_fork_guard = pthread_rwlock_timedwrlock(&fork_guard, &deadline) == 0;
}

static void after_fork(void)
{
    if (holds_fork_guard) {
        pthread_rwlock_unlock(&fork_guard);
    }
}

static void in_child(void)
{
    fork_guard = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void cmt_unwind_prepare(void)
{
    pthread_atfork(before_fork, after_fork, in_child);
    /* The first call of each loads or opens what it needs. */
    void *addresses[2];
    backtrace(addresses, 2);
    /* Made global, libunwind would take over the program's C++ exceptions. At a thread's end it
     * takes a lock, later than ThreadSanitizer can bear. */
    void *library =
        dlsym(RTLD_DEFAULT, "__tsan_init") ? NULL : dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    Backtrace *function = library ? (Backtrace *)dlsym(library, "unw_backtrace") : NULL;
    dlerror();
    if (!function) {
        return;
    }
    function(addresses, 2);
    struct stat status;
    witness = memfd_create("cumemtrace", MFD_CLOEXEC);
    if (witness >= 0 && fstat(witness, &status) == 0) {
        witness_inode = status.st_ino;
        fast_backtrace = function;
    }
}

void cmt_unwind_distrust_libunwind(void)
{
    fast_backtrace = NULL;
}

static Backtrace *choose_backtrace(void)
{
    Backtrace *fast = fast_backtrace;
    struct stat status;
    if (fast && fstat(witness, &status) == 0 && status.st_ino == witness_inode) {
        return fast;
    }
    return backtrace;
}

size_t cmt_unwind(Caller caller, const void *addresses[MOST_NATIVE_FRAMES])
{
    enum {
        MOST_OWN_FRAMES = 16
    };
    CMT_NOT_CANCELLABLE;
    void *all[MOST_OWN_FRAMES + MOST_NATIVE_FRAMES];
    pthread_rwlock_rdlock(&fork_guard);
    int total = choose_backtrace()(all, MOST_OWN_FRAMES + MOST_NATIVE_FRAMES);
    pthread_rwlock_unlock(&fork_guard);
    int first = 0;
    while (first < total && all[first] != caller.return_address) {
        first++;
    }
    addresses[0] = caller.return_address;
    size_t count = 1;
    for (int i = first + 1; i < total && all[i] && count < MOST_NATIVE_FRAMES; i++) {
        addresses[count++] = all[i];
    }
    return count;
}

typedef struct {
    uintptr_t first_slot;
    const void *const *addresses;
    uint32_t *offsets;
    size_t count, found;
} SlotSearch;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    SlotSearch *search = argument;
    uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(void *);
    if (search->found == 0 && slot != search->first_slot) {
        return _URC_NO_REASON;
    }
    const void *address = search->addresses[search->found];
    if (slot - search->first_slot > UINT32_MAX || _Unwind_GetIP(frame) != (uintptr_t)address ||
        *(const void **)slot != address) {
        return _URC_END_OF_STACK;
    }
    search->offsets[search->found++] = (uint32_t)(slot - search->first_slot);
    return search->found == search->count ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool cmt_unwind_find_slots(Caller caller, const void *const *addresses, size_t count,
                           uint32_t *offsets)
{
    SlotSearch search = {(uintptr_t)caller.frame - sizeof(void *), addresses, offsets, count, 0};
    pthread_rwlock_rdlock(&fork_guard);
    _Unwind_Backtrace(visit_frame, &search);
    pthread_rwlock_unlock(&fork_guard);
    return search.found == count;
}

void cmt_each_loaded_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    pthread_rwlock_rdlock(&fork_guard);
    dl_iterate_phdr(visit, data);
    pthread_rwlock_unlock(&fork_guard);
}
