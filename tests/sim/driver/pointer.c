/* Which range a pointer lies in, and what the driver tells about it. */
#include "driver/pool.h"

static TreeNode *ranges;

static void finish_range(void *object)
{
    Range *range = object;
    cmt_tree_remove(&ranges, &range->object.node);
    range->release(range);
}

Range *cmt_range_new(RangeType type, uint64_t address, uint64_t size, Device *device,
                     Context *owner, void (*release)(Range *range))
{
    static uint64_t last_buffer_id;
    Range *range = cmt_object_new(sizeof *range, KIND_RANGE, owner, finish_range);
    range->type = type;
    range->address = range->object.node.key = address;
    range->size = size;
    range->buffer_id = ++last_buffer_id;
    range->device = device;
    range->release = release;
    cmt_tree_insert(&ranges, &range->object.node);
    return range;
}

Range *cmt_range_around(uint64_t address)
{
    Range *range = cmt_tree_floor(ranges, address);
    return range && address - range->address < range->size ? range : NULL;
}

Range *cmt_range_at(uint64_t address)
{
    Range *range = cmt_tree_floor(ranges, address);
    return range && range->address == address ? range : NULL;
}

bool cmt_range_overlaps(uint64_t address, uint64_t size)
{
    const Range *last = cmt_tree_floor(ranges, address + size - 1);
    return last && last->address + last->size > address;
}

#define GIVE(Type, value) (*(Type *)out = (Type)(value), CUDA_SUCCESS)

static CUresult describe_block(const Range *range, uint64_t address, CUpointer_attribute attribute,
                               void *out)
{
    NEED(cmt_card()->modern, INVALID_VALUE);
    bool chunked = range->type == RANGE_POOL || range->type == RANGE_GRAPH;
    Extent block = chunked ? cmt_pool_chunk_at(range->pool, address) : range->extent;
    return GIVE(uint64_t, attribute == CU_POINTER_ATTRIBUTE_MAPPING_SIZE        ? block.size
                          : attribute == CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR ? block.base
                                                                                : block.id);
}

static CUresult describe(const Range *range, uint64_t address, CUpointer_attribute attribute,
                         void *out)
{
    NEED(out, INVALID_VALUE);
    bool known = range->size;
    bool on_host = range->type == RANGE_PINNED || range->type == RANGE_REGISTERED;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return GIVE(Context *, range->object.owner);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return GIVE(unsigned, !known ? 0 : on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return GIVE(uint64_t, known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return GIVE(uint64_t, on_host || range->type == RANGE_MANAGED ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return GIVE(uint64_t, range->buffer_id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return GIVE(unsigned, range->type == RANGE_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return GIVE(int, known ? range->device->ordinal : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return GIVE(uint64_t, range->address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return GIVE(uint64_t, range->size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return GIVE(Pool *, range->type == RANGE_POOL ? range->pool : NULL);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
        return describe_block(range, address, attribute, out);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

API(cuPointerGetAttribute, 4000, void *out, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    const Range *range = cmt_range_around(address);
    NEED(range, INVALID_VALUE);
    return describe(range, address, attribute, out);
}

/* Unlike the call above, this one answers for an unknown pointer, with zeros. */
API(cuPointerGetAttributes, 7000, unsigned count, CUpointer_attribute *attributes, void **out,
    CUdeviceptr address)
{
    static const Range unknown;
    ENTER();
    NEED(attributes && out, INVALID_VALUE);
    const Range *range = cmt_range_around(address);
    for (unsigned i = 0; i < count; i++) {
        TRY(describe(range ? range : &unknown, address, attributes[i], out[i]));
    }
    return CUDA_SUCCESS;
}

API(cuMemGetAddressRange_v2, 3020, CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    const Range *range = cmt_range_around(address);
    NEED(range, NOT_FOUND);
    if (base) {
        *base = range->address;
    }
    if (size) {
        *size = range->size;
    }
    return CUDA_SUCCESS;
}
