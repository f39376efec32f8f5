/* Plain, pitched and managed allocations, and their free. */
#include "driver/pool.h"
#include "driver/stream.h"
#include "extras.h"

static void release_piece(Range *range)
{
    cmt_piece_give(&range->piece);
}

static CUresult allocate(RangeType type, CUdeviceptr *address, size_t size)
{
    ENTER_CONTEXT(context);
    NEED(address && size, INVALID_VALUE);
    TRY(cmt_capture_forbid());
    Piece piece;
    Space *space = type == RANGE_MANAGED ? &context->managed : &context->linear;
    TRY(cmt_piece_take(context, space, size, &piece));
    Range *range =
        cmt_range_new(type, piece.address, size, context->device, context, release_piece);
    range->piece = piece;
    range->extent = piece.block->extent;
    *address = piece.address;
    return CUDA_SUCCESS;
}

API(cuMemAlloc_v2, 3020, CUdeviceptr *address, size_t size)
{
    return allocate(RANGE_LINEAR, address, size);
}

API(cuMemAlloc_v3, CMT_SIM_FUTURE_VERSION, CUdeviceptr *address, unsigned flags, size_t size)
{
    (void)flags;
    return allocate(RANGE_LINEAR, address, size);
}

API(cuMemAllocPitch_v2, 3020, CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
    unsigned element_size)
{
    NEED(pitch && (element_size == 4 || element_size == 8 || element_size == 16), INVALID_VALUE);
    NEED(width <= LARGEST_REQUEST, OUT_OF_MEMORY);
    size_t row = round_up(width, ALIGNMENT), size;
    NEED(!__builtin_mul_overflow(row, height, &size), OUT_OF_MEMORY);
    TRY(allocate(RANGE_LINEAR, address, size));
    *pitch = row;
    return CUDA_SUCCESS;
}

API(cuMemAllocManaged, 6000, CUdeviceptr *address, size_t size, unsigned flags)
{
    NEED(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return allocate(RANGE_MANAGED, address, size);
}

API(cuMemFree_v2, 3020, CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    if (!address) {
        return CUDA_SUCCESS;
    }
    Range *range = cmt_range_at(address);
    NEED(range && range->type <= RANGE_GRAPH, INVALID_VALUE);
    TRY(cmt_capture_forbid());
    const Device *pool_device = range->type == RANGE_POOL ? range->device : NULL;
    cmt_object_delete(range);
    if (pool_device) {
        cmt_pools_settle(pool_device);
    }
    return CUDA_SUCCESS;
}
