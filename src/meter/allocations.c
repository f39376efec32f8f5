/* cuMemAlloc and cuMemFree. The block query says what each cost; free memory is read only when a
 * block opens or closes, to check on it. */
#include "base/hot.h"
#include "meter/operations.h"
#include "meter/steps.h"

enum {
    TRUST_SLOTS = 4096,
    AGREEMENTS_FOR_TRUST = 8,
    TRUSTED_CALLS = 1024,
};

/* By site, under the recorder's lock: readings that agreed with the block, then calls since. */
static uint16_t trust[TRUST_SLOTS];

static bool is_reading_due(const Call *call, uint32_t site)
{
    uint16_t *count = &trust[site % TRUST_SLOTS];
    if (*count >= AGREEMENTS_FOR_TRUST && ++*count > AGREEMENTS_FOR_TRUST + TRUSTED_CALLS) {
        *count = AGREEMENTS_FOR_TRUST - 1;
    }
    return *count < AGREEMENTS_FOR_TRUST && (uint32_t)call->device->activity == 1;
}

static void check_block(Batch *batch, const Level *level)
{
    uint16_t *count = &trust[batch->event.site % TRUST_SLOTS];
    bool agrees = cmt_level_settle(batch, level);
    *count = !agrees ? 0 : *count < AGREEMENTS_FOR_TRUST ? *count + 1 : *count;
}

CMT_HOT static bool before_alloc(Call *call)
{
    if (!cmt_step_enter(call)) {
        return false;
    }
    if (call->device->block_query != BLOCK_QUERY_WORKS && !call->was_read_before) {
        cmt_level_read_before(call);
    }
    return true;
}

static bool fits(const Block *block, const Placement *placement)
{
    return placement->address - block->shape.base + placement->padded <= block->shape.size;
}

/* With no block query, a fall in free memory opens a block, and no fall joins one. */
static Mapping infer_block(Batch *batch, const Level *level, const Placement *placement)
{
    int64_t fall = 0;
    bool is_measured = batch->call->was_read_before && cmt_call_was_alone(batch->call) &&
                       cmt_level_excess(batch, level, &fall);
    batch->event.source = is_measured ? SOURCE_BLOCK : SOURCE_NONE;
    const Block *block =
        is_measured && fall > 0 ? NULL : cmt_ledger_block_around(batch->ledger, placement->address);
    if (block && !block->pool && block->shape.head.device == batch->device->ordinal &&
        fits(block, placement)) {
        return (Mapping){.base = block->shape.base, .size = block->shape.size};
    }
    return (Mapping){.base = placement->address,
                     .size = is_measured && fall > (int64_t)placement->padded ? (uint64_t)fall
                                                                              : placement->padded};
}

static void record_piece(Batch *batch, const Placement *placement, bool is_open)
{
    const Mapping *mapping = &placement->first;
    uint16_t ordinal = batch->device->ordinal;
    uint64_t id = cmt_block_id(mapping);
    if (!is_open && !cmt_ledger_block(batch->ledger, id)) {
        cmt_record(CMT_EVENT(BlockEvent, EVENT_BLOCK, ordinal, .id = id, .base = mapping->base,
                             .size = mapping->size,
                             .context = cmt_context_id(batch->call->context)));
    }
    uint64_t room = mapping->base + mapping->size - placement->address;
    cmt_record(CMT_EVENT(PieceEvent, EVENT_PIECE, ordinal, batch->event.site, 0, id,
                         placement->address, placement->requested,
                         placement->padded < room ? placement->padded : room,
                         batch->ledger->seq + 1));
}

/* The block query takes a lock of the driver's, which busy threads fight over. An allocation that
 * lies inside an open block of one page needs none. */
static bool find_open_block(const Batch *batch, Placement *placement)
{
    uint64_t size = (uint64_t)batch->device->page_size;
    placement->first = (Mapping){.base = placement->address & -size, .size = size};
    const Block *block = cmt_ledger_block(batch->ledger, cmt_block_id(&placement->first));
    return block && block->shape.context == cmt_context_id(batch->call->context) &&
           fits(block, placement);
}

CMT_APART CMT_HOT static void ask_and_record(Call *call, Placement *placement)
{
    Device *device = call->device;
    const Mapping *mapping = &placement->first;
    bool has_block = cmt_step_query(placement->address, &placement->first);
    if (device->block_query == BLOCK_QUERY_UNTRIED) {
        device->block_query = has_block ? BLOCK_QUERY_WORKS : BLOCK_QUERY_MISSING;
    }
    Batch batch;
    if (!cmt_batch_open(&batch, call, device)) {
        return;
    }
    uint32_t site = cmt_batch_list(&batch, call->operation->kind, NULL);
    bool opens = has_block && !cmt_ledger_block(batch.ledger, cmt_block_id(mapping));
    bool reads = call->was_read_before || !has_block || (opens && is_reading_due(call, site));
    Level level;
    if (reads) {
        cmt_batch_drop(&batch);
        if (!cmt_step_open_measured(call, &batch, &level, opens ? (int64_t)mapping->size : 0)) {
            return;
        }
    }
    batch.event.requested = placement->requested;
    batch.event.source = SOURCE_BLOCK;
    if (!has_block) {
        placement->first = infer_block(&batch, &level, placement);
    }
    record_piece(&batch, placement, false);
    if (reads) {
        check_block(&batch, &level);
    }
    cmt_batch_close(&batch);
}

