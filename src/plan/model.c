/* A shared block is a chain of spans, each an allocation or a hole. Holes queue by size, and a
 * bitmap says which sizes have one, so a call takes the same time however much is live.
 * A large request is a span with no neighbours. */
#include "plan/model.h"

#include <stdio.h>
#include <stdlib.h>

typedef uint32_t SpanIndex; /* 0 is none */

typedef struct {
    uint64_t bytes;
    SpanIndex below, above;   /* in its block */
    SpanIndex older, younger; /* in its queue; `older` also chains the spare spans */
    uint32_t generation;      /* counts frees, so that an old id never names a new allocation */
    bool live;
} Span;

typedef struct {
    SpanIndex oldest, youngest;
    uint32_t count;
} HoleQueue;

struct cumemtrace_plan {
    uint64_t alignment, block, large_step, margin;
    uint64_t free_bytes;
    Span *spans;
    SpanIndex span_count, span_capacity, spare;
    size_t size_count; /* of `queues`, whose index is a hole's size in alignments */
    HoleQueue *queues;
    uint64_t *sizes_present;
};

cumemtrace_plan *cmt_plan_start(const Profile *profile, uint64_t free_bytes)
{
    cumemtrace_plan *plan = malloc(sizeof *plan);
    if (!plan) {
        return NULL;
    }
    size_t size_count = (size_t)(profile->block_bytes / profile->alignment_bytes);
    *plan = (cumemtrace_plan){
        .alignment = (uint64_t)profile->alignment_bytes,
        .block = (uint64_t)profile->block_bytes,
        .large_step = (uint64_t)profile->large_step_bytes,
        .margin = (uint64_t)cmt_profile_margin(profile),
        .free_bytes = free_bytes < INT64_MAX ? free_bytes : INT64_MAX,
        .span_count = 1,
        .size_count = size_count,
        .queues = calloc(size_count, sizeof(HoleQueue)),
        .sizes_present = calloc(size_count / 64 + 1, sizeof(uint64_t)),
    };
    if (!plan->queues || !plan->sizes_present) {
        cumemtrace_plan_close(plan);
        return NULL;
    }
    return plan;
}

cumemtrace_plan *cumemtrace_plan_open(const char *profile, uint64_t free_bytes, char *error,
                                      size_t error_size)
{
    Profile card;
    error_size = error ? error_size : 0;
    if (!cmt_profile_load(&card, profile ? profile : "", error, error_size)) {
        return NULL;
    }
    bool idle = free_bytes == CUMEMTRACE_PLAN_IDLE_CARD;
    cumemtrace_plan *plan =
        cmt_plan_start(&card, idle ? (uint64_t)cmt_profile_idle_free(&card) : free_bytes);
    if (!plan) {
        snprintf(error, error_size, "out of host memory");
    }
    return plan;
}

void cumemtrace_plan_close(cumemtrace_plan *plan)
{
    if (plan) {
        free(plan->spans);
        free(plan->queues);
        free(plan->sizes_present);
        free(plan);
    }
}

/* Makes room ahead for the two spans that a request can need, so that it cannot fail half-way. */
static bool reserve_spans(cumemtrace_plan *plan)
{
    if (plan->span_count + 2 <= plan->span_capacity) {
        return true;
    }
    SpanIndex capacity = plan->span_capacity ? 2 * plan->span_capacity : 64;
    Span *spans = capacity ? reallocarray(plan->spans, capacity, sizeof *spans) : NULL;
    if (spans) {
        plan->spans = spans;
        plan->span_capacity = capacity;
    }
    return spans != NULL;
}

static SpanIndex new_span(cumemtrace_plan *plan, uint64_t bytes)
{
    SpanIndex index = plan->spare;
    uint32_t generation = 0;
    if (index) {
        plan->spare = plan->spans[index].older;
        generation = plan->spans[index].generation;
    } else {
        index = plan->span_count++;
    }
    plan->spans[index] = (Span){.bytes = bytes, .generation = generation};
    return index;
}

