#include "plan/forecast.h"

#include "plan/model.h"

#include <stdlib.h>

/* One pass over a script. */
typedef struct {
    const Profile *profile;
    const Script *script;
    const uint32_t *order; /* of the calls' indexes */
    uint64_t *ids;
    int64_t *deltas;
} Pass;

typedef struct {
    cumemtrace_plan_status status;
    size_t done;
    int64_t held, requested, padded;
    int64_t peak, requested_at_peak, most_padded;
    int64_t largest_request, largest_count;
} Tally;

static void count(Tally *tally, const Profile *profile, uint64_t bytes, int64_t times,
                  int64_t delta)
{
    tally->held += delta;
    tally->requested += (int64_t)bytes * times;
    tally->padded += (int64_t)cmt_plan_round(bytes, profile->alignment_bytes) * times;
    if (tally->held > tally->peak ||
        (tally->held == tally->peak && tally->requested > tally->requested_at_peak)) {
        tally->peak = tally->held;
        tally->requested_at_peak = tally->requested;
    }
    if (tally->padded > tally->most_padded) {
        tally->most_padded = tally->padded;
    }
}

/* Stops at the first call that fails. With `fill`, the requests of SIZExN follow the calls. */
static Tally replay(const Pass *pass, int64_t free_bytes, bool fill)
{
    const Script *script = pass->script;
    cumemtrace_plan *plan = cmt_plan_start(pass->profile, (uint64_t)free_bytes);
    if (!plan) {
        return (Tally){.status = CUMEMTRACE_PLAN_NO_HOST_MEMORY};
    }
    Tally tally = {0};
    for (; tally.done < script->calls.count; tally.done++) {
        size_t index = pass->order[tally.done];
        const PlannedCall *call = &script->calls.items[index];
        int64_t *delta = &pass->deltas[index];
        tally.status = call->is_free
                           ? cumemtrace_plan_free(plan, pass->ids[call->undoes], delta)
                           : cumemtrace_plan_alloc(plan, call->bytes, &pass->ids[index], delta);
        if (tally.status != CUMEMTRACE_PLAN_OK) {
            break;
        }
        count(&tally, pass->profile, call->bytes, call->is_free ? -1 : 1, *delta);
    }
    tally.largest_request = (int64_t)cumemtrace_plan_largest_request(plan);
    if (fill && script->repeated_bytes && tally.status == CUMEMTRACE_PLAN_OK) {
        uint64_t times = cumemtrace_plan_largest_count(plan, script->repeated_bytes);
        uint64_t cost = cmt_plan_cost_of_many(plan, script->repeated_bytes, times);
        count(&tally, pass->profile, script->repeated_bytes, (int64_t)times, (int64_t)cost);
        tally.largest_count = (int64_t)times;
    }
    cumemtrace_plan_close(plan);
    return tally;
}

static int larger_first(const void *left, const void *right, void *calls)
{
    uint64_t own = ((const PlannedCall *)calls)[*(const uint32_t *)left].bytes;
    uint64_t other = ((const PlannedCall *)calls)[*(const uint32_t *)right].bytes;
    return own != other ? (own < other) - (own > other)
                        : (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

/* No allocation moves past a free, so each lives as long as it did. */
static void sort_runs(const Script *script, uint32_t *order)
{
    for (size_t start = 0, end = 0; start < script->calls.count; start = ++end) {
        while (end < script->calls.count && !script->calls.items[end].is_free) {
            end++;
        }
        qsort_r(order + start, end - start, sizeof *order, larger_first, script->calls.items);
    }
}

static int64_t cost_alone(const Profile *profile, int64_t bytes)
{
    int64_t step = bytes > profile->block_bytes ? profile->large_step_bytes : profile->block_bytes;
    return (int64_t)cmt_plan_round((uint64_t)bytes, step);
}

static int64_t saving(int64_t peak, int64_t other_peak)
{
    return peak > other_peak ? peak - other_peak : 0;
}

bool cmt_forecast(Forecast *forecast, const Profile *profile, const Script *script,
                  int64_t free_bytes)
{
    size_t calls = script->calls.count;
    uint32_t *order = CMT_NEW(script->arena, uint32_t, calls);
    for (size_t i = 0; i < calls; i++) {
        order[i] = (uint32_t)i;
    }
    Pass pass = {profile, script, order, CMT_NEW(script->arena, uint64_t, calls),
                 CMT_NEW(script->arena, int64_t, calls)};
    Tally on_card = replay(&pass, free_bytes, true);
    bool all_succeed = on_card.status == CUMEMTRACE_PLAN_OK;
    Tally whole = all_succeed ? on_card : replay(&pass, INT64_MAX, false);
    bool fills = script->repeated_bytes > 0;
    *forecast = (Forecast){
        .profile = profile,
        .script = script,
        .free_bytes = free_bytes,
        .deltas = pass.deltas,
        .peak_bytes = whole.peak,
        .requested_bytes = whole.requested_at_peak,
        .final_bytes = whole.held,
        .fits = all_succeed && (!fills || on_card.largest_count > 0),
        .first_failure = on_card.done,
        .spare_bytes = free_bytes - cmt_profile_margin(profile) - whole.peak,
        .largest_request_bytes = on_card.largest_count ? CMT_UNKNOWN : on_card.largest_request,
        .largest_count = fills ? on_card.largest_count : CMT_UNKNOWN,
        .packing_saves_bytes = saving(whole.peak, cost_alone(profile, whole.most_padded)),
    };
    forecast->complete = !script->partial && (script->left_out_bytes == 0 ||
                                              script->left_out_bytes <= forecast->spare_bytes);

    sort_runs(script, order);
    pass.deltas = CMT_NEW(script->arena, int64_t, calls);
    Tally sorted = replay(&pass, INT64_MAX, false);
    /* The N requests would take up whatever a new order saved. */
    forecast->reordering_saves_bytes = on_card.largest_count ? 0 : saving(whole.peak, sorted.peak);
    return on_card.status != CUMEMTRACE_PLAN_NO_HOST_MEMORY && whole.status == CUMEMTRACE_PLAN_OK &&
           sorted.status == CUMEMTRACE_PLAN_OK;
}
