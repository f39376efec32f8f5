/* The calls that load code and look things up in it. */
#include "driver/module.h"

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
            TRY(cmt_module_load(module));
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
    TRY(cmt_library_open(image, &library));
    Module *module = cmt_module_in(context, library);
    module->owns_library = true;
    TRY(is_eager() ? cmt_module_load(module) : CUDA_SUCCESS);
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
    TRY(cmt_library_open(code, &library));
    Context *context = cmt_context_current();
    if (is_eager() && context && context->active) {
        TRY(cmt_module_load(cmt_module_in(context, library)));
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
    Module *module = cmt_module_in(context, library);
    TRY(cmt_module_load(module));
    return give(out, module);
}

API(cuLibraryGetGlobal, 12000, CUdeviceptr *address, size_t *size, CUlibrary handle,
    const char *name)
{
    ENTER_CONTEXT(context);
    Library *library = cmt_object_find(handle, KIND_LIBRARY);
    NEED(library, INVALID_HANDLE);
    return find_global(cmt_module_in(context, library), name, address, size);
}

API(cuKernelGetFunction, 12000, CUfunction *out, CUkernel kernel)
{
    ENTER_CONTEXT(context);
    NEED(cmt_object_find(kernel, KIND_KERNEL), INVALID_HANDLE);
    const Function *function = cmt_function_find(context, kernel);
    TRY(cmt_module_load(function->module));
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
    return cmt_module_load(function->module);
}

API(cuFuncGetAttribute, 2020, int *value, CUfunction_attribute attribute, CUfunction handle)
{
    ENTER_FIND(Function, function, handle, KIND_FUNCTION);
    NEED(value, INVALID_VALUE);
    *value =
        attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? (int)function->entry->frame_bytes : 0;
    return CUDA_SUCCESS;
}
