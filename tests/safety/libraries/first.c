/* Wraps the next definition of `answer`, as interposers do. */
#include <dlfcn.h>

int answer(void)
{
    static int depth;
    int (*next)(void) = dlsym(RTLD_NEXT, "answer");
    if (!next || depth > 0) {
        return -1000;
    }
    depth++;
    int result = 10 + next();
    depth--;
    return result;
}
