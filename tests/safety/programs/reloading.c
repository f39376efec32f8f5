/* Loads and unloads libplugin.so, whose destructor frees under the lock of the loader,
 * while other threads allocate. */
#include "program.h"

int main(int count, char **arguments)
{
    CHECK(count == 2);
    static Crowd crowd;
    start_crowd(&crowd);
    for (int i = 0; i < 300; i++) {
        void *plugin = dlopen(arguments[1], RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "plugin_allocate"))();
        CHECK(dlclose(plugin) == 0);
    }
    stop_crowd(&crowd);
}
