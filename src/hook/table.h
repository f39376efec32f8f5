/* Every driver entry point that can move device memory. This file is included once for each thing
 * that is made from it, so it has no guard.
 *
 *   HOOK(exported name, (parameters), (arguments), operation, the Call's fields)
 *
 * Opaque handles are `Handle`, and flags `unsigned`. STREAMED also makes the _ptsz twin. */
// clang-format off
#define LAUNCH cmt_launch, .first_use = SEEN_LAUNCH, .handle = kernel
#define LOAD cmt_function_load, .first_use = SEEN_LOAD, .handle = kernel
#undef cuMemPrefetchAsync /* cuda.h would rename it on its way through STREAMED */
#define STREAMED(name, ...) HOOK(name, __VA_ARGS__) HOOK(name##_ptsz, __VA_ARGS__)

HOOK(cuInit, (unsigned flags), (flags), cmt_init, )

/* Contexts */
HOOK(cuCtxCreate_v2, (Out out, unsigned flags, int device), (out, flags, device), cmt_context_create, .out = out, .ordinal = device)
HOOK(cuCtxCreate_v3, (Out out, In affinity, int count, unsigned flags, int device), (out, affinity, count, flags, device), cmt_context_create, .out = out, .ordinal = device)
HOOK(cuCtxCreate_v4, (Out out, In options, unsigned flags, int device), (out, options, flags, device), cmt_context_create, .out = out, .ordinal = device)
HOOK(cuCtxDestroy, (Handle context), (context), cmt_context_destroy, .handle = context)
HOOK(cuCtxDestroy_v2, (Handle context), (context), cmt_context_destroy, .handle = context)
HOOK(cuDevicePrimaryCtxRetain, (Out out, int device), (out, device), cmt_primary_retain, .out = out, .ordinal = device)
HOOK(cuDevicePrimaryCtxRelease, (int device), (device), cmt_primary_release, .ordinal = device)
HOOK(cuDevicePrimaryCtxRelease_v2, (int device), (device), cmt_primary_release, .ordinal = device)
HOOK(cuDevicePrimaryCtxReset, (int device), (device), cmt_primary_release, .ordinal = device)
HOOK(cuDevicePrimaryCtxReset_v2, (int device), (device), cmt_primary_release, .ordinal = device)
HOOK(cuCtxSetLimit, (unsigned limit, size_t value), (limit, value), cmt_set_limit, .handle = limit)
HOOK(cuCtxEnablePeerAccess, (Handle peer, unsigned flags), (peer, flags), cmt_page_tables, )
HOOK(cuCtxDisablePeerAccess, (Handle peer), (peer), cmt_page_tables, )
HOOK(cuMemGetInfo_v2, (Out free_bytes, Out total), (free_bytes, total), cmt_mem_get_info, .out = free_bytes)

/* Plain, managed and pinned memory */
HOOK(cuMemAlloc_v2, (Out out, size_t size), (out, size), cmt_alloc, .out = out, .bytes = size)
HOOK(cuMemAllocPitch_v2, (Out out, Out pitch, size_t width, size_t height, unsigned element), (out, pitch, width, height, element), cmt_alloc_pitch, .out = out, .second_out = pitch, .bytes = width, .rows = height)
HOOK(cuMemAllocManaged, (Out out, size_t size, unsigned flags), (out, size, flags), cmt_alloc_managed, .out = out, .bytes = size)
HOOK(cuMemFree_v2, (Handle address), (address), cmt_free, .handle = address)
HOOK(cuMemAllocHost_v2, (Out out, size_t size), (out, size), cmt_host_alloc, .out = out, .bytes = size)
HOOK(cuMemHostAlloc, (Out out, size_t size, unsigned flags), (out, size, flags), cmt_host_alloc, .out = out, .bytes = size)
HOOK(cuMemHostRegister_v2, (Handle address, size_t size, unsigned flags), (address, size, flags), cmt_host_alloc, .handle = address, .bytes = size)
HOOK(cuMemFreeHost, (Handle address), (address), cmt_host_free, .handle = address)
HOOK(cuMemHostUnregister, (Handle address), (address), cmt_host_free, .handle = address)

