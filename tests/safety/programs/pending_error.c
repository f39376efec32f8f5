/* Keeps errno and an unread dlerror across driver calls, first and later ones. */
#include "program.h"

#include <errno.h>

#define KEEPS_ERRNO(call) (errno = EDOM, (void)(call), printf("%d %s\n", errno == EDOM, #call))

int main(void)
{
    CUcontext context;
    CUdeviceptr pointer = 0;
    size_t free_bytes, total_bytes;
    KEEPS_ERRNO(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    KEEPS_ERRNO(cuInit(0));
    printf("%d no dlerror\n", dlerror() == NULL);
    KEEPS_ERRNO(cuDevicePrimaryCtxRetain(&context, 0));
    KEEPS_ERRNO(cuCtxSetCurrent(context));
    printf("%d no dlerror\n", dlerror() == NULL);
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol"));
    KEEPS_ERRNO(cuMemAlloc(&pointer, 4 * MIB));
    KEEPS_ERRNO(cuMemGetInfo(&free_bytes, &total_bytes));
    KEEPS_ERRNO(cuMemFree(pointer));
    KEEPS_ERRNO(cuMemAlloc(&pointer, total_bytes));
    printf("%d dlerror kept\n", dlerror() != NULL);
}
