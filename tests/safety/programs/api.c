/* Uses all of cumemtrace.h, and prints what each function returned. */
#include "program.h"

#include <cumemtrace.h>
#include <errno.h>
#include <inttypes.h>

#define SHOW(name, value) printf("%s %" PRId64 "\n", name, (int64_t)(value))

int main(void)
{
    cumemtrace_account account = {.used_bytes = -1, .requested_bytes = -1, .free_bytes = -1};
    SHOW("loaded", cumemtrace_is_loaded());
    SHOW("dlerror", dlerror() != NULL);
    SHOW("early-mark", cumemtrace_mark("early"));
    SHOW("early-report", cumemtrace_write_report("early.json"));
    SHOW("early-account", cumemtrace_read_account(0, &account));
    cumemtrace_report_allocator("early", 0, 1, 2);

    start_cuda();
    allocate(4 * MIB);
    errno = EDOM;
    cumemtrace_report_allocator("slab", 0, MIB, 4 * MIB);
    int marked = cumemtrace_mark("warm \"up\" <é>");
    int written = cumemtrace_write_report("now.json");
    int refused = cumemtrace_write_report("/dev/null/now.json");
    SHOW("errno-kept", errno == EDOM);
    SHOW("mark", marked);
    SHOW("report", written);
    SHOW("impossible-report", refused);

    CUDA(cuMemFree(allocate(16 * MIB)));
    allocate(40);
    SHOW("other-device", cumemtrace_read_account(1, &account));
    SHOW("negative-device", cumemtrace_read_account(-1, &account));
    SHOW("account", cumemtrace_read_account(0, &account));
    SHOW("used", account.used_bytes);
    SHOW("requested", account.requested_bytes);
    SHOW("free", account.free_bytes);
    SHOW("interval-peak", account.interval_peak_bytes);
    size_t free_bytes, total_bytes;
    CUDA(cuMemGetInfo(&free_bytes, &total_bytes));
    SHOW("driver-used", total_bytes - free_bytes);
    SHOW("driver-free", free_bytes);

    char long_name[1000] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    cumemtrace_mark(long_name);
    cumemtrace_mark(NULL);
    cumemtrace_read_account(0, NULL);
    cumemtrace_report_allocator(NULL, 0, 0, 0);
    cumemtrace_report_allocator(long_name, 1000, 0, 0);
}
