/* Exports functions with cJSON's names, which nobody else may call. */
#include "program.h"

#define TRAP(name)                                                                                 \
    void name(void)                                                                                \
    {                                                                                              \
        _exit(99);                                                                                 \
    }

TRAP(cJSON_CreateObject)
TRAP(cJSON_CreateString)
TRAP(cJSON_Print)
TRAP(cJSON_PrintUnformatted)
TRAP(cJSON_Delete)

int main(void)
{
    start_cuda();
    allocate(4 * MIB);
    printf("%d\n", dlsym(RTLD_DEFAULT, "cJSON_Parse") != NULL);
}
