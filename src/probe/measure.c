#include "probe/measure.h"

enum {
    AGREEING_TRIES = 3,
    MOST_TRIES = 2000,
    MOST_STACK_TRIES = 60 /* a change of the limit is slow */
};

/* Something that takes memory, and how to give it back. */
typedef struct {
    bool (*take)(Card *card, uint64_t amount, CUdeviceptr *pointer);
    bool (*undo)(Card *card, uint64_t amount, CUdeviceptr pointer);
    int most_tries;
} Experiment;

/* Free memory is shared with other processes. So a cost counts only if undoing it gives back as
 * much, and only once it has been the same several times running. Unknown if it never is. */
static int64_t steady_cost(Card *card, const Experiment *experiment, uint64_t amount)
{
    int64_t cost = CMT_UNKNOWN;
    int agreeing = 0;
    for (int tries = 0; tries < experiment->most_tries && agreeing < AGREEING_TRIES; tries++) {
        CUdeviceptr pointer = 0;
        int64_t before = cmt_card_free_bytes(card);
        if (!experiment->take(card, amount, &pointer)) {
            return CMT_UNKNOWN;
        }
        int64_t during = cmt_card_free_bytes(card);
        if (!experiment->undo(card, amount, pointer)) {
            return CMT_UNKNOWN;
        }
        if (cmt_card_free_bytes(card) == before) {
            agreeing = before - during == cost ? agreeing + 1 : 1;
            cost = before - during;
        }
    }
    return agreeing == AGREEING_TRIES ? cost : CMT_UNKNOWN;
}

static bool take_plain(Card *card, uint64_t bytes, CUdeviceptr *pointer)
{
    return CMT_TRY(card, cuMemAlloc, pointer, bytes);
}

static bool undo_plain(Card *card, uint64_t bytes, CUdeviceptr pointer)
{
    (void)bytes;
    return CMT_TRY(card, cuMemFree, pointer);
}

/* The size of the block that the driver says is behind a request; unknown if it cannot say. */
static int64_t queried_block(Card *card, uint64_t bytes)
{
    CUdeviceptr pointer = 0;
    size_t size = 0;
    if (take_plain(card, bytes, &pointer)) {
        card->cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, pointer);
        undo_plain(card, bytes, pointer);
    }
    return size ? (int64_t)size : CMT_UNKNOWN;
}

/* What one request takes when nothing else is live. No other process can disturb the query. */
static int64_t cost_alone(Card *card, int64_t bytes)
{
    static const Experiment plain = {take_plain, undo_plain, MOST_TRIES};
    int64_t cost = card->fault ? CMT_UNKNOWN : queried_block(card, (uint64_t)bytes);
    if (cost == CMT_UNKNOWN && !card->fault) {
        cost = steady_cost(card, &plain, (uint64_t)bytes);
    }
    if (cost < bytes && !card->fault) {
        card->fault = "free memory does not follow this process's requests: other processes keep "
                      "the card too busy, or it shares its memory with the host";
    }
    return card->fault ? 0 : cost;
}

static int64_t distance_of_neighbours(Card *card)
{
    CUdeviceptr first = 0;
    CUdeviceptr second = 0;
    if (take_plain(card, 1, &first) && take_plain(card, 1, &second)) {
        undo_plain(card, 1, second);
        undo_plain(card, 1, first);
    }
    return (int64_t)(second > first ? second - first : first - second);
}

void cmt_measure_geometry(Card *card, Profile *profile)
{
    profile->alignment_bytes = distance_of_neighbours(card);
    profile->block_bytes = cost_alone(card, 1);
    int64_t smallest_large = cost_alone(card, profile->block_bytes + 1);
    profile->large_step_bytes = cost_alone(card, smallest_large + 1) - smallest_large;
    const char *fault = card->fault ? NULL : cmt_profile_fault(profile);
    if (fault) {
        card->fault =
            cmt_arena_printf(card->arena, "the model cannot describe this card: %s", fault);
    }
}

static bool take_from_pool(Card *card, uint64_t bytes, CUdeviceptr *pointer)
{
    CUresult result = card->cuMemAllocAsync(pointer, bytes, NULL);
    return result != CUDA_ERROR_NOT_SUPPORTED && cmt_card_check(card, "cuMemAllocAsync", result) &&
           CMT_TRY(card, cuStreamSynchronize, NULL);
}

/* The default pool keeps nothing past a synchronisation. */
static bool undo_from_pool(Card *card, uint64_t bytes, CUdeviceptr pointer)
{
    (void)bytes;
    return CMT_TRY(card, cuMemFreeAsync, pointer, NULL) && CMT_TRY(card, cuStreamSynchronize, NULL);
}

void cmt_measure_pool(Card *card, Profile *profile)
{
    static const Experiment pool = {take_from_pool, undo_from_pool, MOST_TRIES};
    int64_t chunk = steady_cost(card, &pool, 1);
    profile->pool_chunk_bytes = chunk > 0 ? chunk : CMT_UNKNOWN;
}

static bool drop_stack(Card *card, uint64_t limit, CUdeviceptr *unused)
{
    (void)limit, (void)unused;
    return CMT_TRY(card, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, 0);
}

static bool restore_stack(Card *card, uint64_t limit, CUdeviceptr unused)
{
    (void)unused;
    return CMT_TRY(card, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, limit);
}

/* Lowering the limit shows its cost as well as raising it would, and takes no memory. */
void cmt_measure_stack(Card *card, Profile *profile)
{
    static const Experiment stack = {drop_stack, restore_stack, MOST_STACK_TRIES};
    size_t limit = 0;
    if (!CMT_TRY(card, cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE)) {
        return;
    }
    profile->stack_limit_bytes = (int64_t)limit;
    int64_t cost = limit ? steady_cost(card, &stack, limit) : CMT_UNKNOWN;
    if (cost != CMT_UNKNOWN && cost <= 0) {
        profile->stack_byte_cost_bytes = -cost / (int64_t)limit;
    }
}

static bool succeeds(Card *card, int64_t bytes)
{
    CUdeviceptr pointer = 0;
    CUresult result = card->cuMemAlloc(&pointer, (size_t)bytes);
    return result != CUDA_ERROR_OUT_OF_MEMORY && cmt_card_check(card, "cuMemAlloc", result) &&
           CMT_TRY(card, cuMemFree, pointer);
}

/* The answer lies just under the free figure, so the search starts there and the card is full
 * only once or twice. */
void cmt_measure_largest(Card *card, Profile *profile)
{
    int64_t step = profile->large_step_bytes;
    int64_t free_bytes = cmt_card_free_bytes(card);
    int64_t too_many = free_bytes / step + 1;
    int64_t steps = too_many - 1;
    for (int64_t stride = 1; steps > 0 && !succeeds(card, steps * step); stride *= 2) {
        too_many = steps;
        steps = steps > stride ? steps - stride : 0;
    }
    while (too_many - steps > 1) {
        int64_t middle = steps + (too_many - steps) / 2;
        *(succeeds(card, middle * step) ? &steps : &too_many) = middle;
    }
    profile->largest_request_bytes = steps * step;
    if (cmt_card_free_bytes(card) == free_bytes) {
        profile->unallocatable_bytes = free_bytes - profile->largest_request_bytes;
    }
}
