/* Streams, events and synchronisation. */
#include "driver/stream.h"

#include "driver/pool.h"

/* A context keeps the memory of its most streams at once. 2,000 cost this many pages. */
#define PAGES_PER_2000_STREAMS (cmt_driver_is_595() ? 534 : 547)

typedef struct {
    Object object;
    uint64_t capture_id;
} Event;

static _Thread_local Stream per_thread_stream;

CUresult cmt_stream_find(CUstream handle, Context **context, Stream **stream)
{
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        *stream = cmt_object_find(handle, KIND_STREAM);
        NEED(*stream, INVALID_HANDLE);
        *context = (*stream)->object.owner;
        return CUDA_SUCCESS;
    }
    *stream = handle == CU_STREAM_PER_THREAD ? &per_thread_stream : NULL;
    *context = cmt_context_current();
    NEED(*context, INVALID_CONTEXT);
    NEED((*context)->active, CONTEXT_IS_DESTROYED);
    return CUDA_SUCCESS;
}

#define ENTER_FOUND_STREAM(context, found, handle)                                                 \
    ENTER();                                                                                       \
    Context *context;                                                                              \
    Stream *found;                                                                                 \
    TRY(cmt_stream_find(handle, &context, &found))

static void finish_stream(void *stream)
{
    ((Object *)stream)->owner->stream_count--;
}

API(cuStreamCreate, 2000, CUstream *out, unsigned flags)
{
    ENTER_CONTEXT(context);
    NEED(out && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    int64_t pages = (context->stream_count + 1) * PAGES_PER_2000_STREAMS / 2000;
    TRY(cmt_context_reserve(context, RESERVE_STREAMS, pages * PAGE));
    context->stream_count++;
    *out = cmt_object_new(sizeof(Stream), KIND_STREAM, context, finish_stream);
    return CUDA_SUCCESS;
}

API(cuStreamCreateWithPriority, 5050, CUstream *out, unsigned flags, int priority)
{
    (void)priority;
    return cuStreamCreate(out, flags);
}

API(cuStreamDestroy_v2, 4000, CUstream stream)
{
    ENTER();
    return cmt_object_destroy(stream, KIND_STREAM);
}

STREAM_API(cuStreamGetCtx, 9020, (stream, out), CUstream stream, CUcontext *out)
{
    ENTER_FOUND_STREAM(context, found, stream);
    NEED(out, INVALID_VALUE);
    *out = (CUcontext)context;
    return CUDA_SUCCESS;
}

static CUresult settle(const Context *context)
{
    cmt_managed_settle();
    cmt_pools_settle(context->device);
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamQuery, 2000, (stream), CUstream stream)
{
    ENTER_FOUND_STREAM(context, found, stream);
    return found ? cmt_capture_forbid_wait(context, found) : CUDA_SUCCESS;
}

STREAM_API(cuStreamSynchronize, 2000, (stream), CUstream stream)
{
    ENTER_FOUND_STREAM(context, found, stream);
    if (found) {
        TRY(cmt_capture_forbid_wait(context, found));
    }
    return settle(context);
}

API(cuCtxSynchronize_v2, 13000, CUcontext handle)
{
    ENTER();
    const Context *context = handle ? cmt_object_find(handle, KIND_CONTEXT) : cmt_context_current();
    NEED(context, INVALID_CONTEXT);
    NEED(context->active, CONTEXT_IS_DESTROYED);
    TRY(cmt_capture_forbid_wait(context, NULL));
    return settle(context);
}

API(cuCtxSynchronize, 2000, void)
{
    return cuCtxSynchronize_v2(NULL);
}

API(cuEventCreate, 2000, CUevent *out, unsigned flags)
{
    (void)flags;
    ENTER_CONTEXT(context);
    NEED(out, INVALID_VALUE);
    *out = cmt_object_new(sizeof(Event), KIND_EVENT, context, NULL);
    return CUDA_SUCCESS;
}

API(cuEventDestroy_v2, 4000, CUevent event)
{
    ENTER();
    return cmt_object_destroy(event, KIND_EVENT);
}

STREAM_API(cuEventRecord, 2000, (handle, stream), CUevent handle, CUstream stream)
{
    ENTER_FOUND_STREAM(context, found, stream);
    Event *event = cmt_object_find(handle, KIND_EVENT);
    NEED(event, INVALID_HANDLE);
    event->capture_id = found ? found->capture_id : 0;
    return CUDA_SUCCESS;
}

/* A stream that waits for a captured event joins the capture. */
STREAM_API(cuStreamWaitEvent, 3020, (stream, handle, flags), CUstream stream, CUevent handle,
           unsigned flags)
{
    (void)flags;
    ENTER_FOUND_STREAM(context, found, stream);
    const Event *event = cmt_object_find(handle, KIND_EVENT);
    NEED(event, INVALID_HANDLE);
    if (found && cmt_capture_is_open(event->capture_id)) {
        found->capture_id = event->capture_id;
    }
    return CUDA_SUCCESS;
}

API(cuEventQuery, 2000, CUevent handle)
{
    ENTER();
    NEED(cmt_object_find(handle, KIND_EVENT), INVALID_HANDLE);
    return CUDA_SUCCESS;
}

API(cuEventSynchronize, 2000, CUevent handle)
{
    ENTER();
    const Event *event = cmt_object_find(handle, KIND_EVENT);
    NEED(event, INVALID_HANDLE);
    return settle(event->object.owner);
}
