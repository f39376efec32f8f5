/* Holds 2 MiB, and becomes the program given. */
#include "program.h"

int main(int count, char **arguments)
{
    CHECK(count >= 2);
    start_cuda();
    allocate(2 * MIB);
    execv(arguments[1], arguments + 1);
    return 1;
}