static void drop_span(cumemtrace_plan *plan, SpanIndex index)
{
    plan->spans[index].older = plan->spare;
    plan->spare = index;
}

static void enqueue_hole(cumemtrace_plan *plan, SpanIndex index)
{
    Span *hole = &plan->spans[index];
    size_t size = hole->bytes / plan->alignment;
    HoleQueue *queue = &plan->queues[size];
    hole->older = queue->youngest;
    hole->younger = 0;
    *(hole->older ? &plan->spans[hole->older].younger : &queue->oldest) = index;
    queue->youngest = index;
    queue->count++;
    plan->sizes_present[size / 64] |= UINT64_C(1) << size % 64;
}

static void dequeue_hole(cumemtrace_plan *plan, SpanIndex index)
{
    const Span *hole = &plan->spans[index];
    size_t size = hole->bytes / plan->alignment;
    HoleQueue *queue = &plan->queues[size];
    *(hole->older ? &plan->spans[hole->older].younger : &queue->oldest) = hole->younger;
    *(hole->younger ? &plan->spans[hole->younger].older : &queue->youngest) = hole->older;
    if (--queue->count == 0) {
        plan->sizes_present[size / 64] &= ~(UINT64_C(1) << size % 64);
    }
}

/* The oldest of the smallest holes that can take `padded` bytes. */
static SpanIndex best_hole(const cumemtrace_plan *plan, uint64_t padded)
{
    for (size_t size = padded / plan->alignment; size < plan->size_count; size = (size | 63) + 1) {
        uint64_t present = plan->sizes_present[size / 64] >> size % 64;
        if (present) {
            return plan->queues[size + (size_t)__builtin_ctzll(present)].oldest;
        }
    }
    return 0;
}

static void chain(cumemtrace_plan *plan, SpanIndex lower, SpanIndex upper)
{
    plan->spans[lower].above = upper;
    if (upper) {
        plan->spans[upper].below = lower;
    }
}

static void split_off_hole(cumemtrace_plan *plan, SpanIndex index, uint64_t kept)
{
    Span *span = &plan->spans[index];
    if (span->bytes > kept) {
        SpanIndex rest = new_span(plan, span->bytes - kept);
        span->bytes = kept;
        chain(plan, rest, span->above);
        chain(plan, index, rest);
        enqueue_hole(plan, rest);
    }
}

static void absorb_upper(cumemtrace_plan *plan, SpanIndex index)
{
    SpanIndex upper = plan->spans[index].above;
    plan->spans[index].bytes += plan->spans[upper].bytes;
    chain(plan, index, plan->spans[upper].above);
    drop_span(plan, upper);
}

static uint64_t room(const cumemtrace_plan *plan)
{
    return plan->free_bytes > plan->margin ? plan->free_bytes - plan->margin : 0;
}

/* What a request of at most INT64_MAX bytes occupies. */
static uint64_t occupied(const cumemtrace_plan *plan, uint64_t bytes)
{
    return cmt_plan_round(bytes,
                          (int64_t)(bytes > plan->block ? plan->large_step : plan->alignment));
}

static cumemtrace_plan_status place(cumemtrace_plan *plan, uint64_t bytes, uint64_t *id)
{
    if (bytes > INT64_MAX) {
        return CUMEMTRACE_PLAN_DOES_NOT_FIT;
    }
    uint64_t padded = occupied(plan, bytes);
    SpanIndex index = best_hole(plan, padded);
    uint64_t cost = index ? 0 : padded > plan->block ? padded : plan->block;
    if (cost > room(plan)) {
        return CUMEMTRACE_PLAN_DOES_NOT_FIT;
    }
    if (!reserve_spans(plan)) {
        return CUMEMTRACE_PLAN_NO_HOST_MEMORY;
    }
    if (index) {
        dequeue_hole(plan, index);
    } else {
        index = new_span(plan, cost);
    }
    split_off_hole(plan, index, padded);
    plan->spans[index].live = true;
    plan->free_bytes -= cost;
    *id = (uint64_t)plan->spans[index].generation << 32 | index;
    return CUMEMTRACE_PLAN_OK;
}

