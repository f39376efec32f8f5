/* The resolver, threads, forks, exit, and a card that processes share. */
#include "common.h"
#include "extras.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define FIRST_CONTEXT 552402944
#define CONTEXT 548995072
#define CONTEXT_CHARGED 543162368

typedef struct {
    unsigned pid;
    unsigned long long bytes;
    unsigned instances[2];
} NvmlProcess;

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **card);
int nvmlDeviceGetMemoryInfo_v2(void *card, uint64_t memory[5]);
int nvmlDeviceGetComputeRunningProcesses_v3(void *card, unsigned *count, NvmlProcess *processes);

static void *pointer;

static void *nvml_card(unsigned index)
{
    void *card;
    OK(nvmlInit_v2());
    OK(nvmlDeviceGetHandleByIndex_v2(index, &card));
    return card;
}

static uint64_t nvml_used(unsigned index)
{
    uint64_t memory[5] = {sizeof memory | 2 << 24};
    OK(nvmlDeviceGetMemoryInfo_v2(nvml_card(index), memory));
    CHECK_EQUAL(memory[1], 85520809984);
    CHECK_EQUAL(memory[2], 503316480);
    return memory[4];
}

static void resolver(void)
{
    const struct {
        const char *name;
        int version, flags;
        const char *symbol;
    } cases[] = {
        {"cuCtxCreate", 11000, 0, "cuCtxCreate_v2"},
        {"cuCtxCreate", 12000, 0, "cuCtxCreate_v3"},
        {"cuGetProcAddress", 11030, 0, "cuGetProcAddress"},
        {"cuGetProcAddress", 13000, 0, "cuGetProcAddress_v2"},
        {"cuMemAlloc", 13000, 2, "cuMemAlloc_v2"},
        {"cuMemAlloc", CMT_SIM_FUTURE_VERSION, 0, "cuMemAlloc_v3"},
        {"cuMemAllocAsync", 13000, 1, "cuMemAllocAsync"},
        {"cuMemAllocAsync", 13000, 2, "cuMemAllocAsync_ptsz"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        OK(cuGetProcAddress(cases[i].name, &pointer, cases[i].version, cases[i].flags, NULL));
        CHECK(pointer && pointer == dlsym(RTLD_DEFAULT, cases[i].symbol));
    }
    CUdriverProcAddressQueryResult found;
    OK(cuGetProcAddress("cuMemAllocAsync", &pointer, 11000, 0, &found));
    CHECK(!pointer && found == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
}

static void nvml_follows_the_driver(void)
{
    setenv("CUSIM_DEVICES", "2", 1);
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    CHECK_EQUAL(nvml_used(1), 0);
    OK(cuInit(0));
    CHECK_EQUAL(nvml_used(1), FIRST_CONTEXT - CONTEXT);
    OK(cudaMalloc(&pointer, 4 * MIB));
    OK(cudaMallocHost(&pointer, 4 * GIB));
    CHECK_EQUAL(nvml_used(0), 0);
    CHECK_EQUAL(nvml_used(1), FIRST_CONTEXT + 12 * MIB);
    NvmlProcess process;
    unsigned count = 1;
    OK(nvmlDeviceGetComputeRunningProcesses_v3(nvml_card(1), &count, &process));
    CHECK_EQUAL(process.pid, getpid());
    CHECK_EQUAL(process.bytes, CONTEXT_CHARGED + 4 * MIB);
}

static void *churn(void *argument)
{
    for (int i = 1; i <= 2000; i++) {
        void *buffer;
        OK(i % 2 ? cudaMalloc(&buffer, i * 2 * KIB) : cudaMallocAsync(&buffer, i * KIB, NULL));
        OK(cudaFree(buffer));
    }
    return argument;
}

static void threads(void)
{
    pthread_t all[8];
    for (int i = 0; i < 8; i++) {
        OK(pthread_create(&all[i], NULL, churn, NULL));
    }
    for (int i = 0; i < 8; i++) {
        OK(pthread_join(all[i], NULL));
    }
    CHECK_EQUAL(nvml_used(0), FIRST_CONTEXT);
}

static void expect_dead_driver(void)
{
    CHECK_EQUAL(cuInit(0), CUDA_ERROR_NOT_INITIALIZED);
    CHECK_EQUAL(cudaMalloc(&pointer, 1), cudaErrorInitializationError);
}

static void forked_child(void)
{
    OK(cudaFree(NULL));
    run_case(expect_dead_driver);
}

static void expect_driver_down(void)
{
    CHECK_EQUAL(cuMemGetInfo(NULL, NULL), CUDA_ERROR_DEINITIALIZED);
}

static void down_at_exit(void)
{
    atexit(expect_driver_down);
    OK(cudaFree(NULL));
}

static cudaIpcMemHandle_t *shared_handle;

static void neighbour(void)
{
    OK(cudaMalloc(&pointer, GIB));
    OK(cudaIpcGetMemHandle(shared_handle, pointer));
    for (int file = 3; file < 64; file++) {
        close(file);
    }
    raise(SIGSTOP);
}

static void shared_card(void)
{
    char path[] = "/tmp/cumemtrace-sim-XXXXXX";
    OK(close(mkstemp(path)));
    setenv("CUSIM_STATE", path, 1);
    shared_handle = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t other = start_case(neighbour);
    CHECK_EQUAL(waitpid(other, NULL, WUNTRACED), other);
    uint64_t alone = nvml_used(0);
    cudaError_t opened = cudaIpcOpenMemHandle(&pointer, *shared_handle, 1);
    uint64_t together = nvml_used(0);
    OK(kill(other, SIGKILL));
    CHECK_EQUAL(waitpid(other, NULL, 0), other);
    uint64_t after = nvml_used(0);
    unlink(path);
    OK(opened);
    CHECK_EQUAL(alone, FIRST_CONTEXT + GIB);
    CHECK_EQUAL(together, alone + CONTEXT);
    CHECK_EQUAL(after, FIRST_CONTEXT);
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), GIB);
}

int main(void)
{
    run_case(resolver);
    run_case(nvml_follows_the_driver);
    run_case(threads);
    run_case(forked_child);
    run_case(down_at_exit);
    run_case(shared_card);
}
