/* Arrays and mipmaps. They follow the rule of cuMemAlloc, in blocks of their own. */
#include "driver/memory.h"

#define MAX_EXTENT 131072
#define TILE_BYTES 64
#define TILE_ROWS 8

typedef struct {
    Object object;
    Piece piece;
} Array;

static uint64_t channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static uint64_t at_level(uint64_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

static uint64_t level_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level)
{
    bool layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    uint64_t row =
        at_level(shape->Width, level) * channel_bytes(shape->Format) * shape->NumChannels;
    uint64_t rows = shape->Height ? round_up(at_level(shape->Height, level), TILE_ROWS) : 1;
    return round_up(row, TILE_BYTES) * rows * at_level(shape->Depth, layered ? 0 : level);
}

static void finish_array(void *object)
{
    const Array *array = object;
    if (array->piece.block) {
        cmt_piece_give(&array->piece);
    }
}

static CUresult create(Kind kind, void **out, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    ENTER_CONTEXT(context);
    NEED(out && shape && shape->Width && channel_bytes(shape->Format), INVALID_VALUE);
    NEED(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4,
         INVALID_VALUE);
    NEED(shape->Width <= MAX_EXTENT && shape->Height <= MAX_EXTENT && shape->Depth <= MAX_EXTENT,
         INVALID_VALUE);
    uint64_t size = level_bytes(shape, 0);
    uint64_t extents = shape->Width | shape->Height | shape->Depth;
    for (unsigned level = 1; level < levels && extents >> level; level++) {
        size += level_bytes(shape, level);
    }
    Piece piece = {0};
    if (!(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))) {
        TRY(cmt_piece_take(context, &context->arrays, size, &piece));
    }
    Array *array = cmt_object_new(sizeof *array, kind, context, finish_array);
    array->piece = piece;
    *out = array;
    return CUDA_SUCCESS;
}

API(cuArray3DCreate_v2, 3020, CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return create(KIND_ARRAY, (void **)out, shape, 1);
}

API(cuArrayCreate_v2, 3020, CUarray *out, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    NEED(flat, INVALID_VALUE);
    CUDA_ARRAY3D_DESCRIPTOR shape = {flat->Width,  flat->Height,      0,
                                     flat->Format, flat->NumChannels, 0};
    return create(KIND_ARRAY, (void **)out, &shape, 1);
}

API(cuMipmappedArrayCreate, 5000, CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape,
    unsigned levels)
{
    return create(KIND_MIPMAP, (void **)out, shape, levels);
}

API(cuArrayDestroy, 2000, CUarray array)
{
    ENTER();
    return cmt_object_destroy(array, KIND_ARRAY);
}

API(cuMipmappedArrayDestroy, 5000, CUmipmappedArray mipmap)
{
    ENTER();
    return cmt_object_destroy(mipmap, KIND_MIPMAP);
}
