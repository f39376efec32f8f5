#include "api.h"

#include <stdio.h>

void cmt_case_select(int device)
{
#ifdef THROUGH_RUNTIME
    MUST(cudaSetDevice(device)); /* site: select */
#else
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, device)); /* site: select */
    MUST(cuCtxSetCurrent(context));
#endif
}

size_t cmt_case_read(const char *name)
{
    size_t free_bytes, total_bytes;
    MUST(MEM_GET_INFO(&free_bytes, &total_bytes)); /* site: read */
    printf("used %s %zu\n", name, total_bytes - free_bytes);
    return free_bytes;
}
