/* The virtual memory API. Memory is paid at cuMemCreate, and comes back when its last reference
 * and its last mapping are gone. Another process's import does not keep it, as it really would. */
#include "driver/memory.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct Physical {
    Object object;
    Device *device;
    CUmemAllocationProp properties;
    uint64_t size, block_id;
    int64_t paid, references, mappings;
} Physical;

typedef struct {
    TreeNode node;
    Span *addresses;
    uint64_t size;
} Reservation;

/* What an exported descriptor holds. */
typedef struct {
    pid_t pid;
    uint64_t handle, size, block_id;
    CUmemAllocationProp properties;
} Export;

static TreeNode *reservations;

static Physical *find_physical(CUmemGenericAllocationHandle handle)
{
    Physical *physical = cmt_object_find((void *)handle, KIND_PHYSICAL);
    return physical && physical->references ? physical : NULL;
}

static void free_if_unused(Physical *physical)
{
    if (!physical->references && !physical->mappings) {
        cmt_device_pay(physical->device, -physical->paid);
        cmt_object_delete(physical);
    }
}

static CUresult create(CUmemGenericAllocationHandle *handle, uint64_t size,
                       const CUmemAllocationProp *properties, bool is_import)
{
    bool on_device = properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    Device *device = cmt_device(on_device ? properties->location.id : 0);
    NEED(device, INVALID_DEVICE);
    int64_t cost = on_device && !is_import ? (int64_t)size : 0;
    TRY(cmt_device_pay(device, cost));
    Physical *physical = cmt_object_new(sizeof *physical, KIND_PHYSICAL, NULL, NULL);
    *physical =
        (Physical){physical->object, device, *properties, size, cmt_block_next_id(), cost, 1, 0};
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

API(cuMemGetAllocationGranularity, 10020, size_t *granularity,
    const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags option)
{
    ENTER();
    NEED(cmt_card()->modern, NOT_SUPPORTED);
    NEED(granularity && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED,
         INVALID_VALUE);
    *granularity = PAGE;
    return CUDA_SUCCESS;
}

API(cuMemCreate, 10020, CUmemGenericAllocationHandle *handle, size_t size,
    const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER();
    NEED(cmt_card()->modern, NOT_SUPPORTED);
    NEED(handle && properties && !flags && size && size % PAGE == 0, INVALID_VALUE);
    NEED(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
    NEED(size <= LARGEST_REQUEST, OUT_OF_MEMORY);
    return create(handle, size, properties, false);
}

API(cuMemRelease, 10020, CUmemGenericAllocationHandle handle)
{
    ENTER();
    Physical *physical = find_physical(handle);
    NEED(physical, INVALID_VALUE);
    physical->references--;
    free_if_unused(physical);
    return CUDA_SUCCESS;
}

API(cuMemRetainAllocationHandle, 11000, CUmemGenericAllocationHandle *handle, void *address)
{
    ENTER();
    const Range *range = cmt_range_around((uintptr_t)address);
    NEED(handle && range && range->type == RANGE_MAPPING, INVALID_VALUE);
    ((Physical *)range->source)->references++;
    *handle = (uintptr_t)range->source;
    return CUDA_SUCCESS;
}

API(cuMemGetAllocationPropertiesFromHandle, 10020, CUmemAllocationProp *properties,
    CUmemGenericAllocationHandle handle)
{
    ENTER();
    const Physical *physical = find_physical(handle);
    NEED(physical && properties, INVALID_VALUE);
    *properties = physical->properties;
    return CUDA_SUCCESS;
}

API(cuMemAddressReserve, 10020, CUdeviceptr *address, size_t size, size_t alignment,
    CUdeviceptr wish, unsigned long long flags)
{
    (void)wish;
    ENTER();
    NEED(address && !flags && size && size % PAGE == 0, INVALID_VALUE);
    NEED((alignment & (alignment - 1)) == 0, INVALID_VALUE);
    NEED(size <= LARGEST_REQUEST, OUT_OF_MEMORY);
    Span *addresses = cmt_addresses_take(size + (alignment > PAGE ? alignment : 0));
    NEED(addresses, OUT_OF_MEMORY);
    *address = round_up(addresses->start, alignment ? alignment : PAGE);
    Reservation *reservation = cmt_zeroed(1, sizeof *reservation);
    *reservation = (Reservation){{.key = *address}, addresses, size};
    cmt_tree_insert(&reservations, &reservation->node);
    return CUDA_SUCCESS;
}

API(cuMemAddressFree, 10020, CUdeviceptr address, size_t size)
{
    ENTER();
    Reservation *reservation = cmt_tree_floor(reservations, address);
    NEED(reservation && reservation->node.key == address && reservation->size == size,
         INVALID_VALUE);
    NEED(!cmt_range_overlaps(address, size), INVALID_VALUE);
    cmt_tree_remove(&reservations, &reservation->node);
    cmt_addresses_give(reservation->addresses);
    free(reservation);
    return CUDA_SUCCESS;
}

static void unmap(Range *range)
{
    Physical *physical = range->source;
    physical->mappings--;
    free_if_unused(physical);
}

API(cuMemMap, 10020, CUdeviceptr address, size_t size, size_t offset,
    CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER();
    Physical *physical = find_physical(handle);
    NEED(physical && !offset && !flags && size && size <= physical->size, INVALID_VALUE);
    const Reservation *reservation = cmt_tree_floor(reservations, address);
    NEED(reservation && address + size <= reservation->node.key + reservation->size, INVALID_VALUE);
    NEED((address | size) % PAGE == 0 && !cmt_range_overlaps(address, size), INVALID_VALUE);
    Range *range = cmt_range_new(RANGE_MAPPING, address, size, physical->device, NULL, unmap);
    range->extent = (Extent){physical->block_id, address, size};
    range->source = physical;
    physical->mappings++;
    return CUDA_SUCCESS;
}

static bool is_whole_mappings(uint64_t address, uint64_t size)
{
    do {
        const Range *range = cmt_range_at(address);
        if (!range || range->type != RANGE_MAPPING || range->size > size) {
            return false;
        }
        address += range->size;
        size -= range->size;
    } while (size);
    return true;
}

API(cuMemUnmap, 10020, CUdeviceptr address, size_t size)
{
    ENTER();
    NEED(is_whole_mappings(address, size), INVALID_VALUE);
    for (uint64_t end = address + size; address < end;) {
        Range *range = cmt_range_at(address);
        address += range->size;
        cmt_object_delete(range);
    }
    return CUDA_SUCCESS;
}

API(cuMemSetAccess, 10020, CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
    size_t count)
{
    ENTER();
    NEED(access && count && is_whole_mappings(address, size), INVALID_VALUE);
    return CUDA_SUCCESS;
}

API(cuMemExportToShareableHandle, 10020, void *out, CUmemGenericAllocationHandle handle,
    CUmemAllocationHandleType type, unsigned long long flags)
{
    ENTER();
    const Physical *physical = find_physical(handle);
    NEED(out && physical && !flags && (physical->properties.requestedHandleTypes & type),
         INVALID_VALUE);
    NEED(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, NOT_SUPPORTED);
    Export export = {getpid(), handle, physical->size, physical->block_id, physical->properties};
    int file = memfd_create("simulated-allocation", 0);
    NEED(file >= 0 && write(file, &export, sizeof export) == sizeof export, OPERATING_SYSTEM);
    *(int *)out = file;
    return CUDA_SUCCESS;
}

API(cuMemImportFromShareableHandle, 10020, CUmemGenericAllocationHandle *handle, void *file,
    CUmemAllocationHandleType type)
{
    ENTER();
    NEED(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, NOT_SUPPORTED);
    Export export;
    NEED(handle && pread((int)(intptr_t)file, &export, sizeof export, 0) == sizeof export,
         INVALID_VALUE);
    Physical *own = cmt_object_find((void *)export.handle, KIND_PHYSICAL);
    if (own && export.pid == getpid() && own->block_id == export.block_id) {
        own->references++;
        *handle = export.handle;
        return CUDA_SUCCESS;
    }
    return create(handle, export.size, &export.properties, true);
}
