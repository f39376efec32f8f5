/* A random trace, made on the card and in the model side by side. */
#include "plan/model.h"
#include "probe/measure.h"

#include <stdlib.h>

enum {
    CALLS = 2000,
    MOST_LIVE = 64,
    MOST_BLOCKS_HELD = 24,
    LARGEST_IN_BLOCKS = 4
};

typedef struct {
    CUdeviceptr pointer;
    uint64_t id;       /* in the plan */
    CUdeviceptr block; /* its base and size are 0 where the driver cannot say */
    size_t block_bytes;
} Live;

typedef struct {
    Card *card;
    cumemtrace_plan *plan;
    unsigned short seed[3];
    Live live[MOST_LIVE];
    size_t live_count;
} Trace;

/* What a call took, by two witnesses, and what it should have. */
typedef struct {
    int64_t by_reading, by_block, predicted;
} Costs;

static uint64_t random_up_to(Trace *trace, int64_t most)
{
    return 1 + (uint64_t)(erand48(trace->seed) * (double)most);
}

/* Tiny sizes try the alignment, eighths of a block the choice among equal holes. */
static uint64_t random_size(Trace *trace, int64_t block)
{
    switch (random_up_to(trace, 5)) {
    case 1:
        return random_up_to(trace, block / 256);
    case 2:
        return random_up_to(trace, 8) * (uint64_t)((block + 7) / 8);
    case 3:
        return random_up_to(trace, LARGEST_IN_BLOCKS * block);
    default:
        return random_up_to(trace, block / 2);
    }
}

/* The size of the allocation's block if no live one shares it, else 0. */
static int64_t unshared_block(const Trace *trace, const Live *allocation)
{
    if (!allocation->block_bytes) {
        return CMT_UNKNOWN;
    }
    for (size_t i = 0; i < trace->live_count; i++) {
        if (trace->live[i].block == allocation->block) {
            return 0;
        }
    }
    return (int64_t)allocation->block_bytes;
}

static Costs allocate(Trace *trace, uint64_t bytes)
{
    Card *card = trace->card;
    Live made = {0};
    Costs costs = {.by_reading = cmt_card_free_bytes(card)};
    if (!CMT_TRY(card, cuMemAlloc, &made.pointer, bytes)) {
        return costs;
    }
    costs.by_reading -= cmt_card_free_bytes(card);
    card->cuPointerGetAttribute(&made.block, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, made.pointer);
    card->cuPointerGetAttribute(&made.block_bytes, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, made.pointer);
    costs.by_block = unshared_block(trace, &made);
    cumemtrace_plan_alloc(trace->plan, bytes, &made.id, &costs.predicted);
    trace->live[trace->live_count++] = made;
    return costs;
}

static Costs release(Trace *trace, size_t index)
{
    Card *card = trace->card;
    Live gone = trace->live[index];
    trace->live[index] = trace->live[--trace->live_count];
    Costs costs = {.by_reading = cmt_card_free_bytes(card)};
    CMT_TRY(card, cuMemFree, gone.pointer);
    costs.by_reading -= cmt_card_free_bytes(card);
    int64_t block = unshared_block(trace, &gone);
    costs.by_block = block == CMT_UNKNOWN ? block : -block;
    cumemtrace_plan_free(trace->plan, gone.id, &costs.predicted);
    return costs;
}

static Costs random_call(Trace *trace, int64_t block)
{
    int64_t held = INT64_MAX - (int64_t)cumemtrace_plan_free_bytes(trace->plan);
    bool full = trace->live_count == MOST_LIVE || held >= MOST_BLOCKS_HELD * block;
    if (full || (trace->live_count > 0 && random_up_to(trace, 5) <= 2)) {
        return release(trace, random_up_to(trace, (int64_t)trace->live_count) - 1);
    }
    return allocate(trace, random_size(trace, block));
}

void cmt_check_model(Card *card, Profile *profile)
{
    Trace trace = {card, cmt_plan_start(profile, INT64_MAX), .seed = {1, 2, 3}};
    if (!trace.plan) {
        card->fault = "out of host memory";
        return;
    }
    /* Alone on the card, only free memory counts. Beside others, whose calls move it too, the
     * driver's word on the block counts as well. */
    bool alone = profile->other_processes_bytes == 0;
    profile->matched_calls = 0;
    for (profile->checked_calls = 0; profile->checked_calls < CALLS && !card->fault;
         profile->checked_calls++) {
        Costs costs = random_call(&trace, profile->block_bytes);
        profile->matched_calls +=
            costs.predicted == costs.by_reading || (!alone && costs.predicted == costs.by_block);
    }
    while (trace.live_count > 0) {
        release(&trace, 0);
    }
    cumemtrace_plan_close(trace.plan);
}
