/* Opened with RTLD_LOCAL: RTLD_DEFAULT finds its symbols only if the caller is this library. */
#include <dlfcn.h>

int private_value = 7;

int finds_its_own_symbol(void)
{
    return dlsym(RTLD_DEFAULT, "private_value") == &private_value;
}
