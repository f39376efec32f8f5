/* One intercepted call. A hook fills in what it was given, and brackets the driver's function with
 * cmt_call_begin and cmt_call_end; the call's Operation does the rest. */
#ifndef CMT_METER_CALL_H
#define CMT_METER_CALL_H

#include "meter/device.h"
#include "meter/seen.h"
#include "stack/stack.h"

#include <errno.h>

typedef struct Call Call;

typedef struct {
    /* False lets the call pass unrecorded. Unless `starts`, only asked while recording. */
    bool (*before)(Call *);
    void (*after)(Call *);
    bool starts;
    SiteKind kind;
    uint32_t account; /* of what it costs, where that is measured */
    ObjectKind object;
    bool is_unlisted; /* NVML's figure for the process leaves its cost out */
} Operation;

typedef struct {
    const char *name; /* as the driver exports it */
    uint32_t text;    /* the name's id once recorded; under the recorder's lock */
} EntryPoint;

struct Call {
    const Operation *operation;
    EntryPoint *entry;
    Caller caller;

    /* Arguments; the hook table says which are set. */
    const void *out, *second_out, *description;
    uint64_t handle, target, bytes, rows;
    CUstream stream;
    int ordinal;
    SeenKind first_use; /* not 0: only the first such call with this handle can cost anything */

    CUresult result;
    Device *device; /* set once the call counts as in progress there */
    Context *context;
    uint64_t activity; /* the device's, just after that */
    uint64_t began;    /* see KeyEvent */
    bool was_read_before;
    bool ran_out; /* of memory: the report is due */
    Stack stack;
};

extern atomic_bool cmt_measures_every_call;

bool cmt_call_begin(Call *call);
void cmt_call_end(Call *call, CUresult result);

/* Counts the call as in progress on the current context's device. False without a context. */
bool cmt_call_enter(Call *call);
void cmt_call_enter_device(Call *call, Device *device);
void cmt_call_leave(Call *call);

/* No other call was in progress on the device when this one began, and none has begun since. */
static inline bool cmt_call_was_alone(const Call *call)
{
    return (uint32_t)call->activity == 1 && call->device->activity == call->activity;
}

/* What the driver stored at `out`: an address or a handle. 0 after a failure, when `out` may be
 * anything. */
static inline uint64_t cmt_call_output(const Call *call)
{
    uint64_t value = 0;
    if (call->out && call->result == CUDA_SUCCESS) {
        memcpy(&value, call->out, sizeof value);
    }
    return value;
}

/* What is being recorded of one call, under the recorder's lock. */
typedef struct {
    Call *call;
    Ledger *ledger;
    Device *device;
    int64_t used_before, requested_before;
    CallEvent event;
} Batch;

/* Takes the lock; false if not recording. `call` may be NULL. */
bool cmt_batch_open(Batch *batch, Call *call, Device *device);
/* Lists the batch as a call, at its site. `call->stack` has been captured. */
uint32_t cmt_batch_list(Batch *batch, SiteKind kind, const char *kernel);
/* The same site, for a charge that is to come, without listing a call. */
uint32_t cmt_batch_site(Batch *batch, SiteKind kind, const char *kernel);
/* Releases an allocation or object, and notes in the call what that was. */
void cmt_batch_release(Batch *batch, uint64_t key);
void cmt_batch_add_object(Batch *batch, ObjectKind kind, uint64_t handle, uint64_t bytes,
                          const Context *context);
/* Ends one call and starts another, under the same lock. */
void cmt_batch_next(Batch *batch);
void cmt_batch_snapshot(Batch *batch, MomentKind kind, const char *name);
/* Ends the batch, if it has not been by a snapshot, and releases the lock. */
void cmt_batch_close(Batch *batch);
/* Releases the lock without ending the batch, so peaks and the timeline do not see this state. */
void cmt_batch_drop(Batch *batch);

#endif
