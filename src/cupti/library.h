/* The little of CUPTI's interface that is used, the same in CUDA 12 and 13. It is declared here
 * because toolkits come without CUPTI too; tests/cupti checks it against the real headers. */
#ifndef CMT_CUPTI_LIBRARY_H
#define CMT_CUPTI_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RESULT_TAKEN = 39,
    DOMAIN_DRIVER_API = 1,
    FLUSH_FORCED = 1,
    RECORD_COUNTER = 25,
    RECORD_MEMORY = 49,
    SCOPE_ALL_DEVICES = 2,
    COUNTER_TO_DEVICE = 1,
    COUNTER_TO_HOST = 2,
    COUNTER_CPU_FAULT = 3,
    COUNTER_GPU_FAULTS = 4,
    MEMORY_ALLOCATED = 1,
    MEMORY_RELEASED = 2,
    MEMORY_DEVICE = 3,
    MEMORY_ARRAY = 4,
    MEMORY_MANAGED = 5,
};

/* The leading fields of each struct; its versions differ only after them. */
typedef struct {
    uint32_t kind, counter;
    uint64_t value, start, end, address;
} CounterRecord;

typedef struct {
    uint32_t kind, operation, memory_kind, correlation;
    uint64_t address, bytes, time;
} MemoryRecord;

typedef struct {
    uint32_t site;
    const void *function, *parameters, *result, *symbol, *context;
    uint32_t context_id;
    uint64_t *scratch;
    uint32_t correlation;
} ApiCall;

typedef struct {
    uint32_t scope, counter, device, enable;
} CounterSetting;

typedef void ApiCallback(void *data, int domain, uint32_t id, const ApiCall *call);
typedef void BufferWanted(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void BufferFilled(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t filled);

/* Each returns 0 for success. */
#define CMT_CUPTI_FUNCTIONS(X)                                                                     \
    X(cuptiSubscribe, void **, ApiCallback *, void *)                                              \
    X(cuptiUnsubscribe, void *)                                                                    \
    X(cuptiEnableDomain, uint32_t, void *, int)                                                    \
    X(cuptiGetResultString, int, const char **)                                                    \
    X(cuptiGetTimestamp, uint64_t *)                                                               \
    X(cuptiActivityRegisterCallbacks, BufferWanted *, BufferFilled *)                              \
    X(cuptiActivityConfigureUnifiedMemoryCounter, CounterSetting *, uint32_t)                      \
    X(cuptiActivityEnable, int)                                                                    \
    X(cuptiActivityGetNextRecord, uint8_t *, size_t, const uint32_t **)                            \
    X(cuptiActivityGetNumDroppedRecords, void *, uint32_t, size_t *)                               \
    X(cuptiActivityFlushAll, uint32_t)

#define CMT_AS_CUPTI_FUNCTION(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    CMT_CUPTI_FUNCTIONS(CMT_AS_CUPTI_FUNCTION)
} Cupti;

/* Fills `cupti` from a library that a driver of this major CUDA version can serve. False if there
 * is none. Calls the dynamic loader, and the library stays loaded. */
bool cmt_cupti_open(Cupti *cupti, int driver_major);

#endif
