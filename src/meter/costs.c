/* What modules, kernels and limits add to the context. */
#include "meter/costs.h"

#include "meter/contexts.h"
#include "meter/operations.h"
#include "meter/seen.h"

#include <stdlib.h>

/* The runtime launches a CUkernel as if it were a CUfunction. */
static const char *kernel_name(const Call *call)
{
    const char *name = NULL;
    return call->first_use && call->handle &&
                   (CMT_ASK(cuFuncGetName, &name, (CUfunction)call->handle) ||
                    CMT_ASK(cuKernelGetName, &name, (CUkernel)call->handle))
               ? name
               : NULL;
}

static uint64_t module_key(const Call *call)
{
    void *module = NULL;
    return call->operation == &cmt_launch && call->handle &&
                   (CMT_ASK(cuFuncGetModule, (CUmodule *)&module, (CUfunction)call->handle) ||
                    CMT_ASK(cuKernelGetLibrary, (CUlibrary *)&module, (CUkernel)call->handle))
               ? cmt_seen_key(SEEN_COSTLY_MODULE, call->context, (uintptr_t)module)
               : 0;
}

/* A module that uses malloc is paid for at its first launch. The heap comes with the first launch
 * of a kernel that calls it, and is the heap's limit and a little more. */
static bool is_device_heap(const Call *call, int64_t cost)
{
    uint64_t key = cost > 0 ? module_key(call) : 0;
    if (!key) {
        return false;
    }
    if (!cmt_seen_has(key)) {
        cmt_seen_add(key);
        return false;
    }
    size_t limit = 0;
    return CMT_ASK(cuCtxGetLimit, &limit, CU_LIMIT_MALLOC_HEAP_SIZE) && cost > (int64_t)limit &&
           cost <= (int64_t)limit + 2 * call->device->page_size;
}

static void record_local_memory(Batch *batch, int64_t cost, size_t limit, const char *kernel,
                                bool is_measured)
{
    uint32_t site = cmt_batch_list(batch, SITE_LOCAL_MEMORY, kernel);
    batch->event.requested = limit;
    batch->event.source = is_measured ? SOURCE_MEASURED : SOURCE_NONE;
    cmt_record(CMT_EVENT(ChargeEvent, EVENT_CHARGE, batch->device->ordinal, site, ITEM_LOCAL_MEMORY,
                         cmt_context_id(batch->call->context), cost));
    cmt_batch_next(batch);
}

/* Every resident thread gets a stack of the limit's size, and the whole is rounded to pages. */
static int64_t local_memory_cost(const Device *device, int64_t limit_change, bool is_measured,
                                 int64_t cost)
{
    int64_t exact = limit_change * device->resident_threads;
    if (!is_measured || exact == 0) {
        return exact;
    }
    return llabs(cost - exact) <= device->page_size || (exact > 0 && cost < exact) ||
                   (exact < 0 && cost > exact)
               ? cost
               : exact;
}

/* Only the current context's limit can be asked for. */
static bool read_stack_limit(const Context *context, size_t *limit)
{
    CUcontext current = NULL;
    return CMT_ASK(cuCtxGetCurrent, &current) && cmt_context_find(current) == context &&
           CMT_ASK(cuCtxGetLimit, limit, CU_LIMIT_STACK_SIZE);
}

