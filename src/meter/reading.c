/* Asks the driver and NVML for a Level. */
#include "base/hot.h"
#include "meter/level.h"

#include <stdlib.h>

static bool read_free(const Device *device, size_t *free_bytes)
{
    size_t total = 0;
    CUdevice ordinal = 0;
    if (CMT_ASK(cuCtxGetDevice, &ordinal) && ordinal == device->ordinal &&
        CMT_ASK(cuMemGetInfo_v2, free_bytes, &total)) {
        return true;
    }
    NvmlMemory memory;
    if (cmt_nvml_memory(device->card, &memory)) {
        *free_bytes = (size_t)memory.free;
        return true;
    }
    const Context *context = cmt_context_on(device, false);
    if (!context || !CMT_ASK(cuCtxPushCurrent_v2, context->handle)) {
        return false;
    }
    bool was_read = CMT_ASK(cuMemGetInfo_v2, free_bytes, &total);
    (void)CMT_ASK(cuCtxPopCurrent_v2, &(CUcontext){NULL});
    return was_read;
}

static bool read_in_use(const Device *device, int64_t *in_use)
{
    size_t free_bytes = 0;
    bool was_read = read_free(device, &free_bytes);
    *in_use = device->total - (int64_t)free_bytes;
    return was_read;
}

Listing cmt_level_listing(const NvmlProcesses *list, uint32_t own_pid)
{
    Listing listing = {0};
    for (size_t i = 0; i < list->count; i++) {
        int64_t bytes = list->each[i].bytes;
        if (own_pid && list->each[i].pid == own_pid) {
            listing.has_own = bytes >= 0;
            listing.own = bytes;
        } else {
            listing.neighbour_count++;
            listing.neighbours_hold += bytes > 0 ? bytes : 0;
        }
    }
    return listing;
}

static size_t pick_largest(const NvmlProcesses *list, uint32_t own_pid, Neighbour *largest)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->each[i].pid == own_pid) {
            continue;
        }
        Neighbour neighbour = {.pid = list->each[i].pid, .bytes = list->each[i].bytes};
        size_t at = count;
        for (; at > 0 && largest[at - 1].bytes < neighbour.bytes; at--) {
            if (at < MOST_NEIGHBOURS) {
                largest[at] = largest[at - 1];
            }
        }
        if (at < MOST_NEIGHBOURS) {
            largest[at] = neighbour;
        }
        count += count < MOST_NEIGHBOURS;
    }
    return count;
}

static void name_neighbours(Level *level, const Device *device, const NvmlProcesses *list)
{
    Neighbour *each = level->neighbours.each;
    size_t count = pick_largest(list, device->nvml_pid, each);
    level->neighbours.head =
        (Event){EVENT_NEIGHBOURS, device->ordinal, sizeof(Event) + count * sizeof *each};
    const Ledger *ledger = count > 0 ? cmt_recorder_lock() : NULL;
    if (!ledger) {
        return;
    }
    bool is_known[MOST_NEIGHBOURS] = {false};
    const Account *now = cmt_account(ledger, device);
    for (size_t i = 0; i < count; i++) {
        for (size_t known = 0; known < now->neighbour_count; known++) {
            if (now->neighbours[known].pid == each[i].pid) {
                memcpy(each[i].name, now->neighbours[known].name, sizeof each[i].name);
                is_known[i] = true;
            }
        }
    }
    cmt_recorder_unlock();
    for (size_t i = 0; i < count; i++) {
        if (!is_known[i]) {
            cmt_nvml_process_name((uint32_t)each[i].pid, each[i].name, sizeof each[i].name);
        }
    }
}

/* The list and the device's figure are two moments, and a neighbour may move between them. */
static void read_list(Level *level, const Device *device, int most_tries)
{
    level->is_steady = false;
    if (!device->card) {
        return;
    }
    NvmlProcesses *list = malloc(sizeof *list);
    if (!list) {
        cmt_recorder_stop(ENOMEM);
        return;
    }
    for (int tries = 1; tries <= most_tries && !level->is_steady; tries++) {
        level->has_list = cmt_nvml_processes(device->card, list);
        int64_t again = 0;
        if (!level->has_list || !read_in_use(device, &again)) {
            break;
        }
        level->is_steady = again == level->in_use;
        level->in_use = tries < most_tries ? again : level->in_use;
    }
    if (level->has_list) {
        level->listing = cmt_level_listing(list, device->nvml_pid);
        name_neighbours(level, device, list);
    }
    free(list);
}

static bool start_reading(Level *level, Device *device)
{
    level->activity = device->activity;
    level->has_list = level->is_valid = false;
    level->listing = (Listing){0};
    cmt_pools_read(&level->pools, device);
    return (uint32_t)level->activity == 1;
}

static bool needs_list(const Level *level, const Device *device, int64_t expected_change)
{
    return device->nvml_pid &&
           (device->has_busy_neighbour || level->in_use != device->in_use + expected_change);
}

enum {
    TRIES_FOR_A_STEADY_LEVEL = 8
};

CMT_APART void cmt_level_read(Level *level, Device *device, int64_t expected_change)
{
    level->is_valid = start_reading(level, device) && read_in_use(device, &level->in_use);
    if (level->is_valid && needs_list(level, device, expected_change)) {
        read_list(level, device, device->has_managed ? TRIES_FOR_A_STEADY_LEVEL : 1);
    }
}

void cmt_level_adopt(Level *level, const Call *call, int64_t free_bytes)
{
    Device *device = call->device;
    level->is_valid = start_reading(level, device) && cmt_call_was_alone(call);
    level->in_use = device->total - free_bytes;
    if (level->is_valid && needs_list(level, device, 0)) {
        read_list(level, device, 1);
    }
}

void cmt_level_read_whole(Level *level, Device *device)
{
    start_reading(level, device);
    level->is_valid = read_in_use(device, &level->in_use);
    if (level->is_valid) {
        read_list(level, device, TRIES_FOR_A_STEADY_LEVEL);
    }
}

CMT_APART void cmt_level_read_before(Call *call)
{
    Level level;
    cmt_level_read(&level, call->device, 0);
    Batch batch;
    if (cmt_batch_open(&batch, NULL, call->device)) {
        cmt_pools_record(&batch, &level.pools, 0);
        int64_t excess = 0;
        call->was_read_before = cmt_level_excess(&batch, &level, &excess);
        cmt_level_settle(&batch, &level);
        cmt_batch_close(&batch);
    }
}
