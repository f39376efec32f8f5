#include "meter/moments.h"

#include "cupti/cupti.h"
#include "meter/operations.h"
#include "meter/steps.h"

#include <sched.h>

static bool is_driver_up(void)
{
    return CMT_ASK(cuCtxGetCurrent, &(CUcontext){NULL});
}

/* Reads at a moment when no call is in progress, if one comes soon. */
static void observe(Device *device, const char *mark, Account *account)
{
    enum {
        MOST_TRIES = 16
    };
    bool is_done = false;
    for (int tries = 1; !is_done; tries++) {
        Call call = {0};
        cmt_call_enter_device(&call, device);
        Level level;
        cmt_level_read(&level, device, 0);
        Batch batch;
        is_done = !cmt_batch_open(&batch, NULL, device);
        if (!is_done) {
            cmt_pools_record(&batch, &level.pools, 0);
            is_done = cmt_level_excess(&batch, &level, &(int64_t){0}) || tries == MOST_TRIES;
            cmt_level_settle(&batch, &level);
            if (is_done && mark) {
                cmt_batch_snapshot(&batch, MOMENT_MARK, mark);
            } else if (is_done && account) {
                cmt_batch_next(&batch);
                *account = *cmt_account(batch.ledger, device);
            }
            cmt_batch_close(&batch);
        }
        cmt_call_leave(&call);
        if (!is_done) {
            sched_yield();
        }
    }
}

static bool observe_range(int first, int end, const char *mark, Account *account)
{
    if (cmt_is_inside || !cmt_is_recording()) {
        return false;
    }
    int saved_errno = errno;
    cmt_is_inside = true;
    if (!account && is_driver_up()) {
        cmt_cupti_flush(!mark);
    }
    bool any = false;
    for (int ordinal = first; ordinal < end && is_driver_up(); ordinal++) {
        Device *device = cmt_device(ordinal);
        if (device) {
            observe(device, mark, account);
            any = true;
        }
    }
    cmt_is_inside = false;
    errno = saved_errno;
    return any && cmt_is_recording();
}

void cmt_moments_settle_all(void)
{
    observe_range(0, MOST_DEVICES, NULL, NULL);
}

bool cmt_moments_mark(const char *name)
{
    return observe_range(0, MOST_DEVICES, name, NULL);
}

bool cmt_moments_read(int ordinal, Account *account, int64_t *total)
{
    const Device *device = cmt_device(ordinal);
    *total = device ? device->total : 0;
    return device && observe_range(ordinal, ordinal + 1, NULL, account);
}

static void after_mem_get_info(Call *call)
{
    if (cmt_step_failed(call, 0)) {
        return;
    }
    Level level;
    if (call->out) {
        cmt_level_adopt(&level, call, (int64_t)cmt_call_output(call));
    } else {
        cmt_level_read(&level, call->device, 0);
    }
    call->stack = cmt_stack_capture(call->caller);
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    cmt_pools_record(&batch, &level.pools, 0);
    bool counts = cmt_level_excess(&batch, &level, &(int64_t){0});
    cmt_level_settle(&batch, &level);
    cmt_batch_next(&batch);
    cmt_batch_list(&batch, SITE_QUERY, NULL);
    batch.event.source = counts ? SOURCE_MEASURED : SOURCE_NONE;
    cmt_batch_snapshot(&batch, MOMENT_MEMINFO, NULL);
    cmt_batch_close(&batch);
}

const Operation cmt_mem_get_info = {cmt_call_enter, after_mem_get_info, .kind = SITE_QUERY};
