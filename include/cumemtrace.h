/* cumemtrace's optional interface for the profiled program: C99 or C++, nothing to link.
 * Without libcumemtrace.so preloaded, each function does nothing and returns 0.
 * All are thread-safe, and none may be called from a signal handler or a CUDA callback.
 *
 * Planning allocations needs no preloading; see cumemtrace_plan.h. */
#ifndef CUMEMTRACE_H
#define CUMEMTRACE_H

#include "cumemtrace_plan.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One device's account in bytes, as in a report's snapshot. Later versions only add to its end. */
typedef struct cumemtrace_account {
    int64_t used_bytes; /* the sum of the next seven */
    int64_t requested_bytes;
    int64_t context_bytes;
    int64_t granularity_bytes;
    int64_t fragmentation_bytes;
    int64_t pool_cache_bytes;
    int64_t managed_bytes;
    int64_t unattributed_bytes;
    int64_t other_processes_bytes;
    int64_t free_bytes;
    int64_t interval_peak_bytes; /* the highest used_bytes since the last mark */
} cumemtrace_account;

/* What the library exports as `cumemtrace_functions_v1`. Use the functions below. */
typedef struct cumemtrace_functions {
    int (*mark)(const char *name);
    int (*write_report)(const char *path);
    int (*read_account)(int device, cumemtrace_account *account, size_t size);
    void (*report_allocator)(const char *name, int device, uint64_t allocated, uint64_t reserved);
} cumemtrace_functions;

static inline const cumemtrace_functions *cumemtrace_find_functions(void)
{
    static const cumemtrace_functions absent = {0, 0, 0, 0};
    static const cumemtrace_functions *found;
    const cumemtrace_functions *functions = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!functions) {
        /* A null handle is RTLD_DEFAULT, which only _GNU_SOURCE declares. */
        functions = (const cumemtrace_functions *)dlsym(NULL, "cumemtrace_functions_v1");
        if (!functions) {
            dlerror();
            functions = &absent;
        }
        __atomic_store_n(&found, functions, __ATOMIC_RELAXED);
    }
    return functions->mark ? functions : NULL;
}

/* 1 if the library is loaded. */
static inline int cumemtrace_is_loaded(void)
{
    return cumemtrace_find_functions() != NULL;
}

/* Takes a snapshot of each device in use, under a name of up to 255 bytes. Returns 1, or 0 if
 * nothing is being recorded, as before the first context. */
static inline int cumemtrace_mark(const char *name)
{
    const cumemtrace_functions *functions = cumemtrace_find_functions();
    return functions ? functions->mark(name) : 0;
}

/* Writes the report as things stand, to `path` or if that is NULL to its usual place, and waits
 * for it. Returns 1 if it was written. */
static inline int cumemtrace_write_report(const char *path)
{
    const cumemtrace_functions *functions = cumemtrace_find_functions();
    return functions ? functions->write_report(path) : 0;
}

/* Returns 1 and fills `account`, or 0 and leaves it if the device is not in use. */
static inline int cumemtrace_read_account(int device, cumemtrace_account *account)
{
    const cumemtrace_functions *functions = cumemtrace_find_functions();
    return functions ? functions->read_account(device, account, sizeof *account) : 0;
}

/* For a sub-allocator: of the `reserved` bytes that it has taken from the driver, `allocated` are
 * handed out. Cheap enough to call at each change. Up to 8 names a device, of up to 31 bytes. */
static inline void cumemtrace_report_allocator(const char *name, int device, uint64_t allocated,
                                               uint64_t reserved)
{
    const cumemtrace_functions *functions = cumemtrace_find_functions();
    if (functions) {
        functions->report_allocator(name, device, allocated, reserved);
    }
}

#ifdef __cplusplus
}
#endif

#endif
