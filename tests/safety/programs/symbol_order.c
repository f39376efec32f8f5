/* Look-ups whose answer depends on who asks. The argument is liblocal.so. */
#include "program.h"

int answer(void);

int main(int count, char **arguments)
{
    CHECK(count == 2);
    int first = answer();
    int again = answer();
    void *local = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(local);
    int (*finds_its_own_symbol)(void) = dlsym(local, "finds_its_own_symbol");
    printf("%d %d %d %d\n", first, again, finds_its_own_symbol(),
           dlsym(RTLD_DEFAULT, "private_value") != NULL);
}
