#include "probe/card.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AS_TEXT(name) #name

static bool fail(Card *card, const char *fault)
{
    card->fault = card->fault ? card->fault : fault;
    return false;
}

bool cmt_card_check(Card *card, const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS) {
        return true;
    }
    const char *name = NULL;
    card->cuGetErrorName(result, &name);
    const char *meaning = result == CUDA_ERROR_NO_DEVICE       ? "no CUDA card is visible: "
                          : result == CUDA_ERROR_OUT_OF_MEMORY ? "the card is too full to probe: "
                                                               : "";
    return fail(card, cmt_arena_printf(card->arena, "%s%s gave %s (%d)", meaning, call,
                                       name ? name : "an error", result));
}

static void *find_call(Card *card, const char *name)
{
    void *call = dlsym(card->library, name);
    if (!call) {
        fail(card, cmt_arena_printf(card->arena, "the driver is too old: it has no %s", name));
    }
    return call;
}

static bool load_driver(Card *card)
{
    card->library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!card->library) {
        return fail(card, cmt_arena_printf(card->arena,
                                           "no NVIDIA driver was found (%s). 'cumemtrace plan' "
                                           "works without one",
                                           dlerror()));
    }
#define FIND_CALL(name) card->name = (__typeof__(card->name))find_call(card, AS_TEXT(name));
    CMT_PROBE_NEEDED_CALLS(FIND_CALL)
    return !card->fault;
}

/* The library's version is found only in the name of its file. */
static void describe_driver(Card *card, Profile *profile)
{
    static const char stem[] = "/libcuda.so.";
    Dl_info found;
    char *path = dladdr((void *)card->cuInit, &found) ? realpath(found.dli_fname, NULL) : NULL;
    const char *version = path ? strstr(path, stem) : NULL;
    if (version && strchr(version + strlen(stem), '.')) {
        snprintf(profile->libcuda_version, CMT_PROFILE_TEXT_SIZE, "%s", version + strlen(stem));
    }
    free(path);
    int cuda = 0;
    if (card->cuDriverGetVersion(&cuda) == CUDA_SUCCESS) {
        snprintf(profile->cuda_version, CMT_PROFILE_TEXT_SIZE, "%d.%d", cuda / 1000,
                 cuda % 1000 / 10);
    }
    profile->simulated = dlsym(card->library, "cumemtrace_simulated_driver") != NULL;
}

bool cmt_card_find(Card *card, int ordinal, Profile *profile)
{
    int count = 0;
    if (!load_driver(card) || !CMT_TRY(card, cuInit, 0) ||
        !CMT_TRY(card, cuDeviceGetCount, &count)) {
        return false;
    }
    if (ordinal >= count) {
        return fail(card, cmt_arena_printf(card->arena, "there is no device %d: CUDA sees %d",
                                           ordinal, count));
    }
    describe_driver(card, profile);
    return CMT_TRY(card, cuDeviceGet, &card->device, ordinal) &&
           CMT_TRY(card, cuDeviceGetName, profile->name, CMT_PROFILE_TEXT_SIZE, card->device);
}

bool cmt_card_enter(Card *card)
{
    return CMT_TRY(card, cuDevicePrimaryCtxRetain, &card->context, card->device) &&
           CMT_TRY(card, cuCtxSetCurrent, card->context);
}

void cmt_card_leave(Card *card)
{
    if (card->context) {
        card->cuDevicePrimaryCtxRelease(card->device);
        card->context = NULL;
    }
}

int64_t cmt_card_free_bytes(Card *card)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CMT_TRY(card, cuMemGetInfo, &free_bytes, &total_bytes);
    return (int64_t)free_bytes;
}