bool cmt_costs_open(Call *call, Batch *batch, Level *level, bool always)
{
    Device *device = call->device;
    size_t limit = 0;
    int64_t limit_change =
        read_stack_limit(call->context, &limit)
            ? (int64_t)(limit - atomic_exchange(&call->context->stack_limit, limit))
            : 0;
    cmt_level_read(level, device, 0);
    if (!cmt_batch_open(batch, call, device)) {
        return false;
    }
    cmt_pools_record(batch, &level->pools, 0);
    int64_t cost = 0;
    bool is_measured =
        call->was_read_before && cmt_call_was_alone(call) && cmt_level_excess(batch, level, &cost);
    if (!always && is_measured && cost == 0 && limit_change == 0 && !call->operation->is_unlisted) {
        return true;
    }
    cmt_batch_close(batch);

    int64_t local = local_memory_cost(device, limit_change, is_measured, cost);
    bool is_heap = is_device_heap(call, cost - local);
    const char *kernel = is_measured ? kernel_name(call) : NULL;
    kernel = kernel || limit_change == 0 ? kernel : kernel_name(call);
    call->stack = cmt_stack_capture(call->caller);
    if (!cmt_batch_open(batch, call, device)) {
        return false;
    }
    if (limit_change != 0) {
        record_local_memory(batch, local, limit, kernel, is_measured);
    }
    SiteKind kind = is_heap ? SITE_DEVICE_HEAP : call->operation->kind;
    uint32_t site = always || (is_measured && cost != local) ? cmt_batch_list(batch, kind, kernel)
                                                             : cmt_batch_site(batch, kind, kernel);
    /* Page tables take a 512th of what they map. */
    int64_t most_unlisted = call->operation->is_unlisted ? (int64_t)(call->bytes / 256) + 1 : 0;
    cmt_level_claim(device,
                    (Claim){.site = site,
                            .account = is_heap ? ITEM_DEVICE_HEAP : call->operation->account,
                            .context = call->context,
                            .most_unlisted = most_unlisted});
    return true;
}

void cmt_costs_close(Batch *batch, const Level *level)
{
    cmt_level_settle(batch, level);
    cmt_batch_close(batch);
}

static void after_measured(Call *call)
{
    Batch batch;
    Level level;
    /* Libraries probe for modules and functions that need not exist: only a shortage is news. */
    if (call->result == CUDA_ERROR_OUT_OF_MEMORY) {
        cmt_step_failed(call, 0);
    } else if (call->result == CUDA_SUCCESS && cmt_costs_open(call, &batch, &level, false)) {
        cmt_costs_close(&batch, &level);
    }
}

static uint64_t seen_key(const Call *call, const Context *context)
{
    return cmt_seen_key(call->first_use, context, call->handle);
}

/* A kernel costs memory at its first launch. It can again only after the stack limit was lowered,
 * and then all is forgotten. */
static bool before_first_use(Call *call)
{
    call->context = cmt_contexts_current(call);
    if (!call->context || cmt_seen_has(seen_key(call, call->context))) {
        return false;
    }
    return cmt_step_enter_and_read(call);
}

static void after_first_use(Call *call)
{
    after_measured(call);
    if (call->result == CUDA_SUCCESS && !cmt_measures_every_call) {
        /* With one context, the hook need not ask which is current. */
        cmt_seen_add(seen_key(call, cmt_context_total() == 1 ? NULL : call->context));
    }
}

static void after_forgetting(Call *call)
{
    cmt_seen_forget_all();
    after_measured(call);
}

static const Operation set_heap_limit = {NULL, after_measured, .kind = SITE_DEVICE_HEAP,
                                         .account = ITEM_DEVICE_HEAP};
static const Operation set_stack_limit = {NULL, after_forgetting, .kind = SITE_LOCAL_MEMORY,
                                          .account = ITEM_LOCAL_MEMORY};

static bool before_set_limit(Call *call)
{
    if (call->handle == CU_LIMIT_STACK_SIZE) {
        call->operation = &set_stack_limit;
    } else if (call->handle == CU_LIMIT_MALLOC_HEAP_SIZE) {
        call->operation = &set_heap_limit;
    }
    return cmt_step_enter_and_read(call);
}

#define AS_MODULE .kind = SITE_MODULE, .account = ITEM_MODULES
const Operation cmt_launch = {before_first_use, after_first_use, AS_MODULE};
const Operation cmt_function_load = {before_first_use, after_first_use, AS_MODULE};
const Operation cmt_module_load = {cmt_step_enter_and_read, after_measured, AS_MODULE};
const Operation cmt_module_unload = {cmt_step_enter_and_read, after_forgetting, AS_MODULE};
const Operation cmt_set_limit = {before_set_limit, after_measured, AS_MODULE};
const Operation cmt_page_tables = {cmt_step_enter_and_read, after_measured, .kind = SITE_MAPPING,
                                   .account = ITEM_PAGE_TABLES, .is_unlisted = true};
const Operation cmt_graph_change = {cmt_step_enter_and_read, after_measured,
                                    .kind = SITE_GRAPH_EXEC, .account = ITEM_GRAPHS};
