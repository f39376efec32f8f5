/* The visible devices, what they say of themselves, and paying them for memory. */
#include "driver/driver.h"

#include "extras.h"

#include <stdio.h>

static Device devices[MAX_CARDS];
static int device_count;

unsigned cmt_devices_open(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    list = list ? list : "0,1,2,3,4,5,6,7";
    unsigned mask = 0;
    /* As in the real driver, the list ends at its first entry that names no card. */
    for (char *end;; list = end + (*end == ',')) {
        long card = strtol(list, &end, 10);
        if (end == list || card < 0 || card >= cmt_card_count() || (mask >> card & 1)) {
            return mask;
        }
        Device *device = &devices[device_count];
        *device = (Device){.ordinal = device_count++, .card = (int)card};
        device->primary = cmt_object_new(sizeof(Context), KIND_CONTEXT, NULL, NULL);
        device->primary->device = device;
        mask |= 1U << card;
    }
}

Device *cmt_device(int ordinal)
{
    return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

int64_t cmt_device_room(const Device *device)
{
    int64_t room = cmt_board_free(device->card) - cmt_card()->never_given;
    return room > 0 ? room : 0;
}

static CUresult pay(const Device *device, int64_t bytes, int64_t charged)
{
    NEED(bytes <= 0 || bytes <= cmt_device_room(device), OUT_OF_MEMORY);
    cmt_board_add(device->card, bytes, charged, 0);
    return CUDA_SUCCESS;
}

CUresult cmt_device_pay(const Device *device, int64_t bytes)
{
    return pay(device, bytes, bytes);
}

CUresult cmt_device_pay_uncharged(const Device *device, int64_t bytes)
{
    return pay(device, bytes, 0);
}

void cmt_sim_take_memory(int ordinal, int64_t bytes)
{
    cmt_board_add(devices[ordinal].card, bytes, bytes, 0);
}

CUcontext cmt_sim_primary_context(int ordinal)
{
    return cmt_device(ordinal) ? (CUcontext)devices[ordinal].primary : NULL;
}

API(cuDeviceGet, 2000, CUdevice *out, int ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(out, INVALID_VALUE);
    *out = ordinal;
    return CUDA_SUCCESS;
}

API(cuDeviceGetCount, 2000, int *count)
{
    ENTER();
    NEED(count, INVALID_VALUE);
    *count = device_count;
    return CUDA_SUCCESS;
}

API(cuDeviceGetName, 2000, char *name, int size, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(name && size > 0, INVALID_VALUE);
    snprintf(name, size, "%s", cmt_card()->name);
    return CUDA_SUCCESS;
}

API(cuDeviceGetUuid_v2, 11040, CUuuid *uuid, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(uuid, INVALID_VALUE);
    cmt_card_uuid(device->card, (unsigned char *)uuid->bytes);
    return CUDA_SUCCESS;
}

API(cuDeviceGetUuid, 9020, CUuuid *uuid, CUdevice ordinal)
{
    return cuDeviceGetUuid_v2(uuid, ordinal);
}

API(cuDeviceGetPCIBusId, 4010, char *id, int size, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(id && size > 0, INVALID_VALUE);
    snprintf(id, size, "0000:%02X:00.0", 0x10 * (device->card + 1));
    return CUDA_SUCCESS;
}

API(cuDeviceTotalMem_v2, 3020, size_t *bytes, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(bytes, INVALID_VALUE);
    *bytes = cmt_card()->physical - cmt_card()->reserved;
    return CUDA_SUCCESS;
}

static int attribute_of(const Card *card, CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return ALIGNMENT;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
        return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return card->multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return card->threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return card->major;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
        return 1;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
        return !card->eager_managed_step;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
        return card->modern;
    default:
        return 0;
    }
}

API(cuDeviceGetAttribute, 2000, int *value, CUdevice_attribute attribute, CUdevice ordinal)
{
    ENTER_DEVICE(device, ordinal);
    NEED(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, INVALID_VALUE);
    *value = attribute_of(cmt_card(), attribute);
    return CUDA_SUCCESS;
}

API(cuDeviceCanAccessPeer, 4000, int *can, CUdevice ordinal, CUdevice peer)
{
    ENTER_DEVICE(device, ordinal);
    NEED(cmt_device(peer), INVALID_DEVICE);
    NEED(can, INVALID_VALUE);
    *can = peer != ordinal;
    return CUDA_SUCCESS;
}

API(cuMemGetInfo_v2, 3020, size_t *free_bytes, size_t *total_bytes)
{
    ENTER_CONTEXT(context);
    if (free_bytes) {
        *free_bytes = cmt_board_free(context->device->card);
    }
    if (total_bytes) {
        *total_bytes = cmt_card()->physical - cmt_card()->reserved;
    }
    return CUDA_SUCCESS;
}
