/* Seeded random calls of every kind, on one or two devices. ARGUMENT is the seed.
 *
 * Now and then it stops on a device, sets the mark "STEP:DEVICE", and prints under that name what
 * is in use there and what it has asked for. */
#include "api.h"
#include "ptx.h"
#include "random/world.h"

#include <cumemtrace.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 4000,
    STEPS_A_STOP = 40,
    SLOTS = 200,
};

static unsigned seed;
static int device_count;
static Home primaries[MOST_DEVICES], seconds[MOST_DEVICES];
static Thing things[SLOTS];
static CUkernel touch;

size_t cmt_random_below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

bool cmt_random_allowed(CUresult result)
{
    if (result != CUDA_ERROR_OUT_OF_MEMORY && result != CUDA_ERROR_NOT_SUPPORTED) {
        MUST(result);
    }
    return result == CUDA_SUCCESS;
}

static Home *enter(Home *home)
{
    MUST(cuCtxSetCurrent(home->context));
    return home;
}

static Home *enter_any(void)
{
    size_t device = cmt_random_below(device_count);
    bool second = seconds[device].context && cmt_random_below(3) == 0;
    return enter(second ? &seconds[device] : &primaries[device]);
}

static void synchronise(Home *home)
{
    enter(home)->is_touching = false;
    MUST(cuCtxSynchronize());
}

static void drop(Thing *thing)
{
    enter(thing->home);
    if (thing->kind->drop(thing)) {
        *thing = (Thing){0};
    }
}

static void touch_pages(Thing *thing)
{
    void *parameters[] = {&thing->address, &thing->managed_bytes};
    enter(thing->home)->is_touching = true;
    cmt_random_allowed(LAUNCH_GRID(touch, 64, 256, NULL, parameters));
}

static void change_a_slot(void)
{
    Thing *thing = &things[cmt_random_below(SLOTS)];
    if (thing->managed_bytes && cmt_random_below(2)) {
        touch_pages(thing);
    } else if (thing->kind) {
        drop(thing);
    } else {
        thing->kind = cmt_random_kind();
        thing->home = enter_any();
        if (!cmt_random_allowed(thing->kind->make(thing))) {
            *thing = (Thing){0};
        }
    }
}

static void fail(void)
{
    CUdeviceptr address;
    enter_any();
    switch (cmt_random_below(4)) {
    case 0:
        MUST(!cuMemAlloc(&address, 1024 * GIB));
        break;
    case 1:
        MUST(!cuMemAlloc(&address, SIZE_MAX));
        break;
    case 2:
        MUST(!cuMemAlloc(&address, 0));
        break;
    default:
        MUST(!cuMemFree(4096));
    }
}

/* Settles what happens to the things of a context that is about to end. */
static void leave(Home *home)
{
    for (Thing *thing = things; thing < things + SLOTS; thing++) {
        if (thing->home != home) {
            continue;
        }
        if (thing->kind->lifetime == DROPPED_BEFORE_CONTEXT) {
            drop(thing);
        } else if (thing->kind->lifetime == OUTLIVES_CONTEXT) {
            thing->home = &primaries[home->device];
        } else {
            *thing = (Thing){0};
        }
    }
    synchronise(home);
}

static void open_primary(int device)
{
    primaries[device].device = seconds[device].device = device;
    MUST(cuDevicePrimaryCtxRetain(&primaries[device].context, device));
}

static void change_a_context(void)
{
    int device = (int)cmt_random_below(device_count);
    Home *second = &seconds[device];
    if (cmt_random_below(4) == 0) {
        leave(&primaries[device]);
        MUST(cuDevicePrimaryCtxReset(device));
        open_primary(device);
    } else if (second->context) {
        leave(second);
        MUST(cuCtxDestroy(second->context));
        second->context = NULL;
    } else if (cmt_random_allowed(CREATE_CONTEXT(&second->context, device))) {
        MUST(cuCtxPopCurrent(NULL));
    }
}

static void step(void)
{
    size_t draw = cmt_random_below(1000);
    if (draw < 3) {
        change_a_context();
    } else if (draw < 10) {
        enter_any();
        cmt_random_allowed(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, cmt_random_below(5) * 512));
    } else if (draw < 20) {
        cmt_random_allowed(cuDeviceGraphMemTrim(enter_any()->device));
    } else if (draw < 30) {
        fail();
    } else if (draw < 60) {
        cmt_random_pool_call(enter_any()->device);
    } else if (draw < 100) {
        synchronise(enter_any());
    } else {
        change_a_slot();
    }
}

static void stop(int number, int device)
{
    size_t requested = 0, managed = 0;
    for (Thing *thing = things; thing < things + SLOTS; thing++) {
        if (thing->kind && thing->home->device == device) {
            requested += thing->device_bytes;
            managed += thing->managed_bytes;
        }
    }
    if (seconds[device].is_touching) {
        synchronise(&seconds[device]);
    }
    if (enter(&primaries[device])->is_touching) {
        synchronise(&primaries[device]);
    }
    char name[32];
    snprintf(name, sizeof name, "%d:%d", number, device);
    cumemtrace_mark(name);
    cmt_case_read(name);
    printf("fact requested@%s %zu\nfact managed_requested@%s %zu\n", name, requested, name,
           managed);
}

CASE(random_calls)
{
    seed = strtoul(cmt_case_argument(), NULL, 10);
    MUST(cuInit(0));
    MUST(cuDeviceGetCount(&device_count));
    device_count = device_count < MOST_DEVICES ? device_count : MOST_DEVICES;
    for (int device = 0; device < device_count; device++) {
        open_primary(device);
    }
    touch = cmt_case_kernel(cmt_case_module("plain"), "touch");
    for (int number = 1; number <= STEPS; number++) {
        step();
        if (number % STEPS_A_STOP == 0) {
            stop(number, number / STEPS_A_STOP % device_count);
        }
    }
}
