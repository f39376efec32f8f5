/* Each kind of allocation costs what it cost on an H100. */
#include "common.h"

static void *pointer;

static void first_context(void)
{
    size_t left, total;
    OK(cuInit(0));
    CHECK_EQUAL(cuMemGetInfo(&left, &total), CUDA_ERROR_INVALID_CONTEXT);
    OK(cudaMemGetInfo(&left, &total));
    CHECK_EQUAL(total, 85017493504);
    CHECK_EQUAL(total - left, 552402944);
}

static void limits_of_a_request(void)
{
    int64_t whole_blocks = free_bytes() / (2 * MIB) * 2 * MIB;
    CHECK_EQUAL(cudaMalloc(&pointer, whole_blocks), cudaErrorMemoryAllocation);
    CHECK_EQUAL(cudaMalloc(&pointer, SIZE_MAX), cudaErrorMemoryAllocation);
    CHECK_EQUAL(cudaMalloc(NULL, 1), cudaErrorInvalidValue);
    COSTS(cudaMalloc(&pointer, whole_blocks - 2 * MIB), whole_blocks - 2 * MIB);
    OK(cudaFree(pointer));
    CHECK_EQUAL(cudaFree(pointer), cudaErrorInvalidValue);
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), 0);
}

static void pitch_and_arrays(void)
{
    size_t pitch;
    COSTS(cudaMallocPitch(&pointer, &pitch, 100, 100000), 50 * MIB);
    CHECK_EQUAL(pitch, 512);
    COSTS(cudaMalloc(&pointer, 40), 2 * MIB);
    cudaArray_t array;
    struct cudaChannelFormatDesc floats = {32, 0, 0, 0, cudaChannelFormatKindFloat};
    COSTS(cudaMallocArray(&array, &floats, 1000, 1000, 0), 4 * MIB);
    COSTS(cudaFreeArray(array), -4 * MIB);
    COSTS(cudaMallocArray(&array, &floats, 17, 17, 0), 2 * MIB);
    int64_t before = free_bytes();
    for (int i = 0; i < 100; i++) {
        OK(cudaMallocArray(&array, &floats, 513, 513, 0));
    }
    CHECK_EQUAL(before - free_bytes(), 198 * MIB);
}

static void pinned(void)
{
    COSTS(cudaMallocHost(&pointer, 100), 0);
    COSTS(cudaMallocHost(&pointer, 4 * GIB), 8 * MIB);
    COSTS(cudaFreeHost(pointer), -8 * MIB);
}

static void fragmented_pool(void)
{
    int64_t before = free_bytes();
    void *large[500];
    for (int i = 0; i < 500; i++) {
        OK(cudaMallocAsync(&pointer, 384 * KIB, NULL));
        OK(cudaMallocAsync(&large[i], 8 * MIB, NULL));
    }
    for (int i = 0; i < 500; i++) {
        OK(cudaFreeAsync(large[i], NULL));
    }
    OK(cudaDeviceSynchronize());
    CHECK_EQUAL(before - free_bytes(), 4192 * MIB);
}

static void pool_threshold_and_trim(void)
{
    cudaMemPool_t pool;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    COSTS(cudaMallocAsync(&pointer, 40 * MIB, NULL), 64 * MIB);
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE), pool);
    CHECK_EQUAL(attribute_of((char *)pointer + 33 * MIB, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR),
                (char *)pointer + 32 * MIB);
    COSTS(cudaFreeAsync(pointer, NULL), 0);
    COSTS(cudaMemPoolTrimTo(pool, 0), -32 * MIB);
    COSTS(cudaStreamSynchronize(NULL), -32 * MIB);
    COSTS(cudaMallocAsync(&pointer, 1, NULL), 32 * MIB);
    COSTS(cudaFree(pointer), -32 * MIB);

    uint64_t threshold = UINT64_MAX;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    COSTS(cudaMallocAsync(&pointer, GIB, NULL), GIB);
    OK(cudaFreeAsync(pointer, NULL));
    COSTS(cudaDeviceSynchronize(), 0);
    COSTS(cudaMallocAsync(&pointer, 32 * MIB, NULL), 0);
    COSTS(cudaMemPoolTrimTo(pool, 0), 32 * MIB - GIB);
}

static void reset_spares_only_pools(void)
{
    int64_t before = free_bytes();
    OK(cudaMalloc(&pointer, 10 * MIB));
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaMallocAsync(&pointer, 1, NULL));
    OK(cudaDeviceReset());
    CHECK_EQUAL(before - free_bytes(), 32 * MIB);
}

static void graph_allocation(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    COSTS(cudaMallocAsync(&pointer, 300 * MIB, stream), 0);
    OK(cudaStreamEndCapture(stream, &graph));
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), 0);
    COSTS(cudaGraphInstantiate(&executable, graph, 0), 0);
    COSTS(cudaGraphLaunch(executable, stream), 320 * MIB);
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), 32 * MIB);
    COSTS(cudaGraphExecDestroy(executable), 0);
    COSTS(cudaGraphDestroy(graph), 0);
    COSTS(cudaDeviceGraphMemTrim(0), 0);
    COSTS(cudaFree(pointer), 0);
    COSTS(cudaDeviceSynchronize(), 0);
    uint64_t reserved;
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
    CHECK_EQUAL(reserved, 320 * MIB);
    COSTS(cudaDeviceGraphMemTrim(0), -320 * MIB);
}

static void virtual_memory(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle, again;
    CUdeviceptr address;
    COSTS(cuMemCreate(&handle, 64 * MIB, &properties, 0), 64 * MIB);
    COSTS(cuMemAddressReserve(&address, 64 * MIB, 0, 0, 0), 0);
    COSTS(cuMemMap(address, 64 * MIB, 0, handle, 0), 0);
    COSTS(cuMemRelease(handle), 0);
    OK(cuMemRetainAllocationHandle(&again, (void *)address));
    CHECK_EQUAL(again, handle);
    COSTS(cuMemUnmap(address, 64 * MIB), 0);
    COSTS(cuMemRelease(again), -64 * MIB);
    CHECK_EQUAL(cuMemRelease(again), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemAddressFree(address, 64 * MIB));
}

static void gtx480(void)
{
    setenv("CUSIM_CARD", "gtx480", 1);
    const int64_t sizes[] = {3674688, 153112, 313573376, 14698752};
    const int64_t left[] = {1374539776, 1373491200, 1059835904, 1045024768};
    CHECK_EQUAL(free_bytes(), 1378340864);
    for (int i = 0; i < 4; i++) {
        OK(cudaMalloc(&pointer, sizes[i]));
        CHECK_EQUAL(free_bytes(), left[i]);
    }
    size_t size;
    CHECK(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, (CUdeviceptr)pointer));
}

static void eager_managed(void)
{
    setenv("CUSIM_CARD", "eager-managed", 1);
    for (int i = 0; i < 96; i++) {
        COSTS(cudaMallocManaged(&pointer, 254, cudaMemAttachGlobal), i % 32 ? 0 : 2 * MIB);
    }
}

int main(void)
{
    run_case(first_context);
    run_case(limits_of_a_request);
    run_case(pitch_and_arrays);
    run_case(pinned);
    run_case(fragmented_pool);
    run_case(pool_threshold_and_trim);
    run_case(reset_spares_only_pools);
    run_case(graph_allocation);
    run_case(virtual_memory);
    run_case(gtx480);
    run_case(eager_managed);
}