/* Arrays */
HOOK(cuArrayCreate_v2, (Out out, In shape), (out, shape), cmt_array_create, .out = out, .bytes = cmt_array_size(shape))
HOOK(cuArray3DCreate_v2, (Out out, In shape), (out, shape), cmt_array_create, .out = out, .bytes = cmt_array_3d_size(shape, 1))
HOOK(cuMipmappedArrayCreate, (Out out, In shape, unsigned levels), (out, shape, levels), cmt_array_create, .out = out, .bytes = cmt_array_3d_size(shape, levels))
HOOK(cuArrayDestroy, (Handle array), (array), cmt_array_destroy, .handle = array)
HOOK(cuMipmappedArrayDestroy, (Handle array), (array), cmt_array_destroy, .handle = array)

/* Pools, and the waits at which they shrink and managed pages show */
STREAMED(cuMemAllocAsync, (Out out, size_t size, CUstream on), (out, size, on), cmt_alloc_async, .out = out, .bytes = size, .stream = on)
STREAMED(cuMemAllocFromPoolAsync, (Out out, size_t size, Handle pool, CUstream on), (out, size, pool, on), cmt_alloc_async, .out = out, .bytes = size, .stream = on)
STREAMED(cuMemFreeAsync, (Handle address, CUstream on), (address, on), cmt_free_async, .handle = address, .stream = on)
HOOK(cuMemPoolTrimTo, (Handle pool, size_t keep), (pool, keep), cmt_pool_trim, )
HOOK(cuMemPoolSetAccess, (Handle pool, In access, size_t count), (pool, access, count), cmt_page_tables, )
HOOK(cuMemPoolDestroy, (Handle pool), (pool), cmt_pool_destroy, .handle = pool)
HOOK(cuDeviceGraphMemTrim, (int device), (device), cmt_pool_trim, )
HOOK(cuCtxSynchronize, (void), (), cmt_synchronize, )
HOOK(cuCtxSynchronize_v2, (Handle context), (context), cmt_synchronize, )
STREAMED(cuStreamSynchronize, (CUstream on), (on), cmt_synchronize, )
HOOK(cuEventSynchronize, (Handle event), (event), cmt_synchronize, )
STREAMED(cuMemPrefetchAsync, (Handle address, size_t size, int device, CUstream on), (address, size, device, on), cmt_synchronize, )
STREAMED(cuMemPrefetchAsync_v2, (Handle address, size_t size, CUmemLocation to, unsigned flags, CUstream on), (address, size, to, flags, on), cmt_synchronize, )

/* Virtual memory and imports */
HOOK(cuMemCreate, (Out out, size_t size, In properties, uint64_t flags), (out, size, properties, flags), cmt_physical_create, .out = out, .bytes = size, .description = properties)
HOOK(cuMemRetainAllocationHandle, (Out out, Handle address), (out, address), cmt_physical_retain, .out = out)
HOOK(cuMemRelease, (Handle memory), (memory), cmt_physical_release, .handle = memory)
HOOK(cuMemMap, (Handle address, size_t size, size_t offset, Handle memory, uint64_t flags), (address, size, offset, memory, flags), cmt_map, .handle = address, .bytes = size, .target = memory)
HOOK(cuMemUnmap, (Handle address, size_t size), (address, size), cmt_unmap, .handle = address, .bytes = size)
HOOK(cuMemSetAccess, (Handle address, size_t size, In access, size_t count), (address, size, access, count), cmt_page_tables, .bytes = size)
HOOK(cuMemImportFromShareableHandle, (Out out, In shared, unsigned type), (out, shared, type), cmt_physical_import, .out = out)
HOOK(cuIpcOpenMemHandle, (Out out, CUipcMemHandle shared, unsigned flags), (out, shared, flags), cmt_import, .out = out)
HOOK(cuIpcOpenMemHandle_v2, (Out out, CUipcMemHandle shared, unsigned flags), (out, shared, flags), cmt_import, .out = out)
HOOK(cuIpcCloseMemHandle, (Handle address), (address), cmt_free, .handle = address)
HOOK(cuMemPoolImportPointer, (Out out, Handle pool, In shared), (out, pool, shared), cmt_import, .out = out)
HOOK(cuExternalMemoryGetMappedBuffer, (Out out, Handle memory, In buffer), (out, memory, buffer), cmt_import, .out = out)

