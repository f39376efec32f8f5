/* dlsym and dlclose. dlopen is left alone, as it reads its caller's search path.
 *
 * dlsym can be called before any constructor, by a sanitizer that has yet to set up the C library's
 * functions: for a name that is not the driver's, nothing here calls one but dlvsym. */
#include "hook/hooks.h"
#include "session/recorder.h"
#include "stack/stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#define EARLY __attribute__((no_sanitize("address", "thread", "undefined"), used))

typedef void *Dlsym(void *, const char *);

EARLY Dlsym *cmt_find_dlsym(void)
{
    static Dlsym *real;
    Dlsym *found = __atomic_load_n(&real, __ATOMIC_RELAXED);
    if (!found) {
        found = (Dlsym *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        __atomic_store_n(&real, found, __ATOMIC_RELAXED);
    }
    return found;
}

void *cmt_real_dlsym(void *handle, const char *name)
{
    /* Not a tail call: RTLD_NEXT is to mean the next after this library. */
    void *volatile address = cmt_find_dlsym()(handle, name);
    return address;
}

static struct link_map *module_at(const void *address)
{
    Dl_info place;
    struct link_map *module = NULL;
    return dladdr1(address, &place, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

/* Among the caller's own library and those that it needs, which may all be local. */
static void *find_near(const char *name, const void *caller)
{
    const struct link_map *module = module_at(caller);
    void *handle =
        module && *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? cmt_real_dlsym(handle, name) : NULL;
    if (handle) {
        (*(int (*)(void *))cmt_real_dlsym(RTLD_NEXT, "dlclose"))(handle);
    }
    return address;
}

void *cmt_next_definition(const char *name, const void *caller, bool *is_global)
{
    void *address = cmt_real_dlsym(RTLD_NEXT, name);
    *is_global = address != NULL;
    address = address ? address : find_near(name, caller);
    dlerror();
    return address;
}

static void *find_as(const void *caller, void *handle, const char *name)
{
    if (handle == RTLD_NEXT) {
        /* A library that asks this wraps the name itself. Its callers came through the exports. */
        const struct link_map *module = module_at(caller);
        return module && !*module->l_name ? cmt_real_dlsym(RTLD_NEXT, name) : NULL;
    }
    void *address = cmt_real_dlsym(handle, name);
    return address || handle != RTLD_DEFAULT ? address : find_near(name, caller);
}

static void *find_wrapper(void *handle, const char *name, const void *caller)
{
    int saved_errno = errno;
    void *wrapper =
        cmt_hooks_has_name(name) ? cmt_hooks_wrapper_for(find_as(caller, handle, name)) : NULL;
    dlerror();
    errno = saved_errno;
    return wrapper;
}

/* NULL leaves the look-up to glibc. */
EARLY void *cmt_answer_dlsym(void *handle, const char *name, const void *caller)
{
    bool may_be_hooked = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
    return may_be_hooked ? find_wrapper(handle, name, caller) : NULL;
}

/* glibc's dlsym reads its return address to tell what RTLD_NEXT and RTLD_DEFAULT mean. Only a true
 * jump keeps that the program's, and no compiler promises one. */
__asm__(".text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    mov (%rsp), %rdx\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call cmt_answer_dlsym\n"
        "    mov %rax, 16(%rsp)\n"
        "    call cmt_find_dlsym\n"
        "    mov %rax, %r11\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    mov 16(%rsp), %rax\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    test %rax, %rax\n"
        "    jz 1f\n"
        "    ret\n"
        "1:  jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n");

CMT_VISIBLE int dlclose(void *handle)
{
    int result = (*(int (*)(void *))cmt_real_dlsym(RTLD_NEXT, "dlclose"))(handle);
    if (!cmt_is_inside) {
        int saved_errno = errno;
        cmt_is_inside = true;
        cmt_stack_notice_unloads();
        cmt_is_inside = false;
        errno = saved_errno;
    }
    return result;
}

/* GCC's AddressSanitizer aborts a program in which its runtime is not the first library. That
 * matters only if an earlier one replaces malloc, and this one does not. */
CMT_VISIBLE EARLY const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
