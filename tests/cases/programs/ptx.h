/* The modules in ptx/, loaded and launched by the calls that the runtime uses. */
#ifndef CMT_CASE_PTX_H
#define CMT_CASE_PTX_H

#include <cuda.h>

/* `module` is a file's name in ptx/, without the extension. */
CUlibrary cmt_case_module(const char *module);
CUkernel cmt_case_kernel(CUlibrary module, const char *name);

#define LAUNCH_GRID(kernel, blocks, threads, stream, parameters)                                   \
    cuLaunchKernel((CUfunction)(kernel), blocks, 1, 1, threads, 1, 1, 0, stream, parameters, NULL)
#define LAUNCH(kernel, parameters) LAUNCH_GRID(kernel, 1, 1, NULL, parameters)

#endif
