/* Pitched memory, arrays, virtual memory, pinned memory and imports, straight on the driver. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>

CASE(pitched)
{
    CUdeviceptr pointer;
    size_t pitch;
    BEGIN();
    MUST(cuMemAllocPitch(&pointer, &pitch, 100, 100000, 4)); /* site: pitched */
    cmt_case_fact("pitch", pitch);
    cmt_case_read("end");
}

static CUarray float_square(size_t side)
{
    CUarray array;
    CUDA_ARRAY_DESCRIPTOR shape = {side, side, CU_AD_FORMAT_FLOAT, 1};
    MUST(cuArrayCreate(&array, &shape)); /* site: array */
    return array;
}

CASE(arrays)
{
    enum {
        COUNT = 102
    };
    CUarray arrays[COUNT];
    BEGIN();
    arrays[0] = float_square(1000);
    cmt_case_read("large");
    arrays[1] = float_square(17);
    cmt_case_read("tiny");
    for (int i = 2; i < COUNT; i++) {
        arrays[i] = float_square(513);
    }
    cmt_case_read("many");
    for (int i = 0; i < COUNT; i++) {
        MUST(cuArrayDestroy(arrays[i]));
    }
    cmt_case_read("end");
}

CASE(mipmap)
{
    CUmipmappedArray levels;
    CUDA_ARRAY3D_DESCRIPTOR shape = {2048, 2048, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    BEGIN();
    MUST(cuMipmappedArrayCreate(&levels, &shape, 12)); /* site: mipmap */
    cmt_case_read("created");
    MUST(cuMipmappedArrayDestroy(levels));
    cmt_case_read("end");
}

#define SLAB (64 * MIB)

static CUdeviceptr map_new_slab(CUmemGenericAllocationHandle *handle)
{
    CUdeviceptr address;
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemCreate(handle, SLAB, &where, 0)); /* site: slab */
    MUST(cuMemAddressReserve(&address, SLAB, 0, 0, 0));
    MUST(cuMemMap(address, SLAB, 0, *handle, 0));
    MUST(cuMemSetAccess(address, SLAB, &access, 1));
    return address;
}

CASE(retained_handles)
{
    BEGIN();
    for (int i = 0; i < 64; i++) {
        CUmemGenericAllocationHandle handle;
        CUdeviceptr address = map_new_slab(&handle);
        MUST(cuMemRetainAllocationHandle(&handle, (void *)address));
        MUST(cuMemUnmap(address, SLAB));
        MUST(cuMemRelease(handle));
        if (cmt_case_mended()) {
            MUST(cuMemRelease(handle));
        }
        MUST(cuMemAddressFree(address, SLAB));
    }
    cmt_case_read("end");
}

CASE(handle_and_mapping)
{
    CUmemGenericAllocationHandle handle;
    BEGIN();
    CUdeviceptr address = map_new_slab(&handle);
    MUST(cuMemRelease(handle));
    cmt_case_read("mapping_only");
    MUST(cuMemUnmap(address, SLAB));
    cmt_case_read("neither");

    MUST(cuMemUnmap(map_new_slab(&handle), SLAB));
    cmt_case_read("handle_only");
    MUST(cuMemRelease(handle));
    cmt_case_read("end");
}

CASE(pinned_host)
{
    void *buffer;
    BEGIN();
    MUST(cuMemHostAlloc(&buffer, 4 * GIB, 0)); /* site: pinned */
    cmt_case_read("pinned");
    MUST(cuMemFreeHost(buffer));
    cmt_case_read("end");
}

/* Prints the handle as numbers, which `import_buffer` takes as its ARGUMENT. */
CASE(export_buffer)
{
    CUdeviceptr pointer;
    CUipcMemHandle handle;
    BEGIN();
    MUST(cuMemAlloc(&pointer, SLAB));
    MUST(cuIpcGetMemHandle(&handle, pointer));
    for (size_t i = 0; i < sizeof handle.reserved; i++) {
        printf("%d ", handle.reserved[i]);
    }
    cmt_case_wait();
}

CASE(import_buffer)
{
    CUipcMemHandle handle;
    char *numbers = (char *)cmt_case_argument();
    for (size_t i = 0; i < sizeof handle.reserved; i++) {
        handle.reserved[i] = (char)strtol(numbers, &numbers, 10);
    }
    CUdeviceptr pointer;
    unsigned flags = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
    BEGIN();
    cmt_case_read("before");
    MUST(cuIpcOpenMemHandle(&pointer, handle, flags)); /* site: import */
    cmt_case_read("open");
    MUST(cuIpcCloseMemHandle(pointer));
    cmt_case_read("end");
}
