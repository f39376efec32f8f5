#include "cupti/library.h"

#include "base/arena.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OLDEST_MAJOR = 12
};

/* `folder` ends in a slash; with it and `root` empty, the loader searches. */
static void *open_newest(const char *root, const char *folder, int major, int flags)
{
    void *library = NULL;
    for (; !library && major >= OLDEST_MAJOR; major--) {
        char *path = NULL;
        if (asprintf(&path, "%s%slibcupti.so.%d", root, folder, major) >= 0) {
            library = dlopen(path, RTLD_LAZY | flags);
            free(path);
        }
    }
    return library;
}

static void *open_in_toolkit(int major)
{
    static const char *const folders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"};
    const char *root = getenv("CUDA_HOME");
    root = root && *root ? root : getenv("CUDA_PATH");
    root = root && *root ? root : "/usr/local/cuda";
    void *library = NULL;
    for (size_t i = 0; !library && i < CMT_COUNT(folders); i++) {
        library = open_newest(root, folders[i], major, 0);
    }
    return library;
}

bool cmt_cupti_open(Cupti *cupti, int driver_major)
{
    /* The program's own comes first: two copies in a process would each think itself alone. */
    void *library = open_newest("", "", driver_major, RTLD_NOLOAD);
    library = library ? library : open_newest("", "", driver_major, 0);
    library = library ? library : open_in_toolkit(driver_major);
    bool is_whole = library != NULL;
#define FIND(name, ...)                                                                            \
    cupti->name = is_whole ? (int (*)(__VA_ARGS__))dlsym(library, #name) : NULL;                   \
    is_whole = cupti->name != NULL;
    CMT_CUPTI_FUNCTIONS(FIND)
    dlerror();
    return is_whole;
}
