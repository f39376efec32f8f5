#include "meter/device.h"
#include "session/cancel.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_CONTEXTS = 1024
};

Driver cmt_driver;
static Device *_Atomic devices[MOST_DEVICES];
static Context contexts[MOST_CONTEXTS];
static _Atomic size_t context_slots;

static int attribute(CUdevice_attribute which, int ordinal)
{
    int value = 0;
    return CMT_ASK(cuDeviceGetAttribute, &value, which, ordinal) ? value : 0;
}

static int64_t page_size(int ordinal)
{
    const CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
    };
    size_t size = 0;
    return CMT_ASK(cuMemGetAllocationGranularity, &size, &properties,
                   CU_MEM_ALLOC_GRANULARITY_MINIMUM)
               ? (int64_t)size
               : 0;
}

typedef struct {
    char name[256], uuid[CMT_UUID_TEXT_SIZE], bus[32];
    NvmlMemory memory;
} Description;

static bool measure(Device *device, Description *description)
{
    int ordinal = device->ordinal;
    size_t total = 0;
    if (!CMT_ASK(cuDeviceTotalMem_v2, &total, ordinal)) {
        return false;
    }
    device->total = (int64_t)total;
    int alignment = attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, ordinal);
    device->alignment = alignment > 0 ? alignment : 1;
    device->resident_threads =
        (int64_t)attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, ordinal) *
        attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, ordinal);
    device->page_size = page_size(ordinal);
    (void)CMT_ASK(cuDeviceGetName, description->name, sizeof description->name, ordinal);
    (void)CMT_ASK(cuDeviceGetPCIBusId, description->bus, sizeof description->bus, ordinal);
    CUuuid uuid;
    if (CMT_ASK(cuDeviceGetUuid_v2, &uuid, ordinal)) {
        cmt_uuid_text(uuid.bytes, description->uuid);
        NvmlCard *card = cmt_nvml_card(description->uuid);
        device->card = cmt_nvml_memory(card, &description->memory) ? card : NULL;
    }
    return true;
}

static void describe(const Device *device, const Description *description)
{
    unsigned ordinal = device->ordinal;
    cmt_record_fact(ordinal, "device.name", "%s", description->name);
    cmt_record_fact(ordinal, "device.uuid", "%s", description->uuid);
    cmt_record_fact(ordinal, "device.pci_bus_id", "%s", description->bus);
    cmt_record_fact(ordinal, "device.cuda_total", "%lld", (long long)device->total);
    cmt_record_fact(ordinal, "device.resident_threads", "%lld",
                    (long long)device->resident_threads);
    cmt_record_fact(ordinal, "device.attribution", device->card ? "device" : "no-nvml");
    if (device->card) {
        cmt_record_fact(ordinal, "device.total", "%lld", (long long)description->memory.total);
    }
    /* Any event opens the device's book. */
    cmt_record(&(Event){EVENT_NEIGHBOURS, device->ordinal, sizeof(Event)});
}

Device *cmt_device(int ordinal)
{
    return ordinal >= 0 && ordinal < MOST_DEVICES ? devices[ordinal] : NULL;
}

Device *cmt_device_open(int ordinal)
{
    if (ordinal < 0 || ordinal >= MOST_DEVICES || devices[ordinal]) {
        return cmt_device(ordinal);
    }
    CMT_NOT_CANCELLABLE;
    Device *device = aligned_alloc(_Alignof(Device), sizeof *device);
    if (!device) {
        cmt_recorder_stop(ENOMEM);
        return NULL;
    }
    memset(device, 0, sizeof *device);
    device->ordinal = (uint16_t)ordinal;
    Description description = {0};
    if (measure(device, &description) && cmt_recorder_lock()) {
        if (!devices[ordinal]) {
            describe(device, &description);
            if (cmt_is_recording()) {
                devices[ordinal] = device;
                device = NULL;
            }
        }
        cmt_recorder_unlock();
    }
    free(device);
    return devices[ordinal];
}

size_t cmt_context_total(void)
{
    size_t total = 0;
    for (size_t i = 0, count = context_slots; i < count; i++) {
        total += contexts[i].handle != NULL;
    }
    return total;
}

Context *cmt_context_find(CUcontext handle)
{
    for (size_t i = 0, count = context_slots; handle && i < count; i++) {
        if (contexts[i].handle == handle) {
            return contexts[i].owner;
        }
    }
    return NULL;
}

Context *cmt_context_on(const Device *device, bool primary_only)
{
    for (size_t i = 0, count = context_slots; i < count; i++) {
        Context *context = &contexts[i];
        if (context->handle && context->device == device && context->owner == context &&
            (context->is_primary || !primary_only)) {
            return context;
        }
    }
    return NULL;
}

Context *cmt_context_add(CUcontext handle, Device *device, Context *owner, bool is_primary)
{
    size_t slot = 0;
    while (slot < context_slots && contexts[slot].handle) {
        slot++;
    }
    if (slot == MOST_CONTEXTS) {
        return NULL;
    }
    Context *context = &contexts[slot];
    context->device = device;
    context->owner = owner ? owner : context;
    context->is_primary = is_primary;
    context->unlisted = 0;
    context->handle = handle;
    context_slots += slot == context_slots;
    device->context_count += !owner;
    return context->owner;
}

void cmt_context_remove(Context *context)
{
    context->device->context_count--;
    for (size_t i = 0; i < context_slots; i++) {
        if (contexts[i].owner == context) {
            contexts[i].handle = NULL;
        }
    }
}
