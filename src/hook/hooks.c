#include "hook/hooks.h"

#include "meter/operations.h"

#include <dlfcn.h>

typedef void *Out;
typedef const void *In;
typedef uint64_t Handle;

typedef struct {
    EntryPoint point;
    void *wrapper;
    void *_Atomic in_driver;
    void *_Atomic next;
} Hook;

enum {
#define HOOK(name, ...) HOOK_##name,
#define RESOLVER(name, ...) HOOK_##name,
#include "hook/table.h"
    HOOK_COUNT
};

static Hook hooks[HOOK_COUNT];

/* RTLD_NEXT would miss a driver that was opened locally. Threads may do this at once, and then
 * store the same values. The handle is kept, so the driver is never unloaded under the hooks. */
static bool find_driver(void)
{
    if (cmt_driver.library) {
        return true;
    }
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        for (size_t i = 0; i < HOOK_COUNT; i++) {
            hooks[i].in_driver = cmt_real_dlsym(library, hooks[i].point.name);
        }
#define FIND(name, ...) cmt_driver.name = (CUresult(*)(__VA_ARGS__))cmt_real_dlsym(library, #name);
        CMT_DRIVER_QUERIES(FIND)
        cmt_driver.library = library;
        /* Now, as later it would wipe an error that the program has yet to read; and last, as a
         * thread that finds one set goes straight on. */
        for (size_t i = 0; i < HOOK_COUNT; i++) {
            hooks[i].next = cmt_real_dlsym(RTLD_NEXT, hooks[i].point.name);
        }
    }
    dlerror();
    return library != NULL;
}

bool cmt_hooks_has_name(const char *name)
{
    for (size_t i = 0; i < HOOK_COUNT; i++) {
        if (strcmp(hooks[i].point.name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* By address, so that no suffix is guessed: a variant that the table lacks passes through. */
void *cmt_hooks_wrapper_for(void *address)
{
    for (size_t i = 0; address && i < HOOK_COUNT && find_driver(); i++) {
        if (hooks[i].in_driver == address) {
            return hooks[i].wrapper;
        }
    }
    return NULL;
}

static void *find_next(Hook *hook, const void *caller)
{
    int saved_errno = errno;
    bool is_global = false;
    void *next = cmt_next_definition(hook->point.name, caller, &is_global);
    if (find_driver() && !next) {
        next = hook->in_driver;
    }
    if (cmt_driver.library && (is_global || next == hook->in_driver)) {
        hook->next = next;
    }
    errno = saved_errno;
    return next;
}

static inline void *next_of(Hook *hook, const void *caller)
{
    void *next = hook->next;
    return next ? next : find_next(hook, caller);
}

static CUresult substitute(CUresult result, void **out)
{
    void *wrapper = result == CUDA_SUCCESS && out ? cmt_hooks_wrapper_for(*out) : NULL;
    if (wrapper) {
        *out = wrapper;
    }
    return result;
}

/* Names come in pasted, as cuda.h's macros would add a suffix to a bare one. */
#define PAIR(wrap, export, index, text, parameters, ...)                                           \
    static CUresult wrap parameters                                                                \
    {                                                                                              \
        CUresult(*function) parameters = hooks[index].in_driver;                                   \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    CMT_VISIBLE CUresult export parameters                                                         \
    {                                                                                              \
        CUresult(*function) parameters = next_of(&hooks[index], __builtin_return_address(0));      \
        if (!function) {                                                                           \
            return CUDA_ERROR_NOT_INITIALIZED;                                                     \
        }                                                                                          \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    __asm__(".symver " #export ", " text CMT_HIDDEN_VERSION);

/* The compiler leaves the first test only in the rows that have a first use. */
#define ROW(what, ...) ((Call){.operation = &what, __VA_ARGS__})
#define METERED(index, arguments, ...)                                                             \
    if (ROW(__VA_ARGS__).first_use &&                                                              \
        cmt_seen_has(cmt_seen_key(ROW(__VA_ARGS__).first_use, NULL, ROW(__VA_ARGS__).handle))) {   \
        return function arguments;                                                                 \
    }                                                                                              \
    Call call = ROW(__VA_ARGS__);                                                                  \
    call.entry = &hooks[index].point;                                                              \
    call.caller = CMT_CALLER();                                                                    \
    if (!cmt_call_begin(&call)) {                                                                  \
        return function arguments;                                                                 \
    }                                                                                              \
    CUresult result = function arguments;                                                          \
    cmt_call_end(&call, result);                                                                   \
    return result;

#define HOOK(name, parameters, arguments, ...)                                                     \
    PAIR(wrap_##name, cmt_export_##name, HOOK_##name, #name, parameters,                           \
         METERED(HOOK_##name, arguments, __VA_ARGS__))
#define RESOLVER(name, parameters, arguments)                                                      \
    PAIR(wrap_##name, cmt_export_##name, HOOK_##name, #name, parameters,                           \
         return substitute(function arguments, out);)
#include "hook/table.h"

static Hook hooks[HOOK_COUNT] = {
#define HOOK(function, ...) {.point = {.name = #function}, .wrapper = wrap_##function},
#define RESOLVER(function, ...) {.point = {.name = #function}, .wrapper = wrap_##function},
#include "hook/table.h"
};
