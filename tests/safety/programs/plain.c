/* Holds 4 MiB, pauses, and exits with the status given. */
#include "program.h"

int main(int count, char **arguments)
{
    start_cuda();
    allocate(4 * MIB);
    pause_at("holding");
    return count > 1 ? (int)strtol(arguments[1], NULL, 10) : 0;
}
