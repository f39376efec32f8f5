#include "driver/module.h"

#include "driver/memory.h"

static int64_t device_runtime_bytes(const Ptx *ptx)
{
    return (ptx->uses_malloc ? 138 : ptx->uses_assert ? 92 : ptx->uses_printf ? 64 : 0) * MIB;
}

CUresult cmt_module_load(Module *module)
{
    if (module->is_loaded) {
        return CUDA_SUCCESS;
    }
    Context *context = module->object.owner;
    const Ptx *ptx = &module->library->ptx;
    NEED(ptx->global_bytes <= LARGEST_REQUEST, OUT_OF_MEMORY);
    /* Small variables fit in what the context has. Measured: large ones beside the device runtime
     * cost a page more than the two apart. */
    int64_t bytes = ptx->global_bytes < MIB ? 0 : (int64_t)round_up(ptx->global_bytes, PAGE);
    bytes += bytes && device_runtime_bytes(ptx) ? PAGE : 0;
    TRY(cmt_context_reserve(context, RESERVE_DEVICE_RUNTIME, device_runtime_bytes(ptx)));
    TRY(cmt_device_pay(context->device, bytes));
    module->paid = bytes;
    module->globals = cmt_addresses_take(ptx->global_bytes + 1);
    module->is_loaded = true;
    return CUDA_SUCCESS;
}

CUresult cmt_function_prepare(const Function *function)
{
    Context *context = function->module->object.owner;
    TRY(cmt_module_load(function->module));
    if (function->entry->frame_bytes > context->limits[CU_LIMIT_STACK_SIZE]) {
        TRY(cmt_context_set_stack(context, function->entry->frame_bytes));
    }
    uint64_t heap = round_up(context->limits[CU_LIMIT_MALLOC_HEAP_SIZE], PAGE) + PAGE;
    return cmt_context_reserve(context, RESERVE_HEAP,
                               function->entry->calls_malloc ? (int64_t)heap : 0);
}

static void finish_module(void *object)
{
    Module *module = object;
    cmt_device_pay(module->object.owner->device, -module->paid);
    if (module->globals) {
        cmt_addresses_give(module->globals);
    }
    for (size_t i = 0; i < module->library->ptx.entry_count; i++) {
        cmt_object_delete(module->functions[i]);
    }
    free(module->functions);
    DL_DELETE(module->library->modules, module);
    if (module->owns_library) {
        cmt_object_delete(module->library);
    }
}

Module *cmt_module_in(Context *context, Library *library)
{
    Module *module;
    DL_SEARCH_SCALAR(library->modules, module, object.owner, context);
    if (module) {
        return module;
    }
    module = cmt_object_new(sizeof *module, KIND_MODULE, context, finish_module);
    module->library = library;
    module->functions = cmt_zeroed(library->ptx.entry_count, sizeof(Function *));
    for (size_t i = 0; i < library->ptx.entry_count; i++) {
        module->functions[i] = cmt_object_new(sizeof(Function), KIND_FUNCTION, NULL, NULL);
        module->functions[i]->module = module;
        module->functions[i]->entry = &library->ptx.entries[i];
    }
    DL_APPEND(library->modules, module);
    return module;
}

Function *cmt_function_find(Context *context, const void *handle)
{
    const Kernel *kernel = cmt_object_find(handle, KIND_KERNEL);
    if (kernel) {
        return cmt_module_in(context, kernel->library)->functions[kernel->index];
    }
    Function *function = cmt_object_find(handle, KIND_FUNCTION);
    return function && function->module->object.owner == context ? function : NULL;
}

static void finish_library(void *object)
{
    Library *library = object;
    while (library->modules) {
        cmt_object_delete(library->modules);
    }
    for (size_t i = 0; i < library->ptx.entry_count; i++) {
        cmt_object_delete(library->kernels[i]);
    }
    free(library->kernels);
    cmt_ptx_free(&library->ptx);
}

CUresult cmt_library_open(const char *text, Library **out)
{
    Ptx ptx;
    NEED(text, INVALID_VALUE);
    NEED(cmt_ptx_read(text, &ptx), INVALID_IMAGE);
    Library *library = cmt_object_new(sizeof *library, KIND_LIBRARY, NULL, finish_library);
    library->ptx = ptx;
    library->kernels = cmt_zeroed(ptx.entry_count, sizeof(Kernel *));
    for (size_t i = 0; i < ptx.entry_count; i++) {
        library->kernels[i] = cmt_object_new(sizeof(Kernel), KIND_KERNEL, NULL, NULL);
        library->kernels[i]->library = library;
        library->kernels[i]->index = i;
    }
    *out = library;
    return CUDA_SUCCESS;
}
