/* Stream capture, and the calls that ruin one. */
#include "driver/graph.h"
#include "driver/stream.h"

#include <pthread.h>

typedef struct Capture {
    uint64_t id;
    Graph *graph;
    const Context *context;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool is_ruined;
    struct Capture *prev, *next;
} Capture;

static Capture *captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static Capture *find_capture(uint64_t id)
{
    Capture *capture;
    DL_SEARCH_SCALAR(captures, capture, id, id);
    return capture;
}

bool cmt_capture_is_open(uint64_t id)
{
    return find_capture(id);
}

static CUresult capture_of(CUstream handle, Context **context, Capture **capture)
{
    Stream *stream;
    TRY(cmt_stream_find(handle, context, &stream));
    *capture = stream ? find_capture(stream->capture_id) : NULL;
    return CUDA_SUCCESS;
}

CUresult cmt_stream_queue(CUstream handle, Queue *queue)
{
    Capture *capture;
    TRY(capture_of(handle, &queue->context, &capture));
    NEED(!capture || !capture->is_ruined, STREAM_CAPTURE_INVALIDATED);
    queue->capture = capture ? capture->graph : NULL;
    return CUDA_SUCCESS;
}

/* The rule is that of cuThreadExchangeStreamCaptureMode in cuda.h. */
static bool forbids_this_thread(const Capture *capture)
{
    if (pthread_equal(capture->thread, pthread_self())) {
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
               thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    }
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

static CUresult ruin(Capture *capture)
{
    capture->is_ruined = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cmt_capture_forbid(void)
{
    CUresult result = CUDA_SUCCESS;
    for (Capture *capture = captures; capture; capture = capture->next) {
        result = forbids_this_thread(capture) ? ruin(capture) : result;
    }
    return result;
}

CUresult cmt_capture_forbid_wait(const Context *context, const Stream *stream)
{
    CUresult result = CUDA_SUCCESS;
    for (Capture *capture = captures; capture; capture = capture->next) {
        if (stream ? capture->id == stream->capture_id : capture->context == context) {
            result = ruin(capture);
        }
    }
    return result;
}

API(cuThreadExchangeStreamCaptureMode, 10010, CUstreamCaptureMode *mode)
{
    TRY(cmt_driver_status());
    NEED(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamBeginCapture_v2, 10010, (stream, mode), CUstream stream,
           CUstreamCaptureMode mode)
{
    static uint64_t last_id;
    ENTER();
    Context *context;
    Stream *found;
    TRY(cmt_stream_find(stream, &context, &found));
    NEED(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    NEED(found, STREAM_CAPTURE_UNSUPPORTED);
    NEED(!find_capture(found->capture_id), ILLEGAL_STATE);
    Capture *capture = cmt_zeroed(1, sizeof *capture);
    *capture = (Capture){++last_id, cmt_graph_new(), context, mode, .thread = pthread_self()};
    found->capture_id = capture->id;
    DL_APPEND(captures, capture);
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamEndCapture, 10000, (stream, out), CUstream stream, CUgraph *out)
{
    ENTER();
    Context *context;
    Capture *capture;
    TRY(capture_of(stream, &context, &capture));
    NEED(out, INVALID_VALUE);
    NEED(capture, ILLEGAL_STATE);
    NEED(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
             pthread_equal(capture->thread, pthread_self()),
         STREAM_CAPTURE_WRONG_THREAD);
    *out = capture->is_ruined ? NULL : (CUgraph)capture->graph;
    if (capture->is_ruined) {
        cmt_object_delete(capture->graph);
    }
    DL_DELETE(captures, capture);
    free(capture);
    return *out ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

STREAM_API(cuStreamIsCapturing, 10000, (stream, status), CUstream stream,
           CUstreamCaptureStatus *status)
{
    ENTER();
    Context *context;
    Capture *capture;
    TRY(capture_of(stream, &context, &capture));
    NEED(status, INVALID_VALUE);
    *status = !capture             ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->is_ruined ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}
