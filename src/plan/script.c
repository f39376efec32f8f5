#include "plan/script.h"

static const char *add_call(Script *script, PlannedCall call)
{
    if (script->calls.count == CMT_PLAN_MOST_CALLS) {
        return "a plan takes at most 10,000,000 calls";
    }
    *CMT_PUSH(script->arena, script->calls) = call;
    return NULL;
}

const char *cmt_script_alloc(Script *script, uint64_t bytes, size_t place)
{
    if (bytes > CMT_PLAN_MOST_BYTES - script->live_bytes) {
        return "a plan takes at most 1 EiB of requests at once";
    }
    script->live_bytes += bytes;
    return add_call(script, (PlannedCall){.bytes = bytes, .place = (uint32_t)place});
}

const char *cmt_script_free(Script *script, size_t allocation, size_t place)
{
    uint64_t bytes = script->calls.items[allocation].bytes;
    script->live_bytes -= bytes;
    return add_call(script, (PlannedCall){.bytes = bytes,
                                          .undoes = (uint32_t)allocation,
                                          .place = (uint32_t)place,
                                          .is_free = true});
}
