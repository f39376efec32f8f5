/* What every file of the simulated driver shares: how an entry point is declared, the one lock,
 * handles, devices and contexts. Everything but the entry points runs under that lock. */
#ifndef CMT_SIM_DRIVER_H
#define CMT_SIM_DRIVER_H

/* With this, cuda.h declares each variant under its exported name, and checks ours against it. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include "board/board.h"
#include "driver/space.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct {
    const char *symbol;
    int since;
    void *address;
} EntryPoint;

/* Opens the definition of an export, which cuGetProcAddress gives from CUDA version `since` on. */
#define API(symbol, since, ...)                                                                    \
    extern __typeof__(CUresult(__VA_ARGS__)) symbol;                                               \
    static const EntryPoint entry_##symbol                                                         \
        __attribute__((used, section("entry_points"), aligned(8))) = {#symbol, since, symbol};     \
    CUresult symbol(__VA_ARGS__)

/* The same for a call with a parameter named `stream`; it gets a per-thread variant too. */
#define STREAM_API(symbol, since, arguments, ...)                                                  \
    API(symbol##_ptsz, since, __VA_ARGS__)                                                         \
    {                                                                                              \
        stream = stream ? stream : CU_STREAM_PER_THREAD;                                           \
        return symbol arguments;                                                                   \
    }                                                                                              \
    API(symbol, since, __VA_ARGS__)

#define NEED(condition, error)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return CUDA_ERROR_##error;                                                             \
        }                                                                                          \
    } while (0)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult failure = (call);                                                                 \
        if (failure != CUDA_SUCCESS) {                                                             \
            return failure;                                                                        \
        }                                                                                          \
    } while (0)

/* Returns an error unless the driver is up, and holds the lock to the end of the function. */
#define ENTER()                                                                                    \
    TRY(cmt_driver_status());                                                                      \
    __attribute__((cleanup(cmt_driver_unlock), unused)) int locked = cmt_driver_lock()

/* The same, and declares `context` as the thread's current one. */
#define ENTER_CONTEXT(context)                                                                     \
    ENTER();                                                                                       \
    Context *context = cmt_context_current();                                                      \
    NEED(context, INVALID_CONTEXT);                                                                \
    NEED(context->active, CONTEXT_IS_DESTROYED)

/* The same, and declares `device` as the one with that ordinal. */
#define ENTER_DEVICE(device, ordinal)                                                              \
    ENTER();                                                                                       \
    Device *device = cmt_device(ordinal);                                                          \
    NEED(device, INVALID_DEVICE)

#define ALIGNMENT 512
#define PAGE (2 * MIB)
#define LARGEST_REQUEST (UINT64_C(1) << 44)

typedef enum {
    KIND_CONTEXT,
    KIND_RANGE,
    KIND_ARRAY,
    KIND_MIPMAP,
    KIND_POOL,
    KIND_PHYSICAL,
    KIND_STREAM,
    KIND_EVENT,
    KIND_LIBRARY,
    KIND_KERNEL,
    KIND_MODULE,
    KIND_FUNCTION,
    KIND_GRAPH,
    KIND_NODE,
    KIND_EXECUTABLE,
} Kind;

typedef struct Context Context;
typedef struct Pool Pool;

/* The first member of whatever a handle points to, so that a stale handle is an error. */
typedef struct Object {
    TreeNode node;
    Kind kind;
    Context *owner; /* It ends with this context, if not NULL. */
    void (*finish)(void *object);
    struct Object *prev, *next;
} Object;

typedef struct {
    int ordinal, card;
    Context *primary;
    int primary_references;
    Pool *default_pool, *current_pool, *graph_pool;
} Device;

/* Memory that a context takes as a need grows, and keeps until it ends. */
typedef enum {
    RESERVE_STACK,
    RESERVE_DEVICE_RUNTIME,
    RESERVE_HEAP,
    RESERVE_STREAMS,
    RESERVE_GRAPHS,
    RESERVE_COUNT,
} Reserve;

struct Context {
    Object object;
    Device *device;
    bool active;
    unsigned flags;
    unsigned long long id;
    Object *owned;
    Space linear, arrays, managed;
    size_t limits[CU_LIMIT_MAX];
    int64_t reserves[RESERVE_COUNT];
    int64_t stream_count, graph_kernel_count;
    unsigned peer_mask;
};

static inline uint64_t round_up(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

/* driver.c */
CUresult cmt_driver_status(void);
int cmt_driver_lock(void);
void cmt_driver_unlock(const int *locked);
bool cmt_driver_is_595(void);
/* Aborts when the host has no memory. */
void *cmt_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* object.c */
void *cmt_object_new(size_t size, Kind kind, Context *owner, void (*finish)(void *object))
    __attribute__((returns_nonnull));
void *cmt_object_find(const void *handle, Kind kind);
/* Calls its `finish`, and frees it. */
void cmt_object_delete(void *object);
/* Deletes what a handle points to, or gives CUDA_ERROR_INVALID_HANDLE. */
CUresult cmt_object_destroy(const void *handle, Kind kind);

/* device.c */
/* Gives the mask of the cards that are visible. */
unsigned cmt_devices_open(void);
Device *cmt_device(int ordinal);
int64_t cmt_device_room(const Device *device);
/* Takes memory, or gives it back if `bytes` is negative. */
CUresult cmt_device_pay(const Device *device, int64_t bytes);
/* The same for memory that NVML does not count for the process. */
CUresult cmt_device_pay_uncharged(const Device *device, int64_t bytes);

/* context.c */
Context *cmt_context_current(void);
/* Raises a reserve to `bytes`, if it is below that. */
CUresult cmt_context_reserve(Context *context, Reserve reserve, int64_t bytes);
CUresult cmt_context_set_stack(Context *context, size_t bytes_per_thread);

#endif
