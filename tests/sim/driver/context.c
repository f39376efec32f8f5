/* Contexts: what they cost, each thread's stack of them, and their limits.
 * A context's struct is never freed, because another thread may still have it current. */
#include "driver/driver.h"

#define MAX_DEPTH 64
#define DEFAULT_STACK 1024
#define MAX_STACK (512 * KIB)

static _Thread_local Context *stack[MAX_DEPTH];
static _Thread_local int depth;

Context *cmt_context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static int64_t stack_reserve(size_t bytes_per_thread)
{
    const Card *card = cmt_card();
    return (int64_t)bytes_per_thread * card->multiprocessors * card->threads_per_multiprocessor;
}

static CUresult set_reserve(Context *context, Reserve reserve, int64_t bytes)
{
    TRY(cmt_device_pay(context->device, bytes - context->reserves[reserve]));
    context->reserves[reserve] = bytes;
    return CUDA_SUCCESS;
}

CUresult cmt_context_reserve(Context *context, Reserve reserve, int64_t bytes)
{
    return bytes > context->reserves[reserve] ? set_reserve(context, reserve, bytes) : CUDA_SUCCESS;
}

CUresult cmt_context_set_stack(Context *context, size_t bytes_per_thread)
{
    NEED(bytes_per_thread <= MAX_STACK, INVALID_VALUE);
    size_t limit = round_up(bytes_per_thread, 16);
    TRY(set_reserve(context, RESERVE_STACK, stack_reserve(limit) - stack_reserve(DEFAULT_STACK)));
    context->limits[CU_LIMIT_STACK_SIZE] = limit;
    return CUDA_SUCCESS;
}

static CUresult activate(Context *context)
{
    static unsigned long long last_id;
    const Card *card = cmt_card();
    NEED(card->context_bytes <= cmt_device_room(context->device), OUT_OF_MEMORY);
    cmt_board_add(context->device->card, card->context_bytes, card->context_charged, 1);
    context->active = true;
    context->id = ++last_id;
    context->peer_mask = 0;
    context->limits[CU_LIMIT_STACK_SIZE] = DEFAULT_STACK;
    context->limits[CU_LIMIT_PRINTF_FIFO_SIZE] = MIB;
    context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * MIB;
    return CUDA_SUCCESS;
}

static void deactivate(Context *context)
{
    if (!context->active) {
        return;
    }
    while (context->owned) {
        cmt_object_delete(context->owned);
    }
    int64_t reserved = 0;
    for (int reserve = 0; reserve < RESERVE_COUNT; reserve++) {
        reserved += context->reserves[reserve];
        context->reserves[reserve] = 0;
    }
    cmt_board_add(context->device->card, -cmt_card()->context_bytes - reserved,
                  -cmt_card()->context_charged - reserved, -1);
    context->active = false;
}

/* NULL stands for the current one. */
static Context *find_active(CUcontext handle)
{
    Context *context = handle ? cmt_object_find(handle, KIND_CONTEXT) : cmt_context_current();
    return context && context->active ? context : NULL;
}

API(cuDevicePrimaryCtxRetain, 7000, CUcontext *out, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(out, INVALID_VALUE);
    if (!device->primary->active) {
        TRY(activate(device->primary));
    }
    device->primary_references++;
    *out = (CUcontext)device->primary;
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxRelease_v2, 11000, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(device->primary_references, INVALID_CONTEXT);
    if (--device->primary_references == 0) {
        deactivate(device->primary);
    }
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxRelease, 7000, CUdevice ordinal)
{
    return cuDevicePrimaryCtxRelease_v2(ordinal);
}

API(cuDevicePrimaryCtxReset_v2, 11000, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    deactivate(device->primary);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxReset, 7000, CUdevice ordinal)
{
    return cuDevicePrimaryCtxReset_v2(ordinal);
}

API(cuDevicePrimaryCtxGetState, 7000, CUdevice ordinal, unsigned *flags, int *active)
{
    ENTER_DEVICE(device, ordinal);
    NEED(flags && active, INVALID_VALUE);
    *flags = device->primary->flags;
    *active = device->primary->active;
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxSetFlags_v2, 11000, CUdevice ordinal, unsigned flags)
{
    ENTER_DEVICE(device, ordinal);
    device->primary->flags = flags;
    return CUDA_SUCCESS;
}

API(cuCtxCreate_v2, 3020, CUcontext *out, unsigned flags, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(out && depth < MAX_DEPTH, INVALID_VALUE);
    Context *context = cmt_object_new(sizeof *context, KIND_CONTEXT, NULL, NULL);
    context->device = device;
    context->flags = flags;
    TRY(activate(context));
    stack[depth++] = context;
    *out = (CUcontext)context;
    return CUDA_SUCCESS;
}

