/* cupti_program SCENE, on either driver. */
#include "program.h"
#include "../../include/cumemtrace.h"
#include "unhooked.h"

#include <signal.h>
#include <sys/wait.h>

static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry touch(.param .u64 start, .param .u64 bytes) {\n"
                          "  .reg .b32 %page; .reg .b64 %base, %offset;\n"
                          "  ld.param.u64 %base, [start]; mov.u32 %page, %ctaid.x;\n"
                          "  mad.wide.u32 %offset, %page, 4096, %base;\n"
                          "  st.u8 [%offset], 2; ret;\n"
                          "}\n";

static void tell_simulation(CUdeviceptr address, size_t bytes, bool to_device)
{
    void (*migrate)(uint64_t, uint64_t, bool) = dlsym(RTLD_DEFAULT, "cmt_sim_cupti_migrate");
    if (migrate) {
        migrate(address, bytes, to_device);
    }
}

/* The host writes it, then the device; then the host reads the first `read_back` bytes. */
static void send_round(CUdeviceptr address, size_t bytes, size_t read_back)
{
    static CUfunction touch;
    if (!touch) {
        CUmodule module;
        CUDA(cuModuleLoadData(&module, ptx));
        CUDA(cuModuleGetFunction(&touch, module, "touch"));
    }
    memset((void *)address, 1, bytes);
    CUDA(cuLaunchKernel(touch, bytes / 4096, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&address, &bytes},
                        NULL));
    CUDA(cuCtxSynchronize());
    tell_simulation(address, bytes, true);
    for (size_t at = 0; at < read_back; at += 4096) {
        CHECK(((volatile char *)address)[at] > 0);
    }
    tell_simulation(address, read_back, false);
}

/* The sizes tell the sites apart. The later ones may get the first one's address. */
static void migrate(void)
{
    CUdeviceptr first, second, idle;
    CUDA(cuMemAllocManaged(&first, 64 * MIB, CU_MEM_ATTACH_GLOBAL));
    send_round(first, 64 * MIB, 64 * MIB);
    CUDA(cuMemFree(first));
    CUDA(cuMemAllocManaged(&second, 32 * MIB, CU_MEM_ATTACH_GLOBAL));
    CUDA(cuMemAllocManaged(&idle, 8 * MIB, CU_MEM_ATTACH_GLOBAL));
    send_round(second, 32 * MIB, 0);
    CUDA(cuMemFree(allocate(MIB)));
}

static void reset(void)
{
    migrate();
    CUDA(cuDevicePrimaryCtxReset(0));
}

static void die_after_mark(void)
{
    migrate();
    cumemtrace_mark("migrated");
    raise(SIGKILL);
}

static void fork_and_exit(void)
{
    migrate();
    int status = -1;
    if (fork() == 0) {
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void slip_past(void)
{
    CUresult (*unhooked)(CUdeviceptr *, size_t) = find_unhooked(RTLD_DEFAULT, "cuMemAlloc_v2");
    CUdeviceptr address;
    CUDA(cuMemFree(allocate(6 * MIB)));
    CUDA(unhooked(&address, 6 * MIB));
    CUDA(unhooked(&address, 4 * MIB));
    allocate(2 * MIB);
}

static void allocate_each_kind(void)
{
    CUdeviceptr address;
    CUarray array;
    CUmemGenericAllocationHandle handle;
    CUDA(cuMemAllocPitch(&address, &(size_t){0}, 1000, 1000, 4));
    CUDA(cuMemAllocAsync(&address, MIB, NULL));
    CUDA(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){1024, 1024, CU_AD_FORMAT_FLOAT, 1}));
    CUDA(cuMemCreate(&handle, 2 * MIB,
                     &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
                     0));
    CUDA(cuMemAddressReserve(&address, 2 * MIB, 0, 0, 0));
    CUDA(cuMemMap(address, 2 * MIB, 0, handle, 0));

    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUDA(cuMemAllocAsync(&address, 3 * MIB, stream));
    cumemtrace_mark("capturing");
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiate(&executable, graph, 0));
    CUDA(cuGraphLaunch(executable, stream));
    CUDA(cuCtxSynchronize());
}

static void crowd(void)
{
    Crowd crowd = {0};
    start_crowd(&crowd);
    while (crowd.pairs < 3000) {
        cumemtrace_mark("busy");
        usleep(2000);
    }
    stop_crowd(&crowd);
}

static void ignore_call(void)
{
}

static void subscribe_first(void)
{
    void *library = dlopen("libcupti.so.13", RTLD_LAZY);
    CHECK(library || (library = dlopen("libcupti.so.12", RTLD_LAZY)));
    int (*subscribe)(void **, void (*)(void), void *) = dlsym(library, "cuptiSubscribe");
    CHECK_EQUAL(subscribe(&(void *){NULL}, ignore_call, NULL), 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"migrate", migrate},       {"reset", reset},
                  {"killed", die_after_mark}, {"fork", fork_and_exit},
                  {"slip-past", slip_past},   {"crowd", crowd},
                  {"taken", migrate},         {"kinds", allocate_each_kind}};
    CHECK(argc == 2);
    if (is(argv[1], "taken")) {
        subscribe_first();
    }
    start_cuda();
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (is(argv[1], scenes[i].name)) {
            scenes[i].play();
            puts("done");
            return 0;
        }
    }
    return 2;
}
