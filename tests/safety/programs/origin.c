/* The argument is libopener.so, which opens its siblings. */
#include "program.h"

int main(int count, char **arguments)
{
    CHECK(count == 2);
    void *opener = dlopen(arguments[1], RTLD_NOW);
    CHECK(opener);
    printf("%d\n", ((int (*)(void))dlsym(opener, "siblings_opened"))());
}
