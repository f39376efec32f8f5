/* What contexts cost. */
#include "meter/contexts.h"

#include "base/hot.h"
#include "meter/operations.h"
#include "meter/own_pid.h"
#include "meter/seen.h"
#include "meter/start.h"
#include "meter/steps.h"

#include <stdlib.h>

static bool is_primary_active(int ordinal)
{
    unsigned flags = 0;
    int active = 0;
    return CMT_ASK(cuDevicePrimaryCtxGetState, ordinal, &flags, &active) && active;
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

/* A device as it was before its first context. Threads may race to make that: the first to store
 * this read it before any of them had called the driver. Under the recorder's lock. */
typedef struct {
    bool is_valid;
    int64_t in_use;
    Listing listing;
    NvmlProcesses list;
} Prelude;
static Prelude *preludes[MOST_DEVICES];

static void take_prelude(Device *device)
{
    Level level;
    cmt_level_read_whole(&level, device);
    Prelude *prelude = malloc(sizeof *prelude);
    if (!prelude) {
        cmt_recorder_stop(ENOMEM);
        return;
    }
    *prelude =
        (Prelude){.is_valid = level.is_valid, .in_use = level.in_use, .listing = level.listing};
    cmt_nvml_processes(device->card, &prelude->list);
    Batch batch;
    if (cmt_batch_open(&batch, NULL, device)) {
        if (device->context_count == 0 && !preludes[device->ordinal]) {
            preludes[device->ordinal] = prelude;
            prelude = NULL;
            cmt_level_restart(&batch, &level);
        }
        /* Not ended: for now the neighbours have what cuInit took, which must not enter the
         * history. */
        cmt_batch_drop(&batch);
    }
    free(prelude);
}

static void drop_prelude(const Device *device)
{
    free(preludes[device->ordinal]);
    preludes[device->ordinal] = NULL;
}

static void identify(Device *device)
{
    NvmlProcesses *list = malloc(sizeof *list);
    if (!list) {
        cmt_recorder_stop(ENOMEM);
    } else if (cmt_nvml_processes(device->card, list) && cmt_recorder_lock()) {
        const Prelude *prelude = preludes[device->ordinal];
        if (device->context_count == 0 && !device->nvml_pid) {
            cmt_own_pid_find(device, prelude && prelude->is_valid ? &prelude->list : NULL, list);
        }
        cmt_recorder_unlock();
    }
    free(list);
}

typedef struct {
    int64_t listed, unlisted, init;
} Cost;

static Cost context_cost(const Batch *batch, const Level *after)
{
    const Device *device = batch->device;
    const Balance *balance = &cmt_account(batch->ledger, device)->balance;
    int64_t rise = after->in_use - balance->used - balance->other_processes;
    Cost cost = {.listed = rise};
    if (after->listing.has_own) {
        Listing earlier = {.neighbours_hold = device->neighbours_hold,
                           .neighbour_count = device->neighbour_count};
        cost.listed = cmt_level_listed_excess(device, balance, after->listing.own);
        cost.unlisted = unlisted_share(rise - cost.listed, earlier, after->listing, cost.listed);
    }
    const Prelude *prelude = preludes[device->ordinal];
    const Baseline *baseline = cmt_start_baseline(device);
    if (prelude && prelude->is_valid && baseline && device->context_cost == 0) {
        /* Pools and virtual memory need no context on their device. */
        int64_t early = prelude->in_use - (device->total - baseline->free_bytes) - balance->used;
        cost.init = unlisted_share(early, baseline->listing, prelude->listing, cost.listed);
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

static void record_cost(Batch *batch, Context *context, const Level *after)
{
    Device *device = batch->device;
    Cost cost = context_cost(batch, after);
    int64_t stacks = (int64_t)context->stack_limit * device->resident_threads;
    stacks = stacks < cost.listed ? stacks : cost.listed;
    charge(batch, ITEM_LOCAL_MEMORY, context, stacks);
    charge(batch, ITEM_BASE, context, cost.listed + cost.unlisted - stacks);
    charge(batch, ITEM_BASE, NULL, cost.init);
    context->unlisted = cost.unlisted;
    device->unlisted += cost.unlisted + cost.init;
    device->init_cost += cost.init;
    device->context_cost = device->context_cost ? device->context_cost : cost.listed;
    batch->event.source = after->listing.neighbour_count > 0 ? SOURCE_PROCESS : SOURCE_MEASURED;
    cmt_level_restart(batch, after);
}

/* Overlapping calls do not void these readings: none can use the context before it is known. */
static Context *record_creation(Call *call, CUcontext handle, bool is_primary)
{
    Device *device = call->device;
    Level after;
    size_t stack_limit = 0;
    CUcontext popped = NULL;
    if (!CMT_ASK(cuCtxPushCurrent_v2, handle)) {
        return NULL;
    }
    (void)CMT_ASK(cuCtxGetLimit, &stack_limit, CU_LIMIT_STACK_SIZE);
    if (device->context_count == 0 && !device->nvml_pid) {
        identify(device);
    }
    cmt_level_read_whole(&after, device);
    (void)CMT_ASK(cuCtxPopCurrent_v2, &popped);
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
            record_cost(&batch, context, &after);
        }
        drop_prelude(device);
        cmt_seen_forget_all();
    }
    cmt_batch_close(&batch);
    return context;
}

CMT_APART Context *cmt_contexts_adopt(const Call *call, CUcontext handle)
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
    Context *context = record_creation(&adoption, handle, is_primary_active(ordinal));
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
    } else {
        take_prelude(device);
    }
    return true;
}

static void after_create(Call *call)
{
    if (!cmt_step_failed(call, 0)) {
        record_creation(call, (CUcontext)cmt_call_output(call),
                        call->operation == &cmt_primary_retain);
    } else if (cmt_recorder_lock()) {
        drop_prelude(call->device);
        cmt_recorder_unlock();
    }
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
        /* Without NVML, the first context was charged for cuInit too, and that stays. */
        cmt_level_claim(device, (Claim){.site = batch.event.site, .account = ITEM_BASE});
        cmt_level_settle(&batch, &level);
    }
    cmt_batch_close(&batch);
}

const Operation cmt_context_create = {before_create, after_create, true, .kind = SITE_CONTEXT};
const Operation cmt_primary_retain = {before_create, after_create, true, .kind = SITE_CONTEXT};
const Operation cmt_context_destroy = {before_destroy, after_destroy, .kind = SITE_FREE};
const Operation cmt_primary_release = {before_release, after_destroy, .kind = SITE_FREE};