API(cuCtxCreate_v3, 11040, CUcontext *out, CUexecAffinityParam *affinities, int count,
    unsigned flags, CUdevice ordinal)
{
    NEED(affinities || !count, INVALID_VALUE);
    return cuCtxCreate_v2(out, flags, ordinal);
}

#if CUDA_VERSION >= 12050
API(cuCtxCreate_v4, 12050, CUcontext *out, CUctxCreateParams *parameters, unsigned flags,
    CUdevice ordinal)
{
    (void)parameters;
    return cuCtxCreate_v2(out, flags, ordinal);
}
#endif

API(cuCtxDestroy_v2, 4000, CUcontext handle)
{
    ENTER();
    NEED(handle, INVALID_VALUE);
    Context *context = find_active(handle);
    NEED(context && context != context->device->primary, INVALID_CONTEXT);
    deactivate(context);
    depth -= context == cmt_context_current();
    return CUDA_SUCCESS;
}

API(cuCtxPushCurrent_v2, 4000, CUcontext handle)
{
    ENTER();
    Context *context = cmt_object_find(handle, KIND_CONTEXT);
    NEED(context, INVALID_CONTEXT);
    NEED(depth < MAX_DEPTH, INVALID_VALUE);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

API(cuCtxPopCurrent_v2, 4000, CUcontext *out)
{
    TRY(cmt_driver_status());
    NEED(depth, INVALID_CONTEXT);
    depth--;
    if (out) {
        *out = (CUcontext)stack[depth];
    }
    return CUDA_SUCCESS;
}

API(cuCtxSetCurrent, 4000, CUcontext handle)
{
    ENTER();
    Context *context = cmt_object_find(handle, KIND_CONTEXT);
    NEED(context || !handle, INVALID_CONTEXT);
    depth -= depth > 0;
    if (context) {
        stack[depth++] = context;
    }
    return CUDA_SUCCESS;
}

API(cuCtxGetCurrent, 4000, CUcontext *out)
{
    TRY(cmt_driver_status());
    NEED(out, INVALID_VALUE);
    *out = (CUcontext)cmt_context_current();
    return CUDA_SUCCESS;
}

API(cuCtxGetDevice_v2, 13000, CUdevice *ordinal, CUcontext handle)
{
    ENTER();
    Context *context = handle ? cmt_object_find(handle, KIND_CONTEXT) : cmt_context_current();
    NEED(context, INVALID_CONTEXT);
    NEED(context->active || context == context->device->primary, CONTEXT_IS_DESTROYED);
    NEED(ordinal, INVALID_VALUE);
    *ordinal = context->device->ordinal;
    return CUDA_SUCCESS;
}

API(cuCtxGetDevice, 2000, CUdevice *ordinal)
{
    return cuCtxGetDevice_v2(ordinal, NULL);
}

API(cuCtxGetId, 12000, CUcontext handle, unsigned long long *id)
{
    ENTER();
    Context *context = find_active(handle);
    NEED(context, INVALID_CONTEXT);
    NEED(id, INVALID_VALUE);
    *id = context->id;
    return CUDA_SUCCESS;
}

API(cuCtxGetLimit, 3010, size_t *value, CUlimit limit)
{
    ENTER_CONTEXT(context);
    NEED(value, INVALID_VALUE);
    NEED(limit < CU_LIMIT_MAX, UNSUPPORTED_LIMIT);
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

API(cuCtxSetLimit, 3010, CUlimit limit, size_t value)
{
    ENTER_CONTEXT(context);
    NEED(limit < CU_LIMIT_MAX, UNSUPPORTED_LIMIT);
    if (limit == CU_LIMIT_STACK_SIZE) {
        return cmt_context_set_stack(context, value);
    }
    NEED(value <= LARGEST_REQUEST, INVALID_VALUE);
    NEED(limit != CU_LIMIT_MALLOC_HEAP_SIZE || !context->reserves[RESERVE_HEAP], INVALID_VALUE);
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

API(cuCtxEnablePeerAccess, 4000, CUcontext handle, unsigned flags)
{
    ENTER_CONTEXT(context);
    Context *peer = find_active(handle);
    NEED(peer, INVALID_CONTEXT);
    NEED(!flags && peer->device != context->device, INVALID_VALUE);
    NEED(!(context->peer_mask >> peer->device->ordinal & 1), PEER_ACCESS_ALREADY_ENABLED);
    context->peer_mask |= 1U << peer->device->ordinal;
    return CUDA_SUCCESS;
}

API(cuCtxDisablePeerAccess, 4000, CUcontext handle)
{
    ENTER_CONTEXT(context);
    Context *peer = find_active(handle);
    NEED(peer, INVALID_CONTEXT);
    NEED(context->peer_mask >> peer->device->ordinal & 1, PEER_ACCESS_NOT_ENABLED);
    context->peer_mask ^= 1U << peer->device->ordinal;
    return CUDA_SUCCESS;
}