static cumemtrace_plan_status release(cumemtrace_plan *plan, uint64_t id)
{
    SpanIndex index = (SpanIndex)id;
    if (index == 0 || index >= plan->span_count || !plan->spans[index].live ||
        plan->spans[index].generation != id >> 32) {
        return CUMEMTRACE_PLAN_UNKNOWN_ID;
    }
    Span *spans = plan->spans;
    spans[index].live = false;
    spans[index].generation++;
    if (spans[index].above && !spans[spans[index].above].live) {
        dequeue_hole(plan, spans[index].above);
        absorb_upper(plan, index);
    }
    if (spans[index].below && !spans[spans[index].below].live) {
        index = spans[index].below;
        dequeue_hole(plan, index);
        absorb_upper(plan, index);
    }
    if (spans[index].below || spans[index].above) {
        enqueue_hole(plan, index);
    } else {
        plan->free_bytes += spans[index].bytes;
        drop_span(plan, index);
    }
    return CUMEMTRACE_PLAN_OK;
}

cumemtrace_plan_status cumemtrace_plan_alloc(cumemtrace_plan *plan, uint64_t bytes, uint64_t *id,
                                             int64_t *delta_bytes)
{
    uint64_t before = plan->free_bytes;
    uint64_t new_id = 0;
    cumemtrace_plan_status status = bytes ? place(plan, bytes, &new_id) : CUMEMTRACE_PLAN_OK;
    if (id) {
        *id = new_id;
    }
    if (delta_bytes) {
        *delta_bytes = (int64_t)before - (int64_t)plan->free_bytes;
    }
    return status;
}

cumemtrace_plan_status cumemtrace_plan_free(cumemtrace_plan *plan, uint64_t id,
                                            int64_t *delta_bytes)
{
    uint64_t before = plan->free_bytes;
    cumemtrace_plan_status status = id ? release(plan, id) : CUMEMTRACE_PLAN_OK;
    if (delta_bytes) {
        *delta_bytes = (int64_t)before - (int64_t)plan->free_bytes;
    }
    return status;
}

uint64_t cumemtrace_plan_free_bytes(const cumemtrace_plan *plan)
{
    return plan->free_bytes;
}

uint64_t cumemtrace_plan_largest_request(const cumemtrace_plan *plan)
{
    if (room(plan) >= plan->block) {
        uint64_t large = room(plan) - room(plan) % plan->large_step;
        return large > plan->block ? large : plan->block;
    }
    size_t size = plan->size_count - 1;
    while (size > 0 && plan->queues[size].count == 0) {
        size--;
    }
    return size * plan->alignment;
}

static uint64_t count_in_holes(const cumemtrace_plan *plan, uint64_t padded)
{
    uint64_t count = 0;
    for (size_t size = padded / plan->alignment; size < plan->size_count; size++) {
        count += plan->queues[size].count * (size * plan->alignment / padded);
    }
    return count;
}

uint64_t cumemtrace_plan_largest_count(const cumemtrace_plan *plan, uint64_t bytes)
{
    if (bytes == 0 || bytes > INT64_MAX) {
        return bytes ? 0 : UINT64_MAX;
    }
    uint64_t padded = occupied(plan, bytes);
    if (padded > plan->block) {
        return room(plan) / padded;
    }
    return count_in_holes(plan, padded) + room(plan) / plan->block * (plan->block / padded);
}

uint64_t cmt_plan_cost_of_many(const cumemtrace_plan *plan, uint64_t bytes, uint64_t count)
{
    if (bytes == 0 || count == 0) {
        return 0;
    }
    uint64_t padded = occupied(plan, bytes);
    if (padded > plan->block) {
        return count * padded;
    }
    uint64_t in_holes = count_in_holes(plan, padded);
    uint64_t per_block = plan->block / padded;
    return count > in_holes ? (count - in_holes + per_block - 1) / per_block * plan->block : 0;
}
