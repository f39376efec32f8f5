/* The library's side of cumemtrace.h. */
#include "cumemtrace.h"
#include "meter/allocators.h"
#include "meter/moments.h"

static int mark(const char *name)
{
    return name && cmt_moments_mark(name);
}

static int write_report(const char *path)
{
    if (cmt_is_inside) {
        return 0;
    }
    cmt_moments_settle_all();
    int saved_errno = errno;
    cmt_is_inside = true;
    bool written = cmt_recorder_write_report(path);
    cmt_is_inside = false;
    errno = saved_errno;
    return written;
}

static int read_account(int device, cumemtrace_account *out, size_t size)
{
    Account now;
    int64_t total = 0;
    if (!out || !cmt_moments_read(device, &now, &total)) {
        return 0;
    }
#define AS_FIELD(NAME, name) .name##_bytes = now.balance.bytes[BUCKET_##NAME],
    const cumemtrace_account account = {.used_bytes = now.balance.used,
                                        .other_processes_bytes = now.balance.other_processes,
                                        .free_bytes =
                                            total - now.balance.used - now.balance.other_processes,
                                        .interval_peak_bytes = now.interval_peak,
                                        CMT_BUCKETS(AS_FIELD)};
    memset(out, 0, size);
    memcpy(out, &account, size < sizeof account ? size : sizeof account);
    return 1;
}

static void report_allocator(const char *name, int device, uint64_t allocated, uint64_t reserved)
{
    if (name) {
        cmt_allocators_report(device, name, allocated, reserved);
    }
}

__attribute__((visibility("default"))) const cumemtrace_functions cumemtrace_functions_v1 = {
    mark, write_report, read_account, report_allocator};
