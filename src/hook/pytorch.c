/* PyTorch's CUDA allocator tells libc10 of every tensor, with its own totals, through the PLT:
 * c10::reportMemoryUsageToProfiler(void *, int64_t, size_t allocated, size_t reserved, Device). */
#include "hook/hooks.h"
#include "meter/allocators.h"

#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

typedef struct {
    int8_t type, index;
} TorchDevice;

enum {
    TORCH_CUDA = 1
};

typedef void ReportUsage(void *, int64_t, size_t, size_t, TorchDevice);

CMT_VISIBLE void cmt_export_report_usage(void *address, int64_t size, size_t allocated,
                                         size_t reserved, TorchDevice device)
{
    static ReportUsage *_Atomic next;
    if (!next) {
        next = (ReportUsage *)cmt_next_definition(REPORT_USAGE, __builtin_return_address(0),
                                                  &(bool){false});
    }
    if (device.type == TORCH_CUDA) {
        cmt_allocators_report(device.index, CMT_PYTORCH, allocated, reserved);
    }
    if (next) {
        next(address, size, allocated, reserved, device);
    }
}
__asm__(".symver cmt_export_report_usage, " REPORT_USAGE CMT_HIDDEN_VERSION);
