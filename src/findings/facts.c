#include "findings/facts.h"

#include "report/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

const char *cmt_moment_phrase(Arena *arena, const Report *report, const ReportSnapshot *moment)
{
    if (cmt_is(moment->kind, "peak")) {
        return "at the peak";
    }
    if (cmt_is(moment->kind, "exit")) {
        return cmt_is(report->process.ended, "exit")      ? "at exit"
               : cmt_is(report->process.ended, "running") ? "at the latest call"
                                                          : "at the last call";
    }
    if (cmt_is(moment->kind, "oom")) {
        return "when memory ran out";
    }
    return moment->name
               ? cmt_arena_printf(arena, "at mark '%s'", moment->name)
               : cmt_arena_printf(arena, "at %.2f s", (double)cmt_or_zero(moment->time_ns) / 1e9);
}

FrameworkCache cmt_framework_cache(const ReportSnapshot *moment)
{
    FrameworkCache cache = {0};
    int64_t most = -1;
    CMT_EACH (allocator, moment->allocators) {
        if (cmt_is(allocator->backing, "pool") || allocator->allocated_bytes < 0 ||
            allocator->reserved_bytes < allocator->allocated_bytes) {
            continue;
        }
        int64_t idle = allocator->reserved_bytes - allocator->allocated_bytes;
        cache.bytes += idle;
        if (idle > most) {
            most = idle;
            cache.largest = allocator;
        }
    }
    /* An allocator's figures can be one call behind the driver's. */
    int64_t requested = cmt_or_zero(moment->bytes[BUCKET_REQUESTED]);
    cache.bytes = cache.bytes > requested ? requested : cache.bytes;
    return cache;
}

const char *cmt_neighbour_label(Arena *arena, const ReportNeighbour *neighbour)
{
    if (neighbour->pid < 0) {
        return neighbour->name ? basename(neighbour->name) : "unknown";
    }
    return neighbour->name ? cmt_arena_printf(arena, "%s [%" PRId64 "]", basename(neighbour->name),
                                              neighbour->pid)
                           : cmt_arena_printf(arena, "pid %" PRId64, neighbour->pid);
}

bool cmt_is_device_request(const Report *report, int64_t site, uint64_t bytes)
{
    return !cmt_is_negative_size(bytes) &&
           (site < 0 || !cmt_is(report->sites.items[site].kind, "pinned"));
}

const ReportSnapshot *cmt_device_shortage(const Report *report, const ReportDevice *device,
                                          bool first)
{
    const ReportSnapshot *found = NULL;
    CMT_EACH (moment, device->snapshots) {
        if (cmt_is(moment->kind, "oom") && !(first && found) &&
            cmt_is_device_request(report, moment->site, moment->asked_bytes)) {
            found = moment;
        }
    }
    return found;
}

/* A known library has a name of its own in `library`; other code goes by its file's. */
bool cmt_site_is_own(const Report *report, const ReportSite *site)
{
    if (!site->library || cmt_is(site->library, report->process.program)) {
        return true;
    }
    CMT_EACH (frame, site->stack) {
        int64_t module = *frame < 0 ? CMT_UNKNOWN : report->frames.items[*frame].module;
        const char *path = module < 0 ? NULL : report->modules.items[module].path;
        if (path && cmt_is(basename(path), site->library)) {
            return true;
        }
    }
    return false;
}

static int largest_neighbour_first(const void *left, const void *right)
{
    const ReportNeighbour *a = left;
    const ReportNeighbour *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1)
                                : (a->pid > b->pid) - (a->pid < b->pid);
}

const ReportNeighbour *cmt_sorted_neighbours(Arena *arena, const ReportSnapshot *moment)
{
    ReportNeighbour *sorted = CMT_NEW(arena, ReportNeighbour, moment->other_processes.count);
    size_t count = 0;
    CMT_EACH (neighbour, moment->other_processes) {
        sorted[count++] = *neighbour;
    }
    qsort(sorted, count, sizeof *sorted, largest_neighbour_first);
    return sorted;
}

#define AUTOGRAD_NODES "torch::autograd::generated::"

static bool is_in_backward_pass(const Report *report, const ReportSite *site)
{
    CMT_EACH (frame, site->stack) {
        const char *function = *frame < 0 ? NULL : report->frames.items[*frame].function;
        if (function && strstr(function, "torch::autograd::Engine::") == function) {
            return true;
        }
    }
    return false;
}

const char *cmt_site_place(Arena *arena, const Report *report, int64_t site)
{
    const ReportSite *at = site < 0 ? NULL : &report->sites.items[site];
    const ReportFrame *frame = at && at->location >= 0 ? &report->frames.items[at->location] : NULL;
    if (frame && frame->file && frame->line > 0 && cmt_is(frame->function, "<module>")) {
        return cmt_arena_printf(arena, "%s:%" PRId64, basename(frame->file), frame->line);
    }
    const char *node = frame && frame->function ? strstr(frame->function, AUTOGRAD_NODES) : NULL;
    if (node) {
        node += strlen(AUTOGRAD_NODES);
        return cmt_arena_printf(arena, "autograd's %.*s", (int)strcspn(node, ":("), node);
    }
    /* Where no frame is the user's, the location is the innermost. */
    if (frame && !frame->file && at->stack.count > 1 && at->location == at->stack.items[0] &&
        !cmt_site_is_own(report, at)) {
        return is_in_backward_pass(report, at)
                   ? "autograd's backward pass"
                   : cmt_arena_printf(arena, "%s's own code", at->library);
    }
    return cmt_site_label(arena, report, site);
}

const char *cmt_allocator_name(const ReportAllocator *allocator)
{
    if (!allocator->name) {
        return "an allocator";
    }
    return strcasecmp(allocator->name, "pytorch") == 0 ? "PyTorch" : allocator->name;
}
