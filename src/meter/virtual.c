/* The virtual memory API, and memory imported from other processes. A handle's memory lasts while
 * it has a reference or a mapping. */
#include "meter/costs.h"
#include "meter/operations.h"

static bool before_create(Call *call)
{
    const CUmemAllocationProp *properties = call->description;
    if (!properties || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
        call->operation = &cmt_page_tables;
        return cmt_step_enter_and_read(call);
    }
    Device *device = cmt_device_open(properties->location.id);
    if (!device) {
        return false;
    }
    cmt_call_enter_device(call, device);
    if (cmt_measures_every_call) {
        cmt_level_read_before(call);
    }
    return true;
}

static void after_create(Call *call)
{
    Batch batch;
    Level level;
    if (!cmt_step_failed(call, call->bytes) &&
        cmt_step_open_measured(call, &batch, &level, (int64_t)call->bytes)) {
        cmt_batch_add_object(&batch, OBJECT_PHYSICAL, cmt_call_output(call), call->bytes, NULL);
        batch.event.source = SOURCE_BLOCK;
        cmt_level_settle(&batch, &level);
        cmt_batch_close(&batch);
    }
}

/* Enters the device of the object, or of what it maps. False for an object that is not known. */
static bool enter_device_of(Call *call, uint64_t key)
{
    const Ledger *ledger = cmt_recorder_lock();
    if (!ledger) {
        return false;
    }
    const Object *object = cmt_ledger_object(ledger, key);
    Device *device = object ? cmt_device(object->state.head.device) : NULL;
    cmt_recorder_unlock();
    if (device) {
        cmt_call_enter_device(call, device);
    }
    return device != NULL;
}

static bool before_release(Call *call)
{
    return enter_device_of(call, cmt_object_key(OBJECT_PHYSICAL, call->handle));
}

static bool before_map(Call *call)
{
    return enter_device_of(call, cmt_object_key(OBJECT_PHYSICAL, call->target));
}

static bool before_unmap(Call *call)
{
    return enter_device_of(call, cmt_object_key(OBJECT_MAPPING, call->handle));
}

static void after_retain(Call *call)
{
    uint64_t key = cmt_object_key(OBJECT_PHYSICAL, cmt_call_output(call));
    if (call->result == CUDA_SUCCESS && enter_device_of(call, key) && cmt_recorder_lock()) {
        cmt_record(CMT_EVENT(KeyEvent, EVENT_RETAIN, call->device->ordinal, .key = key));
        cmt_recorder_unlock();
    }
}

static void after_release(Call *call)
{
    Batch batch;
    Level level;
    if (!cmt_step_failed(call, 0) && cmt_step_open_measured(call, &batch, &level, 0)) {
        cmt_batch_release(&batch, cmt_object_key(OBJECT_PHYSICAL, call->handle));
        batch.event.source = SOURCE_BLOCK;
        cmt_level_settle(&batch, &level);
        cmt_batch_close(&batch);
    }
}

static void after_map(Call *call)
{
    if (cmt_step_failed(call, call->bytes)) {
        return;
    }
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    uint16_t ordinal = call->device->ordinal;
    uint64_t target = cmt_object_key(OBJECT_PHYSICAL, call->target);
    const Object *handle = cmt_ledger_object(batch.ledger, target);
    if (handle) {
        ObjectEvent physical = handle->state;
        physical.references++;
        /* An import's size is learnt only here. */
        physical.bytes = physical.bytes ? physical.bytes : call->bytes;
        cmt_record(&physical.head);
        cmt_record(CMT_EVENT(
            ObjectEvent, EVENT_OBJECT, ordinal, .site = physical.site, .kind = OBJECT_MAPPING,
            .key = cmt_object_key(OBJECT_MAPPING, call->handle), .bytes = call->bytes,
            .target = target, .born = batch.ledger->seq, .references = 1));
    }
    cmt_batch_close(&batch);
}

static void after_unmap(Call *call)
{
    Batch batch;
    Level level;
    if (cmt_step_failed(call, 0) || !cmt_step_open_measured(call, &batch, &level, 0)) {
        return;
    }
    /* One call may unmap a run of mappings. */
    for (uint64_t done = 0; done < call->bytes && cmt_is_recording();) {
        uint64_t key = cmt_object_key(OBJECT_MAPPING, call->handle + done);
        const Object *mapping = cmt_ledger_object(batch.ledger, key);
        if (!mapping || mapping->state.bytes == 0) {
            break;
        }
        done += mapping->state.bytes;
        cmt_batch_release(&batch, key);
    }
    batch.event.requested = call->bytes;
    batch.event.frees = 0;
    batch.event.source = SOURCE_BLOCK;
    cmt_level_settle(&batch, &level);
    cmt_batch_close(&batch);
}

static void after_import(Call *call)
{
    if (cmt_step_failed(call, 0)) {
        return;
    }
    ObjectKind kind = call->operation->object;
    uint64_t handle = cmt_call_output(call);
    size_t bytes = 0;
    if (kind == OBJECT_IMPORT) {
        (void)CMT_ASK(cuPointerGetAttributes, 1,
                      &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_RANGE_SIZE}, &(void *){&bytes},
                      handle);
    }
    Batch batch;
    Level level;
    if (!cmt_step_open_measured(call, &batch, &level, 0)) {
        return;
    }
    /* Opening one export twice gives the same pointer, with a count. */
    uint64_t key = cmt_object_key(kind, handle);
    if (cmt_ledger_object(batch.ledger, key)) {
        cmt_record(CMT_EVENT(KeyEvent, EVENT_RETAIN, call->device->ordinal, .key = key));
    } else {
        cmt_batch_add_object(&batch, kind, handle, bytes,
                             kind == OBJECT_IMPORT ? call->context : NULL);
    }
    batch.event.source = SOURCE_BLOCK;
    cmt_level_settle(&batch, &level);
    cmt_batch_close(&batch);
}

const Operation cmt_physical_create = {before_create, after_create, .kind = SITE_VIRTUAL};
const Operation cmt_physical_retain = {cmt_step_watch, after_retain, .kind = SITE_VIRTUAL};
const Operation cmt_physical_release = {before_release, after_release, .kind = SITE_FREE};
const Operation cmt_map = {before_map, after_map, .kind = SITE_MAPPING};
const Operation cmt_unmap = {before_unmap, after_unmap, .kind = SITE_FREE};
const Operation cmt_physical_import = {cmt_step_enter, after_import, .kind = SITE_IMPORT,
                                       .object = OBJECT_IMPORTED_PHYSICAL};
const Operation cmt_import = {cmt_step_enter, after_import, .kind = SITE_IMPORT,
                              .object = OBJECT_IMPORT};
