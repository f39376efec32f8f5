/* What the case `random_calls` knows of its own memory, with no help from the profiler. */
#ifndef CMT_CASE_WORLD_H
#define CMT_CASE_WORLD_H

#include "case.h"

#include <cuda.h>

enum {
    MOST_DEVICES = 2
};

/* A context. Each device has its primary one, and at times a second. */
typedef struct {
    CUcontext context;
    int device;
    bool is_touching; /* a kernel may still be moving managed pages */
} Home;

typedef struct Kind Kind;

typedef struct {
    const Kind *kind; /* NULL in an empty slot */
    Home *home;
    size_t device_bytes, managed_bytes; /* as asked for */
    CUdeviceptr address;
    void *object;
    CUmemGenericAllocationHandle handle;
    int references;
} Thing;

/* Both functions run in the thing's own context. */
struct Kind {
    int weight;
    CUresult (*make)(Thing *thing);
    /* Takes one step towards the thing's end, and says whether it is gone. */
    bool (*drop)(Thing *thing);
    enum {
        ENDS_WITH_CONTEXT,
        OUTLIVES_CONTEXT,
        DROPPED_BEFORE_CONTEXT,
    } lifetime;
};

/* From 0 up to `limit`, which is left out. */
size_t cmt_random_below(size_t limit);
const Kind *cmt_random_kind(void);
/* Trims a pool, changes its threshold, or destroys it. */
void cmt_random_pool_call(int device);
/* Whether the call succeeded. Ends the program unless it did, or the card is full or too old. */
bool cmt_random_allowed(CUresult result);

#endif
