/* Takes 40 bytes and marks that moment. It declares the driver itself, so it needs no toolkit. */
#include <cumemtrace.h>
#include <stdio.h>

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        return 1;
    }
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
    int (*allocate)(uint64_t *, size_t) = dlsym(driver, "cuMemAlloc_v2");
    void *context = NULL;
    uint64_t pointer = 0;
    if (init(0) || create(&context, 0, 0)) {
        return 1;
    }
    int result = allocate(&pointer, 40);
    printf("%d\n", cumemtrace_mark("ready"));
    return result;
}
