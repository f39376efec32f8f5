/* dlopen takes $ORIGIN and the run path from its caller. */
#include <dlfcn.h>
#include <stddef.h>

int siblings_opened(void)
{
    return (dlopen("$ORIGIN/libsecond.so", RTLD_NOW) != NULL) +
           (dlopen("liblocal.so", RTLD_NOW) != NULL);
}
