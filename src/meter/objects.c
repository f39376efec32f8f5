/* Things that are made and destroyed by handle, at a cost that only readings show: streams, pinned
 * host memory, managed memory and arrays. */
#include "cupti/cupti.h"
#include "meter/costs.h"
#include "meter/operations.h"

static void after_create(Call *call)
{
    const Operation *operation = call->operation;
    if (cmt_step_failed(call, call->bytes)) {
        return;
    }
    uint64_t cupti_time = 0;
    if (operation->object == OBJECT_MANAGED) {
        call->device->has_managed = true;
        cupti_time = cmt_cupti_time();
    }
    Batch batch;
    Level level;
    if (cmt_costs_open(call, &batch, &level, true)) {
        cmt_batch_add_object(&batch, operation->object,
                             call->out ? cmt_call_output(call) : call->handle, call->bytes,
                             call->context);
        if (cupti_time) {
            cmt_cupti_note_managed(batch.ledger, cmt_call_output(call), cupti_time);
        }
        cmt_costs_close(&batch, &level);
    }
}

/* What comes back is taken from the site that paid, in the context that it was paid in. */
static void after_destroy(Call *call)
{
    if (cmt_step_failed(call, 0)) {
        return;
    }
    uint64_t key = cmt_object_key(call->operation->object, call->handle);
    const Ledger *ledger = cmt_recorder_lock();
    if (!ledger) {
        return;
    }
    const Object *object = cmt_ledger_object(ledger, key);
    ObjectEvent made = object ? object->state : (ObjectEvent){0};
    cmt_recorder_unlock();

    Batch batch;
    Level level;
    call->bytes = made.bytes;
    if (!cmt_costs_open(call, &batch, &level, true)) {
        return;
    }
    Context *context = cmt_context_find((CUcontext)made.context);
    if (context && context->device == call->device) {
        call->device->claim.site = made.site;
        call->device->claim.context = context;
    }
    cmt_batch_release(&batch, key);
    cmt_costs_close(&batch, &level);
}

#define CREATES(site_kind, object_kind, ...)                                                       \
    {                                                                                              \
        cmt_step_enter_and_read, after_create, .kind = site_kind, .object = object_kind,           \
                                               __VA_ARGS__                                         \
    }
#define DESTROYS(object_kind, ...)                                                                 \
    {                                                                                              \
        cmt_step_enter_and_read, after_destroy, .kind = SITE_FREE, .object = object_kind,          \
                                                __VA_ARGS__                                        \
    }
#define AS_PAGE_TABLES .account = ITEM_PAGE_TABLES, .is_unlisted = true

const Operation cmt_stream_create = CREATES(SITE_STREAM, OBJECT_STREAM, .account = ITEM_STREAMS);
const Operation cmt_stream_destroy = DESTROYS(OBJECT_STREAM, .account = ITEM_STREAMS);
const Operation cmt_host_alloc = CREATES(SITE_PINNED, OBJECT_PINNED, AS_PAGE_TABLES);
const Operation cmt_host_free = DESTROYS(OBJECT_PINNED, AS_PAGE_TABLES);
const Operation cmt_alloc_managed =
    CREATES(SITE_MANAGED, OBJECT_MANAGED, .account = ACCOUNT_MANAGED);
const Operation cmt_array_create =
    CREATES(SITE_ARRAY, OBJECT_ARRAY, .account = ACCOUNT_ARRAY_PADDING);
const Operation cmt_array_destroy = DESTROYS(OBJECT_ARRAY, .account = ACCOUNT_ARRAY_HOLES);
const Operation cmt_graph_object_destroy = DESTROYS(OBJECT_GRAPH, .account = ITEM_GRAPHS);
