/* Kernel launches. Nothing runs; a launch only pays for what the kernel would need. */
#include "driver/graph.h"
#include "driver/memory.h"

CUresult cmt_launch_describe(Context *context, CUfunction handle, void **parameters, Launch *launch)
{
    const Function *function = cmt_function_find(context, handle);
    NEED(function, INVALID_HANDLE);
    *launch = (Launch){.handle = handle};
    if (strncmp(function->entry->name, "touch", strlen("touch")) == 0) {
        NEED(parameters && parameters[0] && parameters[1], INVALID_VALUE);
        memcpy(&launch->touched_address, parameters[0], sizeof(uint64_t));
        memcpy(&launch->touched_size, parameters[1], sizeof(uint64_t));
    }
    return CUDA_SUCCESS;
}

CUresult cmt_launch_run(Context *context, const Launch *launch)
{
    const Function *function = cmt_function_find(context, launch->handle);
    NEED(function, INVALID_HANDLE);
    TRY(cmt_function_prepare(function));
    cmt_managed_touch(launch->touched_address, launch->touched_size);
    return CUDA_SUCCESS;
}

STREAM_API(cuLaunchKernel, 4000,
           (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
            parameters, extra),
           CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
           unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
           void **parameters, void **extra)
{
    ENTER_STREAM(queue, stream);
    uint64_t threads = (uint64_t)block_x * block_y * block_z;
    NEED(grid_x && grid_y && grid_z && threads && threads <= 1024, INVALID_VALUE);
    NEED(shared_bytes <= 48 * KIB && !(parameters && extra), INVALID_VALUE);
    Launch launch;
    TRY(cmt_launch_describe(queue.context, function, parameters, &launch));
    return queue.capture ? cmt_graph_add_launch(queue.capture, &launch, NULL)
                         : cmt_launch_run(queue.context, &launch);
}

STREAM_API(cuLaunchCooperativeKernel, 9000,
           (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
            parameters),
           CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
           unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
           void **parameters)
{
    return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                          stream, parameters, NULL);
}

static CUresult launch_configured(__typeof__(cuLaunchKernel) *launch, const CUlaunchConfig *config,
                                  CUfunction function, void **parameters, void **extra)
{
    NEED(config, INVALID_VALUE);
    return launch(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                  config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                  parameters, extra);
}

API(cuLaunchKernelEx, 11060, const CUlaunchConfig *config, CUfunction function, void **parameters,
    void **extra)
{
    return launch_configured(cuLaunchKernel, config, function, parameters, extra);
}

API(cuLaunchKernelEx_ptsz, 11060, const CUlaunchConfig *config, CUfunction function,
    void **parameters, void **extra)
{
    return launch_configured(cuLaunchKernel_ptsz, config, function, parameters, extra);
}
