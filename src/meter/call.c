#include "meter/call.h"

#include "meter/contexts.h"

atomic_bool cmt_measures_every_call;

bool cmt_call_begin(Call *call)
{
    const Operation *operation = call->operation;
    if (cmt_is_inside ||
        !(cmt_is_recording() ||
          (operation->starts && cmt_recorder_state == RECORDER_WAITING && cmt_driver.library))) {
        return false;
    }
    int saved_errno = errno;
    cmt_is_inside = true;
    bool is_watched = operation->before(call);
    if (!is_watched) {
        cmt_call_leave(call);
        cmt_is_inside = false;
    }
    errno = saved_errno;
    return is_watched;
}

void cmt_call_end(Call *call, CUresult result)
{
    int saved_errno = errno;
    call->result = result;
    if (call->operation->after) {
        call->operation->after(call);
    }
    cmt_call_leave(call);
    if (call->ran_out) {
        cmt_recorder_report_failure();
    }
    cmt_is_inside = false;
    errno = saved_errno;
}

void cmt_call_enter_device(Call *call, Device *device)
{
    const uint64_t one_more = (UINT64_C(1) << 32) + 1;
    call->device = device;
    call->activity = atomic_fetch_add(&device->activity, one_more) + one_more;
    call->began = atomic_load_explicit(&cmt_recorder_seq, memory_order_relaxed);
}

bool cmt_call_enter(Call *call)
{
    call->context = cmt_contexts_current(call);
    if (call->context) {
        cmt_call_enter_device(call, call->context->device);
    }
    return call->context != NULL;
}

void cmt_call_leave(Call *call)
{
    if (call->device) {
        atomic_fetch_sub(&call->device->activity, 1);
        call->device = NULL;
    }
}