/* Modules. With lazy loading, code arrives when a function is first named or asked about. */
HOOK(cuModuleLoad, (Out out, In path), (out, path), cmt_module_load, )
HOOK(cuModuleLoadData, (Out out, In image), (out, image), cmt_module_load, )
HOOK(cuModuleLoadDataEx, (Out out, In image, unsigned count, In options, In values), (out, image, count, options, values), cmt_module_load, )
HOOK(cuModuleLoadFatBinary, (Out out, In image), (out, image), cmt_module_load, )
HOOK(cuModuleGetFunction, (Out out, Handle module, In name), (out, module, name), cmt_module_load, )
HOOK(cuModuleGetGlobal_v2, (Out out, Out size, Handle module, In name), (out, size, module, name), cmt_module_load, )
HOOK(cuModuleUnload, (Handle module), (module), cmt_module_unload, )
HOOK(cuLibraryLoadData, (Out out, In image, In jit, In jit_values, unsigned jit_count, In options, In values, unsigned count), (out, image, jit, jit_values, jit_count, options, values, count), cmt_module_load, )
HOOK(cuLibraryLoadFromFile, (Out out, In path, In jit, In jit_values, unsigned jit_count, In options, In values, unsigned count), (out, path, jit, jit_values, jit_count, options, values, count), cmt_module_load, )
HOOK(cuLibraryGetModule, (Out out, Handle library), (out, library), cmt_module_load, )
HOOK(cuLibraryGetGlobal, (Out out, Out size, Handle library, In name), (out, size, library, name), cmt_module_load, )
HOOK(cuLibraryGetManaged, (Out out, Out size, Handle library, In name), (out, size, library, name), cmt_module_load, )
HOOK(cuLibraryGetUnifiedFunction, (Out out, Handle library, In name), (out, library, name), cmt_module_load, )
HOOK(cuLibraryUnload, (Handle library), (library), cmt_module_unload, )
HOOK(cuKernelGetFunction, (Out out, Handle kernel), (out, kernel), LOAD)
HOOK(cuKernelGetAttribute, (Out out, unsigned which, Handle kernel, int device), (out, which, kernel, device), LOAD)
HOOK(cuKernelSetAttribute, (unsigned which, int value, Handle kernel, int device), (which, value, kernel, device), LOAD)
HOOK(cuFuncLoad, (Handle kernel), (kernel), LOAD)
HOOK(cuFuncGetAttribute, (Out out, unsigned which, Handle kernel), (out, which, kernel), LOAD)
HOOK(cuFuncSetAttribute, (Handle kernel, unsigned which, int value), (kernel, which, value), LOAD)
HOOK(cuOccupancyMaxActiveBlocksPerMultiprocessor, (Out out, Handle kernel, int threads, size_t shared), (out, kernel, threads, shared), LOAD)
HOOK(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (Out out, Handle kernel, int threads, size_t shared, unsigned flags), (out, kernel, threads, shared, flags), LOAD)
HOOK(cuOccupancyMaxPotentialBlockSize, (Out grid, Out block, Handle kernel, In callback, size_t shared, int most), (grid, block, kernel, callback, shared, most), LOAD)
HOOK(cuOccupancyMaxPotentialBlockSizeWithFlags, (Out grid, Out block, Handle kernel, In callback, size_t shared, int most, unsigned flags), (grid, block, kernel, callback, shared, most, flags), LOAD)
HOOK(cuOccupancyMaxPotentialClusterSize, (Out out, Handle kernel, In launch), (out, kernel, launch), LOAD)
HOOK(cuOccupancyMaxActiveClusters, (Out out, Handle kernel, In launch), (out, kernel, launch), LOAD)

