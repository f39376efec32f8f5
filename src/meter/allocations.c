/* cuMemAlloc and cuMemFree. The block query says what each cost; free memory is read only when a
 * block opens or closes, to check on it. */
#include "meter/operations.h"
#include "meter/steps.h"

enum {
    TRUST_SLOTS = 4096,
    AGREEMENTS_FOR_TRUST = 8,
    TRUSTED_CALLS = 64,
};

/* By site, under the recorder's lock: readings that agreed with the block, then calls since. */
static uint8_t trust[TRUST_SLOTS];

static bool is_reading_due(const Call *call, uint32_t site)
{
    uint8_t *count = &trust[site % TRUST_SLOTS];
    if (*count >= AGREEMENTS_FOR_TRUST && ++*count > AGREEMENTS_FOR_TRUST + TRUSTED_CALLS) {
        *count = AGREEMENTS_FOR_TRUST - 1;
    }
    return *count < AGREEMENTS_FOR_TRUST && (uint32_t)call->device->activity == 1;
}

static void check_block(Batch *batch, const Level *level)
{
    uint8_t *count = &trust[batch->event.site % TRUST_SLOTS];
    bool agrees = cmt_level_settle(batch, level);
    *count = !agrees ? 0 : *count < AGREEMENTS_FOR_TRUST ? *count + 1 : *count;
}

static bool before_alloc(Call *call)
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
        return (Mapping){
            .id = block->shape.id, .base = block->shape.base, .size = block->shape.size};
    }
    return (Mapping){.id = UINT64_C(1) << 62 | (batch->ledger->seq + 1),
                     .base = placement->address,
                     .size = is_measured && fall > (int64_t)placement->padded ? (uint64_t)fall
                                                                              : placement->padded};
}

static void record_piece(Batch *batch, const Placement *placement)
{
    const Mapping *mapping = &placement->first;
    uint16_t ordinal = batch->device->ordinal;
    if (!cmt_ledger_block(batch->ledger, mapping->id)) {
        cmt_record(CMT_EVENT(BlockEvent, EVENT_BLOCK, ordinal, .id = mapping->id,
                             .base = mapping->base, .size = mapping->size,
                             .context = cmt_context_id(batch->call->context)));
    }
    uint64_t room = mapping->base + mapping->size - placement->address;
    cmt_record(CMT_EVENT(PieceEvent, EVENT_PIECE, ordinal, batch->event.site, 0, mapping->id,
                         placement->address, placement->requested,
                         placement->padded < room ? placement->padded : room,
                         batch->ledger->seq + 1));
}

static void record_allocation(Call *call, uint64_t requested, uint64_t span)
{
    Device *device = call->device;
    Placement placement = {.address = cmt_call_output(call),
                           .requested = requested,
                           .padded = cmt_padded(device, span)};
    if (cmt_step_failed(call, requested) || !placement.address || span == 0) {
        return;
    }
    const Mapping *mapping = &placement.first;
    bool has_block = cmt_step_query(placement.address, &placement.first) && mapping->id;
    if (device->block_query == BLOCK_QUERY_UNTRIED) {
        device->block_query = has_block ? BLOCK_QUERY_WORKS : BLOCK_QUERY_MISSING;
    }
    call->stack = cmt_stack_capture(call->caller);
    Batch batch;
    if (!cmt_batch_open(&batch, call, device)) {
        return;
    }
    uint32_t site = cmt_batch_list(&batch, call->operation->kind, NULL);
    bool opens = has_block && !cmt_ledger_block(batch.ledger, mapping->id);
    bool reads = call->was_read_before || !has_block || (opens && is_reading_due(call, site));
    Level level;
    if (reads) {
        cmt_batch_drop(&batch);
        if (!cmt_step_open_measured(call, &batch, &level, opens ? (int64_t)mapping->size : 0)) {
            return;
        }
    }
    batch.event.requested = requested;
    batch.event.source = SOURCE_BLOCK;
    if (!has_block) {
        placement.first = infer_block(&batch, &level, &placement);
    }
    record_piece(&batch, &placement);
    if (reads) {
        check_block(&batch, &level);
    }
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

static bool before_free(Call *call)
{
    if (!cmt_step_enter(call)) {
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

void cmt_step_free(Call *call, bool may_shrink_pools)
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
    if (device != call->device) {
        cmt_batch_drop(&batch);
        cmt_call_leave(call);
        cmt_call_enter_device(call, device);
        call->was_read_before = false;
        if (!cmt_batch_open(&batch, call, device)) {
            return;
        }
    }
    uint32_t site = cmt_batch_list(&batch, SITE_FREE, NULL);
    bool reads = call->was_read_before || was_managed || (returned && is_reading_due(call, site));
    Level level;
    if (reads || (is_pooled && (may_shrink_pools || call->stack.from_pytorch))) {
        cmt_batch_drop(&batch);
        if (reads) {
            cmt_level_read(&level, device, -returned);
        } else {
            cmt_pools_read(&level.pools, device);
        }
        if (!cmt_batch_open(&batch, call, device)) {
            return;
        }
        cmt_batch_list(&batch, SITE_FREE, NULL);
        cmt_pools_record(&batch, &level.pools, 0);
    }
    batch.event.source = was_managed ? SOURCE_NONE : is_pooled ? SOURCE_POOL : SOURCE_BLOCK;
    cmt_batch_release(&batch, call->handle);
    if (was_managed) {
        cmt_level_claim(
            device, (Claim){.site = site, .account = ACCOUNT_MANAGED, .context = call->context});
    }
    if (reads) {
        check_block(&batch, &level);
    }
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
