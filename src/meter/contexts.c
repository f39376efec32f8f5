/* What contexts cost, and how NVML knows this process. */
#include "meter/contexts.h"

#include "meter/operations.h"
#include "meter/seen.h"
#include "meter/start.h"
#include "meter/steps.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_primary_active(int ordinal)
{
    unsigned flags = 0;
    int active = 0;
    return CMT_ASK(cuDevicePrimaryCtxGetState, ordinal, &flags, &active) && active;
}

static bool lists(const NvmlProcesses *list, uint32_t pid)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->each[i].pid == pid && list->each[i].bytes >= 0) {
            return true;
        }
    }
    return false;
}

/* In a container NVML may list host ids. Then ours is the one that came with the context, if only
 * one did. */
static uint32_t find_own_pid(const Level *before, const Level *after)
{
    if (!after->has_list) {
        return 0;
    }
    for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
        const Device *other = cmt_device(ordinal);
        if (other && other->nvml_pid && lists(&after->list, other->nvml_pid)) {
            return other->nvml_pid;
        }
    }
    if (lists(&after->list, (uint32_t)getpid())) {
        return (uint32_t)getpid();
    }
    uint32_t newcomer = 0;
    size_t newcomers = 0;
    for (size_t i = 0; before && before->has_list && i < after->list.count; i++) {
        uint32_t pid = after->list.each[i].pid;
        if (lists(&after->list, pid) && !lists(&before->list, pid)) {
            newcomer = pid;
            newcomers++;
        }
    }
    return newcomers == 1 ? newcomer : 0;
}

static void identify(Device *device, const Level *before, const Level *after)
{
    uint32_t pid = device->nvml_pid ? 0 : find_own_pid(before, after);
    if (pid && cmt_recorder_lock()) {
        if (device->context_count == 0) {
            device->nvml_pid = pid;
            cmt_record_fact(device->ordinal, "device.attribution",
                            pid == (uint32_t)getpid() ? "process" : "process-inferred");
        }
        cmt_recorder_unlock();
    }
}

static Listing listing_of(const Level *level, const Device *device)
{
    return level->has_list ? cmt_level_listing(&level->list, device->nvml_pid) : (Listing){0};
}

/* The part of a rise in use that no neighbour is listed for. It is ours if the neighbours are the
 * same and it is small beside the context: one that is still starting up is not listed yet. */
static int64_t unlisted_share(int64_t rise, Listing before, Listing after, int64_t context_cost)
{
    int64_t share = rise - (after.neighbours_hold - before.neighbours_hold);
    int64_t most = after.neighbour_count == 0 ? context_cost / 8 : context_cost / 32;
    return before.neighbour_count == after.neighbour_count && share > 0 && share <= most ? share
                                                                                         : 0;
}

typedef struct {
    int64_t listed, unlisted, init;
} Cost;

static Cost context_cost(const Batch *batch, const Level *before, const Level *after)
{
    const Device *device = batch->device;
    const Balance *balance = &cmt_account(batch->ledger, device)->balance;
    bool has_before = before && before->is_valid;
    Listing earlier = has_before ? listing_of(before, device) : (Listing){0};
    Listing later = listing_of(after, device);
    Cost cost = {0};
    if (!later.has_own) {
        cost.listed = after->in_use -
                      (has_before ? before->in_use : balance->used + balance->other_processes);
    } else {
        cost.listed = later.own + device->unlisted + device->doubtful +
                      balance->bytes[BUCKET_MANAGED] - balance->used;
        if (has_before) {
            cost.unlisted = unlisted_share(after->in_use - before->in_use - cost.listed, earlier,
                                           later, cost.listed);
        }
    }
    const Baseline *baseline = cmt_start_baseline(device);
    if (has_before && baseline && device->context_cost == 0) {
        cost.init = unlisted_share(before->in_use - (device->total - baseline->free_bytes),
                                   baseline->listing, earlier, cost.listed);
    }
    cost.listed = cost.listed > 0 ? cost.listed : 0;
    return cost;
}