/* Launches */
STREAMED(cuLaunchKernel, (Handle kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream on, In values, In extra), (kernel, gx, gy, gz, bx, by, bz, shared, on, values, extra), LAUNCH)
STREAMED(cuLaunchCooperativeKernel, (Handle kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream on, In values), (kernel, gx, gy, gz, bx, by, bz, shared, on, values), LAUNCH)
STREAMED(cuLaunchKernelEx, (In launch, Handle kernel, In values, In extra), (launch, kernel, values, extra), LAUNCH)
HOOK(cuLaunchCooperativeKernelMultiDevice, (In launches, unsigned count, unsigned flags), (launches, count, flags), cmt_module_load, )
HOOK(cuLaunch, (Handle kernel), (kernel), LAUNCH)
HOOK(cuLaunchGrid, (Handle kernel, int width, int height), (kernel, width, height), LAUNCH)
HOOK(cuLaunchGridAsync, (Handle kernel, int width, int height, CUstream on), (kernel, width, height, on), LAUNCH)

/* Streams */
HOOK(cuStreamCreate, (Out out, unsigned flags), (out, flags), cmt_stream_create, .out = out)
HOOK(cuStreamCreateWithPriority, (Out out, unsigned flags, int priority), (out, flags, priority), cmt_stream_create, .out = out)
HOOK(cuGreenCtxStreamCreate, (Out out, Handle green, unsigned flags, int priority), (out, green, flags, priority), cmt_stream_create, .out = out)
HOOK(cuStreamDestroy, (Handle stream), (stream), cmt_stream_destroy, .handle = stream)
HOOK(cuStreamDestroy_v2, (Handle stream), (stream), cmt_stream_destroy, .handle = stream)

/* Graphs */
HOOK(cuGraphAddMemAllocNode, (Out node, Handle graph, In after, size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *memory), (node, graph, after, count, memory), cmt_graph_add_allocation, .out = memory ? &memory->dptr : NULL, .bytes = memory ? memory->bytesize : 0)
HOOK(cuGraphAddKernelNode_v2, (Out node, Handle graph, In after, size_t count, const CUDA_KERNEL_NODE_PARAMS *launch), (node, graph, after, count, launch), cmt_function_load, .first_use = SEEN_LOAD, .handle = launch ? (uintptr_t)launch->func : 0)
HOOK(cuGraphInstantiate, (Out out, Handle graph, Out node, Out log, size_t size), (out, graph, node, log, size), cmt_graph_instantiate, .out = out, .handle = graph)
HOOK(cuGraphInstantiate_v2, (Out out, Handle graph, Out node, Out log, size_t size), (out, graph, node, log, size), cmt_graph_instantiate, .out = out, .handle = graph)
HOOK(cuGraphInstantiateWithFlags, (Out out, Handle graph, uint64_t flags), (out, graph, flags), cmt_graph_instantiate, .out = out, .handle = graph)
STREAMED(cuGraphInstantiateWithParams, (Out out, Handle graph, Out options), (out, graph, options), cmt_graph_instantiate, .out = out, .handle = graph)
STREAMED(cuGraphUpload, (Handle graph, CUstream on), (graph, on), cmt_graph_change, )
HOOK(cuGraphExecUpdate, (Handle graph, Handle from, Out node, Out outcome), (graph, from, node, outcome), cmt_graph_change, )
HOOK(cuGraphExecUpdate_v2, (Handle graph, Handle from, Out outcome), (graph, from, outcome), cmt_graph_change, )
STREAMED(cuGraphLaunch, (Handle graph, CUstream on), (graph, on), cmt_graph_launch, .handle = graph)
HOOK(cuGraphExecDestroy, (Handle graph), (graph), cmt_graph_destroy, .handle = graph)

/* These give out the hooks; see hooks.c. */
RESOLVER(cuGetProcAddress, (const char *name, void **out, int version, uint64_t flags), (name, out, version, flags))
RESOLVER(cuGetProcAddress_v2, (const char *name, void **out, int version, uint64_t flags, Out status), (name, out, version, flags, status))

#undef LAUNCH
#undef LOAD
#undef STREAMED
#undef HOOK
#undef RESOLVER
// clang-format on
