#include "meter/steps.h"
#include "base/hot.h"

#include <stdlib.h>

bool cmt_step_watch(Call *call)
{
    (void)call;
    return true;
}

bool cmt_step_enter_and_read(Call *call)
{
    if (!call->device && !cmt_call_enter(call)) {
        return false;
    }
    cmt_level_read_before(call);
    return true;
}

CMT_HOT bool cmt_step_enter(Call *call)
{
    return cmt_measures_every_call ? cmt_step_enter_and_read(call) : cmt_call_enter(call);
}

CMT_HOT bool cmt_step_enter_to_free(Call *call)
{
    if (cmt_step_enter(call)) {
        return true;
    }
    for (int ordinal = 0; !call->device && ordinal < MOST_DEVICES; ordinal++) {
        if (cmt_device(ordinal)) {
            cmt_call_enter_device(call, cmt_device(ordinal));
        }
    }
    return call->device != NULL;
}

static void name_result(CUresult result)
{
    enum {
        MOST_RESULTS = 1024
    };
    static atomic_bool is_named[MOST_RESULTS];
    const char *name = NULL;
    if ((unsigned)result < MOST_RESULTS && !atomic_exchange(&is_named[result], true) &&
        CMT_ASK(cuGetErrorName, result, &name) && cmt_recorder_lock()) {
        cmt_record_fact(0, "result", "%d=%s", result, name);
        cmt_recorder_unlock();
    }
}

CMT_APART static void record_failure(Call *call, uint64_t requested)
{
    /* A program that frees from its destructors does so after the driver has gone. */
    if (call->result == CUDA_ERROR_DEINITIALIZED) {
        return;
    }
    name_result(call->result);
    call->stack = cmt_stack_capture(call->caller);
    call->ran_out = call->result == CUDA_ERROR_OUT_OF_MEMORY;
    bool reads = call->ran_out || call->was_read_before;
    Level level;
    if (reads) {
        cmt_level_read(&level, call->device, 0);
    }
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    cmt_batch_list(&batch, call->operation->kind, NULL);
    batch.event.requested = requested;
    batch.event.source = SOURCE_BLOCK;
    if (reads) {
        cmt_pools_record(&batch, &level.pools, 0);
        cmt_level_settle(&batch, &level);
    }
    if (call->ran_out) {
        cmt_batch_snapshot(&batch, MOMENT_OOM, NULL);
    }
    cmt_batch_close(&batch);
}

bool cmt_step_failed(Call *call, uint64_t requested)
{
    if (call->result != CUDA_SUCCESS) {
        record_failure(call, requested);
    }
    return call->result != CUDA_SUCCESS;
}

CMT_APART bool cmt_step_open_measured(Call *call, Batch *batch, Level *level,
                                      int64_t expected_change)
{
    cmt_level_read(level, call->device, expected_change);
    call->stack = cmt_stack_capture(call->caller);
    if (!cmt_batch_open(batch, call, call->device)) {
        return false;
    }
    cmt_pools_record(batch, &level->pools, cmt_batch_list(batch, call->operation->kind, NULL));
    return true;
}

bool cmt_step_query(uint64_t address, Mapping *mapping)
{
    /* The plural call is the faster, and answers zeros for what it does not know. */
    static CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                                               CU_POINTER_ATTRIBUTE_MAPPING_SIZE,
                                               CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
    *mapping = (Mapping){0};
    void *answers[] = {&mapping->base, &mapping->size, &mapping->pool};
    if (CMT_ASK(cuPointerGetAttributes, 3, attributes, answers, address) &&
        address - mapping->base < mapping->size) {
        return true;
    }
    mapping->size = 0;
    return false;
}

void cmt_step_place_in_chunks(Placement *placement)
{
    Mapping *first = &placement->first;
    uint64_t end = placement->address + placement->padded;
    placement->chunks = NULL;
    placement->count = 1;
    if (first->size == 0) {
        *first = (Mapping){.base = placement->address, .size = placement->padded};
    }
    size_t capacity = 0;
    Mapping last = *first;
    while (last.base + last.size < end) {
        uint64_t next = last.base + last.size;
        if (!cmt_step_query(next, &last) || last.base != next) {
            last = (Mapping){.base = next, .size = end - next};
        }
        if (placement->count >= capacity) {
            capacity = 4 * placement->count;
            Mapping *larger = realloc(placement->chunks, capacity * sizeof last);
            if (!larger) {
                cmt_recorder_stop(ENOMEM);
                return;
            }
            placement->chunks = larger;
        }
        placement->chunks[placement->count++] = last;
    }
}

void cmt_step_record_pieces(Batch *batch, Placement *placement, uint32_t site)
{
    uint16_t ordinal = batch->device->ordinal;
    uint64_t address = placement->address;
    uint64_t requested = placement->requested;
    uint64_t end = address + placement->padded;
    for (size_t i = 0; i < placement->count; i++) {
        const Mapping *chunk = i == 0 ? &placement->first : &placement->chunks[i];
        uint64_t id = cmt_block_id(chunk);
        if (!cmt_ledger_block(batch->ledger, id)) {
            cmt_record(CMT_EVENT(BlockEvent, EVENT_BLOCK, ordinal, .id = id, .base = chunk->base,
                                 .size = chunk->size, .pool = (uintptr_t)placement->pool));
        }
        uint64_t chunk_end = chunk->base + chunk->size;
        uint64_t padded = (end < chunk_end ? end : chunk_end) - address;
        uint64_t part = requested < padded ? requested : padded;
        uint32_t flags = (i > 0 ? PIECE_FOLLOWS : 0) | (end > chunk_end ? PIECE_CONTINUES : 0);
        cmt_record(CMT_EVENT(PieceEvent, EVENT_PIECE, ordinal, site, flags, id, address, part,
                             padded, batch->ledger->seq + 1));
        address += padded;
        requested -= part;
    }
    free(placement->chunks);
    placement->chunks = NULL;
}

CMT_APART bool cmt_step_is_capturing(const Call *call)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUstream stream = call->stream;
    if (!stream && strstr(call->entry->name, "_ptsz")) {
        stream = CU_STREAM_PER_THREAD;
    }
    return stream && CMT_ASK(cuStreamIsCapturing, stream, &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
