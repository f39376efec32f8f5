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

/* Zeros for an object that is not known. */
static ObjectEvent find_doomed(const Call *call)
{
    ObjectEvent made = {0};
    const Ledger *ledger = cmt_recorder_lock();
    if (ledger) {
        const Object *object =
            cmt_ledger_object(ledger, cmt_object_key(call->operation->object, call->handle));
        made = object ? object->state : made;
        cmt_recorder_unlock();
    }
    return made;
}

/* Its memory comes back on its own device, whichever context is current, if any. */
static bool before_destroy(Call *call)
{
    call->context = cmt_context_find((CUcontext)find_doomed(call).context);
    if (call->context) {
        cmt_call_enter_device(call, call->context->device);
    }
    return cmt_step_enter_and_read(call);
}

/* What comes back is taken from the site that paid. */
static void after_destroy(Call *call)
{
    if (cmt_step_failed(call, 0)) {
        return;
    }
    ObjectEvent made = find_doomed(call);
    Batch batch;
    Level level;
    call->bytes = made.bytes;
    if (!cmt_costs_open(call, &batch, &level, true)) {
        return;
    }
    if (made.site && made.context == cmt_context_id(call->context)) {
        call->device->claim.site = made.site;
    }
    cmt_batch_release(&batch, cmt_object_key(call->operation->object, call->handle));
    cmt_costs_close(&batch, &level);
}

#define CREATES(site_kind, object_kind, ...)                                                       \
    {                                                                                              \
        cmt_step_enter_and_read, after_create, .kind = site_kind, .object = object_kind,           \
                                               __VA_ARGS__                                         \
    }
#define DESTROYS(object_kind, ...)                                                                 \
    {                                                                                              \
        before_destroy, after_destroy, .kind = SITE_FREE, .object = object_kind, __VA_ARGS__       \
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
