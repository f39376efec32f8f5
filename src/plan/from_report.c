/* A report's cudaMalloc and cudaFree calls as a script. */
#include "plan/script.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t seq;
    size_t index; /* into the script's calls */
    bool freed;
} Allocation;

typedef struct {
    Script *script;
    const Report *report;
    CMT_LIST(Allocation) allocations; /* by seq */
    const ReportCall *stopper;
    uint64_t failed_count, other_count;
    int64_t other_bytes, other_peak_bytes;
    bool has_context;
} Replay;

static bool has_kind(const Report *report, const ReportCall *call, const char *kind)
{
    const char *own = call->site == CMT_UNKNOWN ? NULL : report->sites.items[call->site].kind;
    return own && strcmp(own, kind) == 0;
}

static int compare_seq(const void *seq, const void *allocation)
{
    int64_t own = *(const int64_t *)seq;
    int64_t other = ((const Allocation *)allocation)->seq;
    return (own > other) - (own < other);
}

static const char *add_request(Replay *replay, const ReportCall *call)
{
    Script *script = replay->script;
    if (call->result != CUDA_SUCCESS && call != replay->stopper) {
        replay->failed_count++;
        return NULL;
    }
    *CMT_PUSH(script->arena, replay->allocations) =
        (Allocation){.seq = call->seq, .index = script->calls.count};
    return cmt_script_alloc(script, call->requested_bytes, (size_t)call->seq);
}

static void leave_out(Replay *replay, const ReportCall *call)
{
    /* The profile accounts for one context. */
    if (!replay->has_context && has_kind(replay->report, call, "context")) {
        replay->has_context = true;
    } else if (cmt_or_zero(call->delta_bytes) != 0) {
        replay->other_count++;
        replay->other_bytes += call->delta_bytes;
        if (replay->other_bytes > replay->other_peak_bytes) {
            replay->other_peak_bytes = replay->other_bytes;
        }
    }
}

static const char *add_call(Replay *replay, const ReportCall *call)
{
    if (has_kind(replay->report, call, "device")) {
        return add_request(replay, call);
    }
    Allocation *undone = NULL;
    if (call->result == CUDA_SUCCESS && call->frees != CMT_UNKNOWN &&
        replay->allocations.count > 0) {
        undone = bsearch(&call->frees, replay->allocations.items, replay->allocations.count,
                         sizeof *undone, compare_seq);
    }
    if (!undone || undone->freed) {
        leave_out(replay, call);
        return NULL;
    }
    undone->freed = true;
    return cmt_script_free(replay->script, undone->index, (size_t)call->seq);
}

static void add_notes(const Replay *replay, size_t calls_read)
{
    Script *script = replay->script;
    Arena *arena = script->arena;
    if (script->partial) {
        *CMT_PUSH(arena, script->notes) = cmt_arena_printf(
            arena, "The report lacks some calls, so the plan covers only its first %s.",
            cmt_grouped(calls_read).text);
    }
    if (replay->failed_count > 0) {
        *CMT_PUSH(arena, script->notes) =
            cmt_arena_printf(arena, "Requests that failed and are left out: %s.",
                             cmt_grouped(replay->failed_count).text);
    }
    if (replay->other_peak_bytes > 0) {
        *CMT_PUSH(arena, script->notes) = cmt_arena_printf(
            arena,
            "Other calls that moved memory (pools, arrays, modules and the like) are left out: %s. "
            "They held up to %s, which comes on top.",
            cmt_grouped(replay->other_count).text, cmt_bytes(replay->other_peak_bytes).text);
    }
}

/* How many calls come before the first that the report omitted. */
static size_t unbroken_count(const Report *report)
{
    const ReportCall *calls = report->calls.items;
    for (size_t i = 1; cmt_or_zero(report->calls_omitted) > 0 && i < report->calls.count; i++) {
        if (calls[i].seq != calls[i - 1].seq + 1) {
            return i;
        }
    }
    return report->calls.count;
}

/* The last request, if it ran out of memory: whether it would fit is the question to answer. */
static const ReportCall *find_stopper(const Report *report, size_t count, int64_t ordinal)
{
    while (count-- > 0) {
        const ReportCall *call = &report->calls.items[count];
        if (call->device == ordinal && has_kind(report, call, "device")) {
            bool plannable = call->requested_bytes <= CMT_PLAN_MOST_BYTES / 2;
            return call->result == CUDA_ERROR_OUT_OF_MEMORY && plannable ? call : NULL;
        }
    }
    return NULL;
}

const char *cmt_script_add_report(Script *script, const Report *report, int64_t ordinal)
{
    script->place_name = "seq";
    script->partial = !report->complete || cmt_or_zero(report->calls_omitted) > 0;
    size_t count = unbroken_count(report);
    Replay replay = {script, report, .stopper = find_stopper(report, count, ordinal)};
    const char *fault = NULL;
    for (size_t i = 0; i < count && !fault; i++) {
        const ReportCall *call = &report->calls.items[i];
        fault = call->device == ordinal ? add_call(&replay, call) : NULL;
    }
    script->left_out_bytes = replay.other_peak_bytes;
    add_notes(&replay, count);
    return fault;
}