CMT_HOT static void record_allocation(Call *call, uint64_t requested, uint64_t span)
{
    Placement placement = {.address = cmt_call_output(call),
                           .requested = requested,
                           .padded = cmt_padded(call->device, span)};
    if (cmt_step_failed(call, requested) || !placement.address || span == 0) {
        return;
    }
    call->stack = cmt_stack_capture(call->caller);
    if (call->was_read_before || placement.padded > (uint64_t)call->device->page_size) {
        ask_and_record(call, &placement);
        return;
    }
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    if (!find_open_block(&batch, &placement)) {
        cmt_batch_drop(&batch);
        ask_and_record(call, &placement);
        return;
    }
    cmt_batch_list(&batch, call->operation->kind, NULL);
    batch.event.requested = requested;
    batch.event.source = SOURCE_BLOCK;
    record_piece(&batch, &placement, true);
    cmt_batch_close(&batch);
}

static void after_alloc(Call *call)
{
    record_allocation(call, call->bytes, call->bytes);
}

static void after_alloc_pitch(Call *call)
{
    uint64_t requested = 0;
    if (__builtin_mul_overflow(call->bytes, call->rows, &requested)) {
        requested = UINT64_MAX;
    }
    bool has_pitch = call->result == CUDA_SUCCESS && call->second_out;
    record_allocation(call, requested,
                      has_pitch ? *(const size_t *)call->second_out * call->rows : requested);
}

static bool is_managed(const Ledger *ledger, uint64_t address)
{
    const Object *object = cmt_ledger_object(ledger, address);
    return object && object->state.kind == OBJECT_MANAGED;
}

CMT_HOT static bool before_free(Call *call)
{
    if (!cmt_step_enter_to_free(call)) {
        return false;
    }
    bool reads = call->device->block_query == BLOCK_QUERY_MISSING;
    /* This is the last chance to see the pages that kernels brought in. */
    const Ledger *ledger = call->device->has_managed ? cmt_recorder_lock() : NULL;
    if (ledger) {
        reads |= is_managed(ledger, call->handle);
        cmt_recorder_unlock();
    }
    if (reads && !call->was_read_before) {
        cmt_level_read_before(call);
    }
    return true;
}

/* Any context can free what another allocated, on any device. */
static Device *device_holding(const Ledger *ledger, const Piece *piece, const Call *call)
{
    const Object *object = piece ? NULL : cmt_ledger_object(ledger, call->handle);
    return piece    ? cmt_device(piece->share->block->shape.head.device)
           : object ? cmt_device(object->state.head.device)
                    : call->device;
}

CMT_APART static void read_and_free(Call *call, Device *device, bool reads, int64_t returned,
                                    Source source)
{
    if (device != call->device) {
        cmt_call_leave(call);
        cmt_call_enter_device(call, device);
        call->was_read_before = false;
    }
    Level level;
    if (reads) {
        cmt_level_read(&level, device, -returned);
    } else {
        cmt_pools_read(&level.pools, device);
    }
    Batch batch;
    if (!cmt_batch_open(&batch, call, device)) {
        return;
    }
    uint32_t site = cmt_batch_list(&batch, SITE_FREE, NULL);
    cmt_pools_record(&batch, &level.pools, 0);
    batch.event.source = source;
    if (is_managed(batch.ledger, call->handle)) {
        cmt_level_claim(
            device, (Claim){.site = site, .account = ACCOUNT_MANAGED, .context = call->context});
    }
    cmt_batch_release(&batch, call->handle);
    if (reads) {
        check_block(&batch, &level);
    }
    cmt_batch_close(&batch);
}

CMT_HOT void cmt_step_free(Call *call, bool may_shrink_pools)
{
    call->stack = cmt_stack_capture(call->caller);
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    const Piece *piece = cmt_ledger_piece(batch.ledger, call->handle);
    const Block *block = piece ? piece->share->block : NULL;
    Device *device = device_holding(batch.ledger, piece, call);
    bool is_pooled = block && block->pool;
    bool was_managed = !piece && is_managed(batch.ledger, call->handle);
    int64_t returned = block && !is_pooled && block->count == 1 ? (int64_t)block->shape.size : 0;
    Source source = was_managed ? SOURCE_NONE : is_pooled ? SOURCE_POOL : SOURCE_BLOCK;
    uint32_t site = cmt_batch_list(&batch, SITE_FREE, NULL);
    bool reads = call->was_read_before || was_managed ||
                 (is_pooled && device->has_destroyed_pool) ||
                 (returned && is_reading_due(call, site));
    if (reads || device != call->device ||
        (is_pooled && (may_shrink_pools || call->stack.from_pytorch))) {
        cmt_batch_drop(&batch);
        read_and_free(call, device, reads, returned, source);
        return;
    }
    batch.event.source = source;
    cmt_batch_release(&batch, call->handle);
    cmt_batch_close(&batch);
}

static void after_free(Call *call)
{
    if (!cmt_step_failed(call, 0)) {
        cmt_step_free(call, true);
    }
}

const Operation cmt_alloc = {before_alloc, after_alloc, .kind = SITE_DEVICE};
const Operation cmt_alloc_pitch = {before_alloc, after_alloc_pitch, .kind = SITE_PITCHED};
const Operation cmt_free = {before_free, after_free, .kind = SITE_FREE};
