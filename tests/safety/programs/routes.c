/* Makes the same calls by the route that its argument names. */
#include "program.h"

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);

static const char *route;

static void *find(const char *name, const char *exported, void *linked)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(&cuGetProcAddress_v2) resolver = dlsym(driver, "cuGetProcAddress_v2");
    void *found = NULL;
    if (is(route, "link")) {
        found = linked;
    } else if (is(route, "dlsym") || is(route, "default") || is(route, "next")) {
        found = dlsym(is(route, "dlsym")  ? driver
                      : is(route, "next") ? RTLD_NEXT
                                          : RTLD_DEFAULT,
                      exported);
    } else if (is(route, "per-thread-dlsym")) {
        char per_thread[64];
        snprintf(per_thread, sizeof per_thread, "%s_ptsz", exported);
        found = dlsym(driver, strstr(name, "Async") ? per_thread : exported);
    } else if (is(route, "resolver-v1")) {
        CUDA(cuGetProcAddress(name, &found, 11030, 0));
    } else if (is(route, "linked-resolver")) {
        CUDA(cuGetProcAddress_v2(name, &found, 12000, 0, NULL));
    } else if (is(route, "resolved-resolver")) {
        CUDA(resolver("cuGetProcAddress", (void **)&resolver, 12000, 0, NULL));
        CUDA(resolver(name, &found, 12000, 0, NULL));
    } else {
        bool per_thread = is(route, "per-thread-resolver");
        CUDA(resolver(name, &found, 12000,
                      per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL));
    }
    CHECK(found);
    return found;
}

/* cuda.h turns each name into that of the exported symbol. */
#define TEXT(name) #name
#define CALL(name, ...) CUDA(((__typeof__(&name))find(#name, TEXT(name), name))(__VA_ARGS__))

int main(int count, char **arguments)
{
    CHECK(count == 2);
    route = arguments[1];
    CUcontext context;
    CUdeviceptr kept, freed, pooled;
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuMemAlloc, &kept, 40);
    CALL(cuMemAlloc, &freed, 4 * MIB);
    CALL(cuMemFree, freed);
    CALL(cuMemAllocAsync, &pooled, MIB, NULL);
    CALL(cuMemFreeAsync, pooled, NULL);
    puts("done");
}
