/* What a context takes for kernels, streams and graphs is what it took on an H100. */
#include "common.h"

#include <pthread.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"
#define EMPTY ".visible .entry empty() { ret; }\n"
#define PRINTF ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
#define ASSERT                                                                                     \
    ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, "      \
    ".param .b64 e);\n"
#define MALLOC                                                                                     \
    ".extern .func (.param .b64 r) malloc(.param .b64 a);\n"                                       \
    ".visible .entry grab() { { .param .b64 a; .param .b64 r; st.param.b64 [a], 8;"                \
    " call.uni (r), malloc, (a); } ret; }\n"
#define TABLE ".global .align 4 .u32 table[12][1048576];\n"

static CUlibrary library;

static void load(const char *text)
{
    COSTS(cuLibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0), 0);
}

static CUresult launch(const char *name, CUstream stream, void **parameters)
{
    CUkernel kernel;
    OK(cuLibraryGetKernel(&kernel, library, name));
    return cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
}

static void local_memory(void)
{
    COSTS(cudaDeviceSetLimit(cudaLimitStackSize, 0), -264 * MIB);
    COSTS(cudaDeviceSetLimit(cudaLimitStackSize, 1024), 264 * MIB);
    load(HEAD EMPTY ".visible .entry deep() { .local .align 16 .b8 depot[16384]; ret; }");
    COSTS(launch("empty", NULL, NULL), 0);
    for (int i = 0; i < 2; i++) {
        COSTS(launch("deep", NULL, NULL), 3960 * MIB);
        size_t limit;
        OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
        CHECK_EQUAL(limit, 16384);
        COSTS(cudaDeviceSetLimit(cudaLimitStackSize, 1024), -3960 * MIB);
    }
}

static void modules(void)
{
    const struct {
        const char *text;
        int64_t cost;
    } cases[] = {
        {HEAD "// malloc\n" EMPTY, 0},
        {HEAD PRINTF EMPTY, 64 * MIB},
        {HEAD ASSERT EMPTY, 92 * MIB},
        {HEAD TABLE EMPTY, 48 * MIB},
        {HEAD PRINTF MALLOC TABLE EMPTY, 188 * MIB},
        {HEAD MALLOC EMPTY, 138 * MIB},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        OK(cudaDeviceReset());
        load(cases[i].text);
        COSTS(launch("empty", NULL, NULL), cases[i].cost);
        COSTS(launch("empty", NULL, NULL), 0);
    }
    COSTS(launch("grab", NULL, NULL), 10 * MIB);
}

static void managed(void)
{
    void *pointer;
    for (int i = 0; i < 10000; i++) {
        COSTS(cudaMallocManaged(&pointer, 254, cudaMemAttachGlobal), 0);
    }
    uint64_t size = 256 * MIB;
    COSTS(cudaMallocManaged(&pointer, size, cudaMemAttachGlobal), 0);
    *(volatile char *)pointer = 1;
    load(HEAD ".visible .entry touch(.param .u64 pointer, .param .u64 size) { ret; }");
    COSTS(launch("touch", NULL, (void *[]){&pointer, &size}), 0);
    COSTS(cudaDeviceSynchronize(), 256 * MIB);
    COSTS(cudaFree(pointer), -256 * MIB);
}

static void make_streams(int64_t cost)
{
    static cudaStream_t streams[2000];
    int64_t before = free_bytes();
    for (int i = 0; i < 2000; i++) {
        OK(cudaStreamCreate(&streams[i]));
    }
    for (int i = 0; i < 2000; i++) {
        OK(cudaStreamDestroy(streams[i]));
    }
    CHECK_EQUAL(before - free_bytes(), cost);
    COSTS(cudaStreamCreate(&streams[0]), 0);
}

static void streams(void)
{
    make_streams(1094 * MIB);
}

static void streams_of_library_595(void)
{
    setenv("CUSIM_LIBRARY", "595.45.04", 1);
    make_streams(1068 * MIB);
}

static void large_graph(void)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    load(HEAD EMPTY);
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100000; i++) {
        OK(launch("empty", cudaStreamPerThread, NULL));
    }
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    COSTS(cudaGraphInstantiate(&executable, graph, 0), 222 * MIB);
    COSTS(cudaGraphExecDestroy(executable), 0);
}

static void *read_pool(void *mode)
{
    cudaMemPool_t pool;
    uint64_t reserved;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaThreadExchangeStreamCaptureMode(mode));
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    return NULL;
}

static cudaError_t capture_beside(enum cudaStreamCaptureMode own, enum cudaStreamCaptureMode other)
{
    pthread_t thread;
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, own));
    OK(pthread_create(&thread, NULL, read_pool, &other));
    OK(pthread_join(thread, NULL));
    return cudaStreamEndCapture(cudaStreamPerThread, &graph);
}

static void ruined_capture(void)
{
    CHECK_EQUAL(capture_beside(cudaStreamCaptureModeGlobal, cudaStreamCaptureModeGlobal),
                cudaErrorStreamCaptureInvalidated);
    OK(capture_beside(cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed));
    OK(capture_beside(cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeGlobal));
    OK(capture_beside(cudaStreamCaptureModeRelaxed, cudaStreamCaptureModeGlobal));
}

int main(void)
{
    run_case(local_memory);
    run_case(modules);
    run_case(managed);
    run_case(streams);
    run_case(streams_of_library_595);
    run_case(large_graph);
    run_case(ruined_capture);
}
