/* Stream-ordered allocations, and the calls at which their pools give memory back. */
#include "base/hot.h"
#include "meter/contexts.h"
#include "meter/graphs.h"
#include "meter/operations.h"
#include "meter/steps.h"

#include <stdlib.h>

/* The chunk of this thread's last allocation. While no pool has changed size, another one that
 * lies inside it needs no question to the driver. */
static _Thread_local struct {
    Mapping chunk;
    Device *device;
    uint64_t epoch;
} recent;

static bool lies_in_recent_chunk(const Placement *placement)
{
    uint64_t offset = placement->address - recent.chunk.base;
    return offset < recent.chunk.size && placement->padded <= recent.chunk.size - offset &&
           recent.epoch == atomic_load_explicit(&cmt_pools_epoch, memory_order_relaxed);
}

/* A pool may belong to another device than the current context's, even to one with no context. */
static void enter_device_of(Call *call, uint64_t address)
{
    int ordinal = call->device->ordinal;
    (void)CMT_ASK(cuPointerGetAttributes, 1,
                  &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL}, &(void *){&ordinal},
                  address);
    Device *device = cmt_device_open(ordinal);
    if (device && device != call->device) {
        cmt_call_leave(call);
        cmt_call_enter_device(call, device);
        call->was_read_before = false;
    }
}

static void record_allocation(Call *call, Placement *placement, const Level *level)
{
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        free(placement->chunks);
        return;
    }
    uint32_t site = cmt_batch_list(&batch, SITE_POOL, NULL);
    batch.event.requested = placement->requested;
    batch.event.source = SOURCE_POOL;
    if (level) {
        cmt_pools_record(&batch, &level->pools, site);
    }
    cmt_step_record_pieces(&batch, placement, site);
    if (level) {
        cmt_level_settle(&batch, level);
    }
    cmt_batch_close(&batch);
}

CMT_APART static void ask_and_record(Call *call, Placement *placement)
{
    if (!cmt_step_query(placement->address, &placement->first) && cmt_step_is_capturing(call)) {
        cmt_graphs_note_allocation(call);
        return;
    }
    enter_device_of(call, placement->address);
    placement->pool = placement->first.pool;
    cmt_pools_watch(call->device, placement->pool, call->stack.from_pytorch);
    cmt_step_place_in_chunks(placement);
    Level level;
    level.is_valid = false;
    if (call->was_read_before) {
        cmt_level_read(&level, call->device, 0);
    } else {
        cmt_pools_read(&level.pools, call->device);
    }
    record_allocation(call, placement, &level);
    recent.chunk = placement->first;
    recent.device = call->device;
    recent.epoch = cmt_pools_epoch;
}

CMT_HOT static void after_alloc_async(Call *call)
{
    Placement placement = {.address = cmt_call_output(call),
                           .requested = call->bytes,
                           .padded = cmt_padded(call->device, call->bytes),
                           .count = 1};
    if (cmt_step_failed(call, call->bytes) || !placement.address || call->bytes == 0) {
        return;
    }
    call->stack = cmt_stack_capture(call->caller);
    if (lies_in_recent_chunk(&placement) && recent.device == call->device &&
        !call->was_read_before && !call->stack.from_pytorch) {
        placement.first = recent.chunk;
        placement.pool = recent.chunk.pool;
        record_allocation(call, &placement, NULL);
    } else {
        ask_and_record(call, &placement);
    }
}

static void after_free_async(Call *call)
{
    /* A captured free happens when its graph is launched. */
    if (!cmt_step_failed(call, 0) &&
        !(call->device->has_graph_memory && cmt_step_is_capturing(call))) {
        cmt_step_free(call, false);
    }
}

/* Lists the call only if a pool changed or managed pages moved. */
static void record_release(Call *call, Device *device)
{
    cmt_call_enter_device(call, device);
    Level level;
    level.is_valid = false;
    if (device->has_managed || device->has_destroyed_pool || cmt_measures_every_call) {
        cmt_level_read(&level, device, 0);
    } else {
        cmt_pools_read(&level.pools, device);
    }
    bool is_listed = false;
    for (size_t i = 0; i < level.pools.count; i++) {
        is_listed |= level.pools.each[i].reserved != level.pools.each[i].pool->reserved;
    }
    if (is_listed) {
        call->stack = cmt_stack_capture(call->caller);
    }
    Batch batch;
    if ((is_listed || level.is_valid) && cmt_batch_open(&batch, call, device)) {
        if (is_listed) {
            cmt_batch_list(&batch, SITE_FREE, NULL);
            batch.event.source = SOURCE_POOL;
        }
        cmt_pools_record(&batch, &level.pools, 0);
        cmt_level_settle(&batch, &level);
        cmt_batch_close(&batch);
    }
    cmt_call_leave(call);
}

static bool can_move_at_synchronisation(const Device *device)
{
    return device->pool_count > 0 || device->has_managed || cmt_measures_every_call;
}

/* A wait is not counted as in progress: it can last, and would void other threads' readings. */
static bool before_synchronize(Call *call)
{
    call->context = cmt_contexts_current(call);
    return call->context && can_move_at_synchronisation(call->context->device);
}

static void after_synchronize(Call *call)
{
    if (call->result == CUDA_SUCCESS) {
        record_release(call, call->context->device);
    }
}

static void after_trim(Call *call)
{
    for (int ordinal = 0; call->result == CUDA_SUCCESS && ordinal < MOST_DEVICES; ordinal++) {
        Device *device = cmt_device(ordinal);
        if (device && device->pool_count > 0) {
            record_release(call, device);
        }
    }
}

static bool before_pool_destroy(Call *call)
{
    Device *device = cmt_pools_forget((CUmemoryPool)call->handle);
    if (device) {
        cmt_call_enter_device(call, device);
    }
    return device != NULL;
}

static void after_pool_destroy(Call *call)
{
    Batch batch;
    Level level;
    bool is_gone = call->result == CUDA_SUCCESS;
    if (!is_gone) {
        cmt_pools_watch(call->device, (CUmemoryPool)call->handle, false);
    } else if (cmt_step_open_measured(call, &batch, &level, 0)) {
        const Pool *pool = NULL;
        LL_SEARCH_SCALAR(batch.ledger->devices[call->device->ordinal]->pools, pool, state.pool,
                         call->handle);
        if (pool && pool->live > 0) {
            call->device->has_destroyed_pool = true;
        } else {
            cmt_record(
                CMT_EVENT(PoolEvent, EVENT_POOL, call->device->ordinal, .pool = call->handle));
        }
        batch.event.source = SOURCE_POOL;
        cmt_level_settle(&batch, &level);
        cmt_batch_close(&batch);
    }
}

const Operation cmt_alloc_async = {cmt_step_enter, after_alloc_async, .kind = SITE_POOL};
const Operation cmt_free_async = {cmt_step_enter_to_free, after_free_async, .kind = SITE_FREE};
const Operation cmt_synchronize = {before_synchronize, after_synchronize, .kind = SITE_FREE};
const Operation cmt_pool_trim = {cmt_step_watch, after_trim, .kind = SITE_FREE};
const Operation cmt_pool_destroy = {before_pool_destroy, after_pool_destroy, .kind = SITE_FREE};
