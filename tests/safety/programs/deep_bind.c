/* The argument is libplugin.so, which is made to bind straight to the driver. */
#include "program.h"

int main(int count, char **arguments)
{
    CHECK(count == 2);
    start_cuda();
    void *plugin = dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "plugin_allocate"))();
    size_t free_bytes, total_bytes;
    CUDA(cuMemGetInfo(&free_bytes, &total_bytes));
    printf("%zu\n", total_bytes - free_bytes);
}
