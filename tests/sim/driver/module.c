#include "driver/module.h"

#include "driver/memory.h"

#include <stdio.h>

#define ENTER_FIND(Type, found, handle, kind)                                                      \
    ENTER();                                                                                       \
    Type *found = cmt_object_find(handle, kind);                                                   \
    NEED(found, INVALID_HANDLE)

/* Stores a handle or a name for the caller. */
static CUresult give(void *out, const void *value)
{
    NEED(out, INVALID_VALUE);
    memcpy(out, &value, sizeof value);
    return CUDA_SUCCESS;
}

static bool is_eager(void)
{
    const char *mode = getenv("CUDA_MODULE_LOADING");
    return mode && strcmp(mode, "EAGER") == 0;
}

static int64_t device_runtime_bytes(const Ptx *ptx)
{
    return (ptx->uses_malloc ? 138 : ptx->uses_assert ? 92 : ptx->uses_printf ? 64 : 0) * MIB;
}

static CUresult load(Module *module)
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
    TRY(load(function->module));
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

static Module *module_in(Context *context, Library *library)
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
        return module_in(context, kernel->library)->functions[kernel->index];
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

static CUresult open_library(const char *text, Library **out)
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

static CUresult find_entry(const Library *library, const char *name, size_t *index)
{
    NEED(name, INVALID_VALUE);
    for (*index = 0; *index < library->ptx.entry_count; ++*index) {
        if (strcmp(library->ptx.entries[*index].name, name) == 0) {
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

static CUresult find_global(Module *module, const char *name, CUdeviceptr *address, size_t *size)
{
    NEED(name, INVALID_VALUE);
    const Ptx *ptx = &module->library->ptx;
    for (const PtxGlobal *global = ptx->globals; global < ptx->globals + ptx->global_count;
         global++) {
        if (strcmp(global->name, name) == 0) {
            TRY(load(module));
            NEED(module->globals, OUT_OF_MEMORY);
            if (address) {
                *address = module->globals->start + global->offset;
            }
            if (size) {
                *size = global->size;
            }
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

API(cuModuleLoadData, 2000, CUmodule *out, const void *image)
{
    ENTER_CONTEXT(context);
    Library *library;
    TRY(open_library(image, &library));
    Module *module = module_in(context, library);
    module->owns_library = true;
    TRY(is_eager() ? load(module) : CUDA_SUCCESS);
    return give(out, module);
}

API(cuModuleLoadDataEx, 2010, CUmodule *out, const void *image, unsigned option_count,
    CUjit_option *options, void **values)
{
    NEED(!option_count || (options && values), INVALID_VALUE);
    return cuModuleLoadData(out, image);
}

API(cuModuleLoad, 2000, CUmodule *out, const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    NEED(file, FILE_NOT_FOUND);
    char *text = NULL;
    size_t room = 0;
    CUresult result = getdelim(&text, &room, '\0', file) > 0 ? cuModuleLoadData(out, text)
                                                             : CUDA_ERROR_INVALID_IMAGE;
    free(text);
    fclose(file);
    return result;
}

API(cuModuleUnload, 2000, CUmodule module)
{
    ENTER();
    return cmt_object_destroy(module, KIND_MODULE);
}

API(cuModuleGetFunction, 2000, CUfunction *out, CUmodule handle, const char *name)
{
    ENTER_FIND(Module, module, handle, KIND_MODULE);
    size_t index;
    TRY(find_entry(module->library, name, &index));
    return give(out, module->functions[index]);
}

API(cuModuleGetGlobal_v2, 3020, CUdeviceptr *address, size_t *size, CUmodule handle,
    const char *name)
{
    ENTER_FIND(Module, module, handle, KIND_MODULE);
    return find_global(module, name, address, size);
}

API(cuLibraryLoadData, 12000, CUlibrary *out, const void *code, CUjit_option *jit_options,
    void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    ENTER();
    NEED((!jit_count || (jit_options && jit_values)) && (!count || (options && values)),
         INVALID_VALUE);
    Library *library;
    TRY(open_library(code, &library));
    Context *context = cmt_context_current();
    if (is_eager() && context && context->active) {
        TRY(load(module_in(context, library)));
    }
    return give(out, library);
}

API(cuLibraryUnload, 12000, CUlibrary library)
{
    ENTER();
    return cmt_object_destroy(library, KIND_LIBRARY);
}

API(cuLibraryGetKernel, 12000, CUkernel *out, CUlibrary handle, const char *name)
{
    ENTER_FIND(Library, library, handle, KIND_LIBRARY);
    size_t index;
    TRY(find_entry(library, name, &index));
    return give(out, library->kernels[index]);
}

API(cuLibraryGetModule, 12000, CUmodule *out, CUlibrary handle)
{
    ENTER_CONTEXT(context);
    Library *library = cmt_object_find(handle, KIND_LIBRARY);
    NEED(library, INVALID_HANDLE);
    Module *module = module_in(context, library);
    TRY(load(module));
    return give(out, module);
}

API(cuLibraryGetGlobal, 12000, CUdeviceptr *address, size_t *size, CUlibrary handle,
    const char *name)
{
    ENTER_CONTEXT(context);
    Library *library = cmt_object_find(handle, KIND_LIBRARY);
    NEED(library, INVALID_HANDLE);
    return find_global(module_in(context, library), name, address, size);
}

API(cuKernelGetFunction, 12000, CUfunction *out, CUkernel kernel)
{
    ENTER_CONTEXT(context);
    NEED(cmt_object_find(kernel, KIND_KERNEL), INVALID_HANDLE);
    const Function *function = cmt_function_find(context, kernel);
    TRY(load(function->module));
    return give(out, function);
}

API(cuKernelGetLibrary, 12050, CUlibrary *out, CUkernel handle)
{
    ENTER_FIND(Kernel, kernel, handle, KIND_KERNEL);
    return give(out, kernel->library);
}

API(cuKernelGetName, 12030, const char **name, CUkernel handle)
{
    ENTER_FIND(Kernel, kernel, handle, KIND_KERNEL);
    return give(name, kernel->library->ptx.entries[kernel->index].name);
}

API(cuFuncGetName, 12030, const char **name, CUfunction handle)
{
    ENTER_FIND(Function, function, handle, KIND_FUNCTION);
    return give(name, function->entry->name);
}

API(cuFuncGetModule, 11000, CUmodule *out, CUfunction handle)
{
    ENTER_FIND(Function, function, handle, KIND_FUNCTION);
    return give(out, function->module);
}

API(cuFuncLoad, 12040, CUfunction handle)
{
    ENTER_FIND(Function, function, handle, KIND_FUNCTION);
    return load(function->module);
}

API(cuFuncGetAttribute, 2020, int *value, CUfunction_attribute attribute, CUfunction handle)
{
    ENTER_FIND(Function, function, handle, KIND_FUNCTION);
    NEED(value, INVALID_VALUE);
    *value =
        attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? (int)function->entry->frame_bytes : 0;
    return CUDA_SUCCESS;
}
