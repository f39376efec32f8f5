/* Managed pages: due when a kernel or a prefetch touches them, paid at the next synchronisation,
 * and kept until they are freed. */
#include "driver/memory.h"
#include "driver/stream.h"

static Block *blocks_due;

void cmt_managed_touch(uint64_t address, uint64_t size)
{
    const Range *range = cmt_range_around(address);
    if (!size || !range || range->type != RANGE_MANAGED || !range->piece.block->touched_pages) {
        return;
    }
    Block *block = range->piece.block;
    uint64_t left = range->address + range->size - address;
    uint64_t start = address - block->extent.base, end = start + (size < left ? size : left);
    bool was_due = block->due;
    for (uint64_t page = start / PAGE; page * PAGE < end; page++) {
        block->due += block->touched_pages[page] ? 0 : PAGE;
        block->touched_pages[page] = true;
    }
    if (block->due && !was_due) {
        DL_APPEND(blocks_due, block);
    }
}

void cmt_managed_forget(Block *block)
{
    if (block->due) {
        DL_DELETE(blocks_due, block);
        block->due = 0;
    }
}

void cmt_managed_settle(void)
{
    while (blocks_due) {
        Block *block = blocks_due;
        /* What does not fit stays on the host. */
        int64_t room = cmt_device_room(block->device) / PAGE * PAGE;
        int64_t bytes = block->due < room ? block->due : room;
        if (cmt_device_pay_uncharged(block->device, bytes) == CUDA_SUCCESS) {
            block->paid += bytes;
        }
        DL_DELETE(blocks_due, block);
        block->due = 0;
    }
}

static bool is_managed(uint64_t address, uint64_t size)
{
    const Range *range = cmt_range_around(address);
    return range && range->type == RANGE_MANAGED && size <= range->address + range->size - address;
}

STREAM_API(cuMemPrefetchAsync, 8000, (address, size, target, stream), CUdeviceptr address,
           size_t size, CUdevice target, CUstream stream)
{
    ENTER_STREAM(queue, stream);
    NEED(is_managed(address, size), INVALID_VALUE);
    NEED(target == CU_DEVICE_CPU || cmt_device(target), INVALID_DEVICE);
    if (target != CU_DEVICE_CPU) {
        cmt_managed_touch(address, size);
    }
    return CUDA_SUCCESS;
}

STREAM_API(cuMemPrefetchAsync_v2, 12020, (address, size, location, flags, stream),
           CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
           CUstream stream)
{
    NEED(flags == 0, INVALID_VALUE);
    CUdevice target = location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
    return cuMemPrefetchAsync(address, size, target, stream);
}

API(cuMemAdvise_v2, 12020, CUdeviceptr address, size_t size, CUmem_advise advice,
    CUmemLocation location)
{
    (void)advice, (void)location;
    ENTER_CONTEXT(context);
    NEED(is_managed(address, size), INVALID_VALUE);
    return CUDA_SUCCESS;
}
