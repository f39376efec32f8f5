#include "meter/own_pid.h"

#include <unistd.h>

static bool lists(const NvmlProcesses *list, uint32_t pid)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->each[i].pid == pid && list->each[i].bytes >= 0) {
            return true;
        }
    }
    return false;
}

/* In a container NVML may list host ids. Then ours is the one that came with the context, if only
 * one did. */
static uint32_t find(const NvmlProcesses *before, const NvmlProcesses *after)
{
    for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
        const Device *other = cmt_device(ordinal);
        if (other && other->nvml_pid && lists(after, other->nvml_pid)) {
            return other->nvml_pid;
        }
    }
    if (lists(after, (uint32_t)getpid())) {
        return (uint32_t)getpid();
    }
    uint32_t newcomer = 0;
    size_t newcomers = 0;
    for (size_t i = 0; before && i < after->count; i++) {
        uint32_t pid = after->each[i].pid;
        if (lists(after, pid) && !lists(before, pid)) {
            newcomer = pid;
            newcomers++;
        }
    }
    return newcomers == 1 ? newcomer : 0;
}

void cmt_own_pid_find(Device *device, const NvmlProcesses *before, const NvmlProcesses *after)
{
    device->nvml_pid = find(before, after);
    if (device->nvml_pid) {
        cmt_record_fact(device->ordinal, "device.attribution",
                        device->nvml_pid == (uint32_t)getpid() ? "process" : "process-inferred");
    }
}