static void charge(const Batch *batch, ContextItem item, const Context *context, int64_t bytes)
{
    if (bytes > 0) {
        cmt_record(CMT_EVENT(ChargeEvent, EVENT_CHARGE, batch->device->ordinal, batch->event.site,
                             item, cmt_context_id(context), bytes));
    }
}

static void record_cost(Batch *batch, Context *context, const Level *before, const Level *after)
{
    Device *device = batch->device;
    Cost cost = context_cost(batch, before, after);
    int64_t stacks = (int64_t)context->stack_limit * device->resident_threads;
    stacks = stacks < cost.listed ? stacks : cost.listed;
    charge(batch, ITEM_LOCAL_MEMORY, context, stacks);
    charge(batch, ITEM_BASE, context, cost.listed + cost.unlisted - stacks);
    charge(batch, ITEM_BASE, NULL, cost.init);
    context->unlisted = cost.unlisted;
    device->unlisted += cost.unlisted + cost.init;
    device->init_cost += cost.init;
    device->context_cost = device->context_cost ? device->context_cost : cost.listed;
    batch->event.source =
        listing_of(after, device).neighbour_count > 0 ? SOURCE_PROCESS : SOURCE_MEASURED;
    cmt_level_restart(batch, after);
}

/* Overlapping calls do not void these readings: none can use the context before it is known. */
static Context *record_creation(Call *call, CUcontext handle, bool is_primary, const Level *before)
{
    Device *device = call->device;
    Level after;
    size_t stack_limit = 0;
    CUcontext popped = NULL;
    if (!CMT_ASK(cuCtxPushCurrent_v2, handle)) {
        return NULL;
    }
    (void)CMT_ASK(cuCtxGetLimit, &stack_limit, CU_LIMIT_STACK_SIZE);
    cmt_level_read_whole(&after, device);
    if (device->context_count == 0 && !device->nvml_pid) {
        identify(device, before, &after);
        cmt_level_read_whole(&after, device);
    }
    (void)CMT_ASK(cuCtxPopCurrent_v2, &popped);
    cmt_seen_forget_all();
    call->stack = cmt_stack_capture(call->caller);
    Batch batch;
    if (!cmt_batch_open(&batch, call, device)) {
        return NULL;
    }
    Context *context = cmt_context_find(handle);
    if (!context && (context = cmt_context_add(handle, device, NULL, is_primary))) {
        context->stack_limit = stack_limit;
        cmt_batch_list(&batch, SITE_CONTEXT, NULL);
        cmt_record(CMT_EVENT(ContextEvent, EVENT_CONTEXT, device->ordinal, cmt_context_id(context),
                             CONTEXT_CREATED));
        if (after.is_valid) {
            record_cost(&batch, context, before, &after);
        }
    }
    cmt_batch_close(&batch);
    return context;
}

Context *cmt_contexts_adopt(const Call *call, CUcontext handle)
{
    /* The runtime makes the primary context current before it exists; that has no stack limit. */
    CUdevice ordinal = 0;
    size_t limit = 0;
    Device *device =
        CMT_ASK(cuCtxGetDevice, &ordinal) && CMT_ASK(cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE)
            ? cmt_device_open(ordinal)
            : NULL;
    if (!device) {
        return NULL;
    }
    Context *primary = cmt_context_on(device, true);
    if (primary) {
        Context *context = NULL;
        if (cmt_recorder_lock()) {
            context = cmt_context_find(handle);
            context = context ? context : cmt_context_add(handle, device, primary, false);
            cmt_recorder_unlock();
        }
        return context;
    }
    Call adoption = {.entry = call->entry, .caller = call->caller};
    cmt_call_enter_device(&adoption, device);
    Context *context = record_creation(&adoption, handle, is_primary_active(ordinal), NULL);
    cmt_call_leave(&adoption);
    return context;
}

