/* One card with a context on it, through a driver that is opened at run time. */
#ifndef CMT_PROBE_CARD_H
#define CMT_PROBE_CARD_H

#include "base/arena.h"
#include "plan/profile.h"

#include <cuda.h>

/* cuda.h turns these names into those of their current versions. */
#define CMT_PROBE_NEEDED_CALLS(X)                                                                  \
    X(cuInit)                                                                                      \
    X(cuGetErrorName)                                                                              \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxGetLimit)                                                                               \
    X(cuCtxSetLimit)                                                                               \
    X(cuStreamSynchronize)                                                                         \
    X(cuPointerGetAttribute)                                                                       \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemAllocAsync)                                                                             \
    X(cuMemFreeAsync)

#define CMT_AS_DRIVER_FIELD(name) __typeof__(name) *name;

typedef struct {
    Arena *arena;
    void *library;
    CMT_PROBE_NEEDED_CALLS(CMT_AS_DRIVER_FIELD)
    CUdevice device;
    CUcontext context;
    const char *fault; /* the first thing that went wrong */
} Card;

/* Makes a driver call. If it fails, sets `fault` and gives false. */
#define CMT_TRY(card, name, ...) cmt_card_check(card, #name, (card)->name(__VA_ARGS__))
bool cmt_card_check(Card *card, const char *call, CUresult result);

/* Loads the driver and finds the device; fills in the profile's name and CUDA version. */
bool cmt_card_find(Card *card, int ordinal, Profile *profile);
/* Makes the context, and current. */
bool cmt_card_enter(Card *card);
void cmt_card_leave(Card *card);

int64_t cmt_card_free_bytes(Card *card);

#endif
