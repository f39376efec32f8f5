/* The model of cudaMalloc behind cumemtrace_plan.h; docs/plan.md states its rule. */
#ifndef CMT_PLAN_MODEL_H
#define CMT_PLAN_MODEL_H

#include "cumemtrace_plan.h"
#include "plan/profile.h"

/* `profile` must have no fault. NULL if the host has no memory. */
cumemtrace_plan *cmt_plan_start(const Profile *profile, uint64_t free_bytes);

/* What `count` more requests of `bytes` would take from free memory. They must fit. */
uint64_t cmt_plan_cost_of_many(const cumemtrace_plan *plan, uint64_t bytes, uint64_t count);

/* The result must be below 2^64. */
static inline uint64_t cmt_plan_round(uint64_t bytes, int64_t step)
{
    return bytes ? ((bytes - 1) / (uint64_t)step + 1) * (uint64_t)step : 0;
}

#endif
