/* A lock for holds of well under a microsecond. It costs one atomic instruction where a mutex costs
 * two. A waiter naps at once: threads that meet here are already fighting over the driver's lock,
 * and spinning measured slower. */
#ifndef CMT_SESSION_LOCK_H
#define CMT_SESSION_LOCK_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    _Alignas(64) atomic_bool is_held;
} Lock;

/* In a program built with it, ThreadSanitizer sees this library's memcpy but not its atomics. */
extern void __tsan_acquire(void *) __attribute__((weak));
extern void __tsan_release(void *) __attribute__((weak));

__attribute__((noinline)) static void cmt_lock_wait(Lock *lock)
{
    int saved_errno = errno;
    do {
        /* Not through glibc, where it is a cancellation point. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000}, NULL);
    } while (atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire));
    errno = saved_errno;
}

static inline void cmt_lock(Lock *lock)
{
    if (atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire)) {
        cmt_lock_wait(lock);
    }
    if (__tsan_acquire) {
        __tsan_acquire(lock);
    }
}

static inline void cmt_unlock(Lock *lock)
{
    if (__tsan_release) {
        __tsan_release(lock);
    }
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

#endif
