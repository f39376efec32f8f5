/* Streams, further contexts, and memory that no hook sees, straight on the driver. */
#include "api.h"

#include <dlfcn.h>

enum {
    STREAMS = 2000
};
static CUstream streams[STREAMS];

static void create_streams(void)
{
    for (int i = 0; i < STREAMS; i++) {
        MUST(cuStreamCreate(&streams[i], CU_STREAM_DEFAULT)); /* site: streams */
        if (cmt_case_mended()) {
            MUST(cuStreamDestroy(streams[i]));
        }
    }
}

CASE(leaked_streams)
{
    BEGIN();
    create_streams();
    cmt_case_read("end");
}

CASE(destroyed_streams)
{
    BEGIN();
    create_streams();
    for (int i = 0; i < STREAMS; i++) {
        MUST(cuStreamDestroy(streams[i]));
    }
    cmt_case_read("end");
}

CASE(second_context)
{
    CUcontext second;
    CUdeviceptr pointer;
    BEGIN();
    MUST(cuMemAlloc(&pointer, 40));
    MUST(CREATE_CONTEXT(&second, 0)); /* site: second_context */
    MUST(cuMemAlloc(&pointer, 6 * MIB));
    cmt_case_read("both");
    MUST(cuCtxDestroy(second));
    cmt_case_select(0);
    cmt_case_read("end");
}

CASE(first_context_ends_first)
{
    CUcontext second;
    BEGIN();
    MUST(CREATE_CONTEXT(&second, 0));
    MUST(RESET());
    cmt_case_read("end");
}

/* For the simulated driver only. */
CASE(behind_the_hooks)
{
    void (*take_memory)(int device, int64_t bytes) = dlsym(RTLD_DEFAULT, "cmt_sim_take_memory");
    if (!take_memory) {
        return;
    }
    CUdeviceptr pointer;
    BEGIN();
    take_memory(0, 10 * MIB);
    MUST(cuMemAlloc(&pointer, 3 * MIB)); /* site: innocent */
    cmt_case_read("taken");
    take_memory(0, -(int64_t)(10 * MIB));
    cmt_case_read("end");
}
