#ifndef CMT_METER_CONTEXTS_H
#define CMT_METER_CONTEXTS_H

#include "meter/call.h"

/* Takes on a context that was made where no hook saw it, and charges it to this call. */
Context *cmt_contexts_adopt(const Call *call, CUcontext handle);

/* NULL if the thread has none. */
static inline Context *cmt_contexts_current(const Call *call)
{
    CUcontext handle = NULL;
    if (!CMT_ASK(cuCtxGetCurrent, &handle) || !handle) {
        return NULL;
    }
    Context *context = cmt_context_find(handle);
    return context ? context : cmt_contexts_adopt(call, handle);
}

#endif
