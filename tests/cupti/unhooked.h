#ifndef CMT_TESTS_UNHOOKED_H
#define CMT_TESTS_UNHOOKED_H

#include <dlfcn.h>

/* dlsym as it is without the profiler, which does not replace dlvsym. */
static inline void *find_unhooked(void *handle, const char *name)
{
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    return ((void *(*)(void *, const char *))dlvsym(libc, "dlsym", "GLIBC_2.2.5"))(handle, name);
}

#endif
