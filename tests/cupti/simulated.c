/* A test double for libcupti. Preloaded after the profiler, it stands between the hooks and the
 * simulated driver's allocation calls. It cannot see memory being touched, so the program tells it.
 * Like the real one, it holds records back until a buffer is full or a flush comes, and calls back
 * with its lock held.
 *
 * CUSIM_CUPTI: broken, no-counters or drops. */
#include "unhooked.h"

#include <cupti.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivityUnifiedMemoryCounter3 Counter;
#else
typedef CUpti_ActivityUnifiedMemoryCounter2 Counter;
#endif

typedef union {
    CUpti_Activity any;
    CUpti_ActivityMemory3 memory;
    Counter counter;
} Record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static bool sees_driver, kinds[CUPTI_ACTIVITY_KIND_COUNT];
static bool counters[CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *buffer;
static size_t buffer_size, buffer_filled;

static bool behaves(const char *how)
{
    const char *setting = getenv("CUSIM_CUPTI");
    return setting && strcmp(setting, how) == 0;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (behaves("broken")) {
        return CUPTI_ERROR_NOT_INITIALIZED;
    }
    if (subscriber) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    subscriber = callback;
    *handle = data;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    (void)handle;
    subscriber = NULL;
    sees_driver = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain)
{
    (void)handle;
    sees_driver = enable && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_NOT_INITIALIZED ? "CUPTI_ERROR_NOT_INITIALIZED"
                                                 : "CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = now();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc wanted,
                                           CUpti_BuffersCallbackCompleteFunc filled)
{
    request = wanted;
    complete = filled;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        counters[config[i].kind] =
            config[i].enable &&
            config[i].scope == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    }
    return behaves("no-counters") ? CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *start, size_t filled, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : start;
    *record = (CUpti_Activity *)next;
    return next < start + filled ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = behaves("drops");
    return CUPTI_SUCCESS;
}

static void deliver(void)
{
    if (buffer) {
        complete(NULL, 0, buffer, buffer_size, buffer_filled);
    }
    buffer = NULL;
    buffer_size = buffer_filled = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
        deliver();
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static void put(Record record)
{
    if (!kinds[record.any.kind]) {
        return;
    }
    pthread_mutex_lock(&lock);
    if (buffer_filled + sizeof record > buffer_size) {
        deliver();
        request(&buffer, &buffer_size, &(size_t){0});
    }
    if (buffer) {
        memcpy(buffer + buffer_filled, &record, sizeof record);
        buffer_filled += sizeof record;
    }
    pthread_mutex_unlock(&lock);
}

static void count(CUpti_ActivityUnifiedMemoryCounterKind kind, uint64_t address, uint64_t value)
{
    if (counters[kind]) {
        put((Record){.counter = {.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                                 .counterKind = kind,
                                 .value = value,
                                 .start = now(),
                                 .address = address}});
    }
}

/* Each 2 MiB takes one transfer, and one fault on the host or three on the device. */
void cmt_sim_cupti_migrate(uint64_t address, uint64_t bytes, bool to_device)
{
    const uint64_t step = 2 << 20;
    for (uint64_t at = address; at < address + bytes; at += step) {
        if (to_device) {
            count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT, at, 3);
            count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, at, step);
        } else {
            count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT, at,
                  (uintptr_t)__builtin_return_address(0));
            count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, at, step);
        }
    }
}

static CUresult see_call(CUresult result, CUpti_ActivityMemoryOperationType operation,
                         CUpti_ActivityMemoryKind kind, const CUdeviceptr *address, size_t bytes)
{
    static _Atomic uint32_t last_id;
    uint32_t id = ++last_id;
    if (sees_driver) {
        subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 0, &(CUpti_CallbackData){.correlationId = id});
    }
    if (result == CUDA_SUCCESS) {
        put((Record){.memory = {.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                                .memoryOperationType = operation,
                                .memoryKind = kind,
                                .correlationId = id,
                                .address = *address,
                                .bytes = bytes,
                                .timestamp = now()}});
    }
    return result;
}

#define DRIVER(name)                                                                               \
    ((__typeof__(name) *)find_unhooked(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), #name))

CUresult cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize)
{
    return see_call(DRIVER(cuMemAlloc_v2)(dptr, bytesize),
                    CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                    CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, dptr, bytesize);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags)
{
    return see_call(DRIVER(cuMemAllocManaged)(dptr, bytesize, flags),
                    CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                    CUPTI_ACTIVITY_MEMORY_KIND_MANAGED, dptr, bytesize);
}

CUresult cuMemFree_v2(CUdeviceptr dptr)
{
    unsigned is_managed = 0;
    DRIVER(cuPointerGetAttribute)(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, dptr);
    return see_call(DRIVER(cuMemFree_v2)(dptr), CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
                    is_managed ? CUPTI_ACTIVITY_MEMORY_KIND_MANAGED
                               : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                    &dptr, 0);
}
