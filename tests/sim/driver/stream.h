/* Streams and their capture. Work is done at once, or added to the graph that is captured. */
#ifndef CMT_SIM_STREAM_H
#define CMT_SIM_STREAM_H

#include "driver/driver.h"

typedef struct Graph Graph;

/* Where work that is put on a stream goes. */
typedef struct {
    Context *context;
    Graph *capture; /* NULL outside a capture. */
} Queue;

typedef struct {
    Object object;
    uint64_t capture_id; /* Of the last capture that it took part in. */
} Stream;

/* As ENTER, and declares `queue` for a stream handle. */
#define ENTER_STREAM(queue, handle)                                                                \
    ENTER();                                                                                       \
    Queue queue;                                                                                   \
    TRY(cmt_stream_queue(handle, &queue))

/* stream.c. The legacy stream, which cannot be captured, gives a NULL `stream`. */
CUresult cmt_stream_find(CUstream handle, Context **context, Stream **stream);

/* capture.c */
CUresult cmt_stream_queue(CUstream handle, Queue *queue);
/* For a call that is unsafe in a capture: fails, and ruins each capture that forbids it. */
CUresult cmt_capture_forbid(void);
/* For waiting on a stream, or with NULL on all of the context: the same for their captures. */
CUresult cmt_capture_forbid_wait(const Context *context, const Stream *stream);
bool cmt_capture_is_open(uint64_t id);

#endif
