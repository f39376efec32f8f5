/* Not linked to the driver. Obeys its arguments in order, and prints dlerror after each. */
#include "program.h"

int main(int count, char **arguments)
{
    void *handle = RTLD_DEFAULT;
    for (int i = 1; i + 1 < count; i += 2) {
        const char *verb = arguments[i];
        const char *name = arguments[i + 1];
        if (is(verb, "open") || is(verb, "open-global")) {
            handle = dlopen(name, RTLD_NOW | (is(verb, "open") ? RTLD_LOCAL : RTLD_GLOBAL));
            CHECK(handle);
            continue;
        }
        void *where = is(verb, "default") ? RTLD_DEFAULT : is(verb, "next") ? RTLD_NEXT : handle;
        int (*function)(unsigned) = dlsym(where, name);
        const char *error = dlerror();
        printf("%s: %s", name, function ? "found" : "missing");
        printf(", %s", error ? error : "no error");
        if (function && is(verb, "call")) {
            printf(", gave %d", function(0));
        }
        printf("%s\n", dlerror() ? ", then an error" : "");
    }
}
