/* Pinned and registered host memory, whose page tables lie on the device. */
#include "driver/memory.h"
#include "driver/stream.h"

#include <sys/mman.h>

static int64_t page_table_bytes(uint64_t size)
{
    return (int64_t)(size / GIB) * PAGE;
}

static void unpin(Range *range)
{
    cmt_device_pay_uncharged(range->device, -page_table_bytes(range->size));
    if (range->type == RANGE_PINNED) {
        munmap((void *)range->address, range->size);
    }
}

static CUresult pin(Context *context, RangeType type, void *memory, size_t size)
{
    TRY(cmt_device_pay_uncharged(context->device, page_table_bytes(size)));
    Range *range = cmt_range_new(type, (uintptr_t)memory, size, context->device, context, unpin);
    range->extent = (Extent){cmt_block_next_id(), range->address, size};
    return CUDA_SUCCESS;
}

API(cuMemHostAlloc, 2020, void **out, size_t size, unsigned flags)
{
    (void)flags;
    ENTER_CONTEXT(context);
    NEED(out && size, INVALID_VALUE);
    TRY(cmt_capture_forbid());
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    NEED(memory != MAP_FAILED, OUT_OF_MEMORY);
    if (pin(context, RANGE_PINNED, memory, size) != CUDA_SUCCESS) {
        munmap(memory, size);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *out = memory;
    return CUDA_SUCCESS;
}

API(cuMemAllocHost_v2, 3020, void **out, size_t size)
{
    return cuMemHostAlloc(out, size, 0);
}

API(cuMemFreeHost, 2000, void *memory)
{
    ENTER_CONTEXT(context);
    if (memory) {
        Range *range = cmt_range_at((uintptr_t)memory);
        NEED(range && range->type == RANGE_PINNED, INVALID_VALUE);
        cmt_object_delete(range);
    }
    return CUDA_SUCCESS;
}

API(cuMemHostRegister_v2, 6050, void *memory, size_t size, unsigned flags)
{
    (void)flags;
    ENTER_CONTEXT(context);
    NEED(memory && size && size <= LARGEST_REQUEST, INVALID_VALUE);
    NEED(!cmt_range_overlaps((uintptr_t)memory, size), HOST_MEMORY_ALREADY_REGISTERED);
    return pin(context, RANGE_REGISTERED, memory, size);
}

API(cuMemHostUnregister, 4000, void *memory)
{
    ENTER_CONTEXT(context);
    Range *range = cmt_range_at((uintptr_t)memory);
    NEED(range && range->type == RANGE_REGISTERED, HOST_MEMORY_NOT_REGISTERED);
    cmt_object_delete(range);
    return CUDA_SUCCESS;
}

API(cuMemHostGetDevicePointer_v2, 3020, CUdeviceptr *address, void *memory, unsigned flags)
{
    ENTER_CONTEXT(context);
    const Range *range = cmt_range_around((uintptr_t)memory);
    NEED(address && !flags && range && range->type >= RANGE_PINNED, INVALID_VALUE);
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}