static bool before_create(Call *call)
{
    size_t total = 0;
    if (!CMT_ASK(cuDeviceTotalMem_v2, &total, call->ordinal) || !cmt_start_recording()) {
        return false;
    }
    Device *device = cmt_device_open(call->ordinal);
    if (!device || (call->operation == &cmt_primary_retain && cmt_context_on(device, true))) {
        return false;
    }
    cmt_call_enter_device(call, device);
    if (device->context_count > 0) {
        cmt_level_read_before(call);
    }
    call->scratch = malloc(sizeof(Level));
    if (!call->scratch) {
        cmt_recorder_stop(ENOMEM);
        return false;
    }
    cmt_level_read_whole(call->scratch, device);
    return true;
}

static void after_create(Call *call)
{
    Batch batch;
    if (call->result == CUDA_SUCCESS) {
        record_creation(call, (CUcontext)cmt_call_output(call),
                        call->operation == &cmt_primary_retain, call->scratch);
        return;
    }
    if (call->device->context_count == 0 && cmt_batch_open(&batch, call, call->device)) {
        cmt_level_restart(&batch, call->scratch);
        cmt_batch_close(&batch);
    }
    cmt_step_failed(call, 0);
}

static bool enter_doomed(Call *call, Context *context)
{
    if (!context) {
        return false;
    }
    call->context = context;
    cmt_call_enter_device(call, context->device);
    cmt_level_read_before(call);
    return true;
}

static bool before_destroy(Call *call)
{
    Context *context = cmt_context_find((CUcontext)call->handle);
    return context && cmt_context_id(context) == call->handle && enter_doomed(call, context);
}

static bool before_release(Call *call)
{
    const Device *device = cmt_device(call->ordinal);
    unsigned flags = 0;
    int active = 0;
    /* At exit the runtime lets go after the driver is down, when NVML would show it all gone. */
    return device && CMT_ASK(cuDevicePrimaryCtxGetState, call->ordinal, &flags, &active) &&
           enter_doomed(call, cmt_context_on(device, true));
}

static void after_destroy(Call *call)
{
    Device *device = call->device;
    Context *context = call->context;
    if (call->result != CUDA_SUCCESS ||
        (context->is_primary && is_primary_active(device->ordinal))) {
        return;
    }
    cmt_seen_forget_all();
    call->stack = cmt_stack_capture(call->caller);
    if (!cmt_recorder_lock()) {
        return;
    }
    uint64_t id = cmt_context_id(context);
    if (id) {
        cmt_context_remove(context);
        device->unlisted -= context->unlisted;
    }
    cmt_recorder_unlock();
    Level level;
    cmt_level_read_whole(&level, device);
    Batch batch;
    if (!id || !cmt_batch_open(&batch, call, device)) {
        return;
    }
    cmt_batch_list(&batch, SITE_FREE, NULL);
    bool was_last = device->context_count == 0;
    cmt_record(CMT_EVENT(ContextEvent, EVENT_CONTEXT, device->ordinal, id,
                         was_last ? LAST_CONTEXT_DESTROYED : CONTEXT_DESTROYED));
    cmt_pools_record(&batch, &level.pools, 0);
    if (was_last) {
        device->unlisted = device->init_cost;
        const Balance *balance = &cmt_account(batch.ledger, device)->balance;
        int64_t other = balance->other_processes;
        cmt_level_restart(&batch, &level);
        bool agrees = level.is_valid && balance->other_processes == other && !device->doubtful;
        batch.event.source = agrees ? SOURCE_MEASURED : SOURCE_NONE;
    } else {
        cmt_level_settle(&batch, &level);
    }
    cmt_batch_close(&batch);
}

const Operation cmt_context_create = {before_create, after_create, true, .kind = SITE_CONTEXT};
const Operation cmt_primary_retain = {before_create, after_create, true, .kind = SITE_CONTEXT};
const Operation cmt_context_destroy = {before_destroy, after_destroy, .kind = SITE_FREE};
const Operation cmt_primary_release = {before_release, after_destroy, .kind = SITE_FREE};
