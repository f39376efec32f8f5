/* The bytes of data that an array is asked to hold. */
#include "meter/operations.h"

static uint64_t bits_per_element(CUarray_format format, unsigned channels)
{
    switch (format) {
    case CU_AD_FORMAT_BC1_UNORM:
    case CU_AD_FORMAT_BC1_UNORM_SRGB:
    case CU_AD_FORMAT_BC4_UNORM:
    case CU_AD_FORMAT_BC4_SNORM:
        return 4;
    case CU_AD_FORMAT_BC2_UNORM ... CU_AD_FORMAT_BC3_UNORM_SRGB:
    case CU_AD_FORMAT_BC5_UNORM ... CU_AD_FORMAT_BC7_UNORM_SRGB:
        return 8;
    case CU_AD_FORMAT_NV12:
        return 12;
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
    case CU_AD_FORMAT_UNORM_INT8X1 ... CU_AD_FORMAT_UNORM_INT8X4:
    case CU_AD_FORMAT_SNORM_INT8X1 ... CU_AD_FORMAT_SNORM_INT8X4:
        return 8 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_UNORM_INT16X1 ... CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X1 ... CU_AD_FORMAT_SNORM_INT16X4:
        return 16 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 32 * channels;
    default:
        return 0;
    }
}

static uint64_t at_level(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

uint64_t cmt_array_3d_size(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    /* These have no memory until some is mapped into them. */
    if (!shape || shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) {
        return 0;
    }
    bool depth_shrinks = !(shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
    size_t longest = shape->Width | shape->Height | (depth_shrinks ? shape->Depth : 0);
    uint64_t elements = 0;
    /* The driver clamps the levels to between one and the whole chain. */
    for (unsigned level = 0; level == 0 || (level < levels && level < 64 && longest >> level);
         level++) {
        elements += at_level(shape->Width, level) * at_level(shape->Height, level) *
                    at_level(shape->Depth, depth_shrinks ? level : 0);
    }
    return elements * bits_per_element(shape->Format, shape->NumChannels) / 8;
}

uint64_t cmt_array_size(const CUDA_ARRAY_DESCRIPTOR *shape)
{
    return shape ? cmt_array_3d_size(&(CUDA_ARRAY3D_DESCRIPTOR){.Width = shape->Width,
                                                                .Height = shape->Height,
                                                                .Format = shape->Format,
                                                                .NumChannels = shape->NumChannels},
                                     1)
                 : 0;
}
