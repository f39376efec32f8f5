#include "symbols/names.h"

#include "symbols/resolve.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

const char *cmt_demangle(Arena *arena, const char *name)
{
    /* Without this test a C function called `f` would come back as the type "float". */
    if (!name || strncmp(name, "_Z", 2) != 0) {
        return name;
    }
    char *demangled = __cxa_demangle(name, NULL, NULL, NULL);
    const char *result = demangled ? cmt_arena_text(arena, demangled) : name;
    free(demangled);
    return result;
}

/* Not every dot starts a suffix: Go's functions are called `main.run`. */
static bool starts_clone_suffix(const char *dot)
{
    static const char *const words[] = {"cold",     "isra",       "constprop", "part",
                                        "lto_priv", "localalias", "llvm",      "__uniq"};
    size_t length = strcspn(dot + 1, ".");
    for (size_t i = 0; i < CMT_COUNT(words); i++) {
        if (strlen(words[i]) == length && memcmp(dot + 1, words[i], length) == 0) {
            return true;
        }
    }
    return false;
}

const char *cmt_function_name(Arena *arena, const char *symbol)
{
    char *name = cmt_arena_text(arena, symbol);
    name[strcspn(name, "@")] = '\0';
    for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (starts_clone_suffix(dot)) {
            *dot = '\0';
            break;
        }
    }
    return cmt_demangle(arena, name);
}
