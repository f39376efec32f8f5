/* Code. A library and its kernels belong to no context; a module and its functions are a library
 * in one context. cuModuleLoadData makes a module with a library of its own. */
#ifndef CMT_SIM_MODULE_H
#define CMT_SIM_MODULE_H

#include "driver/driver.h"
#include "driver/ptx.h"

typedef struct Library Library;
typedef struct Module Module;

typedef struct {
    Object object;
    Library *library;
    size_t index;
} Kernel;

typedef struct {
    Object object;
    Module *module;
    const PtxEntry *entry;
} Function;

struct Library {
    Object object;
    Ptx ptx;
    Kernel **kernels;
    Module *modules;
};

struct Module {
    Object object;
    Library *library;
    bool owns_library, is_loaded;
    Function **functions;
    Span *globals;
    int64_t paid;
    Module *prev, *next;
};

CUresult cmt_library_open(const char *text, Library **out);
/* The library's module in a context; made, but not paid for, if there is none yet. */
Module *cmt_module_in(Context *context, Library *library);
/* Pays for the module, unless that is done. */
CUresult cmt_module_load(Module *module);
/* The function behind a CUfunction, or behind a CUkernel that is passed as one; else NULL. */
Function *cmt_function_find(Context *context, const void *handle);
/* Pays what its launch needs and is not paid yet: the module, the stack and the heap. */
CUresult cmt_function_prepare(const Function *function);

/* A launch, as a graph keeps it. */
typedef struct {
    CUfunction handle;
    uint64_t touched_address, touched_size;
} Launch;

/* launch.c */
CUresult cmt_launch_describe(Context *context, CUfunction handle, void **parameters,
                             Launch *launch);
CUresult cmt_launch_run(Context *context, const Launch *launch);

#endif
