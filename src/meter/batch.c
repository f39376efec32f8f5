/* The Batch of call.h. */
#include "base/units.h"
#include "meter/allocators.h"
#include "meter/call.h"

#include <stdio.h>
#include <unistd.h>

static uint32_t thread_id(void)
{
    static _Thread_local uint32_t id;
    if (!id) {
        id = (uint32_t)gettid();
    }
    return id;
}

static void start(Batch *batch)
{
    const Balance *balance = &cmt_account(batch->ledger, batch->device)->balance;
    batch->used_before = balance->used;
    batch->requested_before = balance->bytes[BUCKET_REQUESTED];
    batch->event = (CallEvent){.head = {EVENT_CALL, batch->device->ordinal, sizeof(CallEvent)}};
}

bool cmt_batch_open(Batch *batch, Call *call, Device *device)
{
    batch->ledger = cmt_recorder_lock();
    if (!batch->ledger) {
        return false;
    }
    batch->call = call;
    batch->device = device;
    start(batch);
    return true;
}

uint32_t cmt_batch_site(Batch *batch, SiteKind kind, const char *kernel)
{
    /* Most loops go round a few sites. */
    enum {
        RECENT = 64
    };
    static struct {
        SiteNote note;
        uint32_t id;
    } recent[RECENT];
    const Call *call = batch->call;
    if (!call->entry->text) {
        call->entry->text = cmt_record_text(call->entry->name);
    }
    const SiteNote note = {{NOTE_SITE, batch->device->ordinal, sizeof note},
                           call->stack.id,
                           kind,
                           call->entry->text,
                           cmt_record_text(kernel)};
    const SiteNote *known = &recent[note.stack % RECENT].note;
    if (known->stack != note.stack || known->function != note.function ||
        known->kind != note.kind || known->kernel != note.kernel ||
        known->head.device != note.head.device) {
        recent[note.stack % RECENT].note = note;
        recent[note.stack % RECENT].id = cmt_record_once(&note.head);
    }
    return recent[note.stack % RECENT].id;
}

uint32_t cmt_batch_list(Batch *batch, SiteKind kind, const char *kernel)
{
    batch->event.thread = thread_id();
    batch->event.result = (int32_t)batch->call->result;
    batch->event.site = cmt_batch_site(batch, kind, kernel);
    return batch->event.site;
}

void cmt_batch_release(Batch *batch, uint64_t key)
{
    cmt_record(CMT_EVENT(KeyEvent, EVENT_RELEASE, batch->device->ordinal, key, batch->call->began));
    batch->event.requested += batch->ledger->released.requested;
    batch->event.frees = batch->ledger->released.born;
}

void cmt_batch_add_object(Batch *batch, ObjectKind kind, uint64_t handle, uint64_t bytes,
                          const Context *context)
{
    batch->event.requested = bytes;
    cmt_record(CMT_EVENT(
        ObjectEvent, EVENT_OBJECT, batch->device->ordinal, .site = batch->event.site, .kind = kind,
        .key = cmt_object_key(kind, handle), .bytes = bytes, .context = cmt_context_id(context),
        .born = batch->ledger->seq + 1, .references = 1));
}

static void end(Batch *batch)
{
    const Balance *balance = &cmt_account(batch->ledger, batch->device)->balance;
    CallEvent *event = &batch->event;
    if (batch->call && batch->call->stack.from_pytorch) {
        cmt_allocators_follow_pytorch(batch,
                                      balance->bytes[BUCKET_REQUESTED] - batch->requested_before);
    }
    event->time_ns = cmt_recorder_time();
    event->delta = event->source == SOURCE_NONE ? CMT_UNKNOWN : balance->used - batch->used_before;
    cmt_record(&event->head);
    atomic_store_explicit(&batch->device->in_use, balance->used + balance->other_processes,
                          memory_order_relaxed);
}

void cmt_batch_next(Batch *batch)
{
    end(batch);
    start(batch);
}

void cmt_batch_snapshot(Batch *batch, MomentKind kind, const char *name)
{
    end(batch);
    MomentEvent moment = {.head = {EVENT_MOMENT, batch->device->ordinal, sizeof moment},
                          .kind = kind,
                          .site = batch->event.site,
                          .time_ns = batch->event.time_ns,
                          .asked = kind == MOMENT_OOM ? batch->event.requested : 0};
    snprintf(moment.name, sizeof moment.name, "%s", name ? name : "");
    cmt_record(&moment.head);
    batch->event.head.type = 0;
}

void cmt_batch_close(Batch *batch)
{
    if (batch->event.head.type == EVENT_CALL) {
        end(batch);
    }
    cmt_recorder_unlock();
}

void cmt_batch_drop(Batch *batch)
{
    (void)batch;
    cmt_recorder_unlock();
}
