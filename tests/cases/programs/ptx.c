#include "ptx.h"

#include "case.h"

#include <string.h>

#define MODULES(X) X(plain) X(deep_stack) X(assert) X(printf) X(malloc) X(array)

#define EMBED(name)                                                                                \
    extern const char name##_ptx[] __attribute__((visibility("hidden")));                          \
    __asm__(".pushsection .rodata\n" #name "_ptx: .incbin \"" PTX_FOLDER "/" #name ".ptx\"\n"      \
            ".byte 0\n.popsection");
MODULES(EMBED)

CUlibrary cmt_case_module(const char *module)
{
#define AS_ROW(name) {#name, name##_ptx},
    static const struct {
        const char *name, *text;
    } modules[] = {MODULES(AS_ROW)};

    CUlibrary library = NULL;
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        if (strcmp(modules[i].name, module) == 0) {
            MUST(cuLibraryLoadData(&library, modules[i].text, NULL, NULL, 0, NULL, NULL, 0));
        }
    }
    MUST(library == NULL);
    return library;
}

CUkernel cmt_case_kernel(CUlibrary module, const char *name)
{
    CUkernel kernel;
    MUST(cuLibraryGetKernel(&kernel, module, name));
    return kernel;
}
