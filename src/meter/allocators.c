#include "meter/allocators.h"
#include "base/hot.h"

void cmt_allocators_record(const Device *device, const char *name, int64_t allocated,
                           int64_t reserved, bool is_pool)
{
    AllocatorEvent event = {{EVENT_ALLOCATOR, device->ordinal, sizeof event},
                            {"", allocated, reserved, allocated, is_pool}};
    memcpy(event.allocator.name, name, strnlen(name, sizeof event.allocator.name - 1));
    cmt_record(&event.head);
}

void cmt_allocators_report(int ordinal, const char *name, uint64_t allocated, uint64_t reserved)
{
    const Device *device = cmt_device(ordinal);
    if (!device || cmt_is_inside || allocated > INT64_MAX || reserved > INT64_MAX) {
        return;
    }
    int saved_errno = errno;
    cmt_is_inside = true;
    if (cmt_recorder_lock()) {
        cmt_allocators_record(device, name, (int64_t)allocated, (int64_t)reserved, false);
        cmt_recorder_unlock();
    }
    cmt_is_inside = false;
    errno = saved_errno;
}

CMT_APART void cmt_allocators_follow_pytorch(const Batch *batch, int64_t requested_change)
{
    const Account *now = cmt_account(batch->ledger, batch->device);
    for (uint32_t i = 0; requested_change != 0 && i < now->allocator_count; i++) {
        const Allocator *known = &now->allocators[i];
        if (!known->is_pool && strcmp(known->name, CMT_PYTORCH) == 0) {
            cmt_allocators_record(batch->device, CMT_PYTORCH, known->allocated,
                                  known->reserved + requested_change, false);
        }
    }
}
