#include "meter/nvml.h"
#include "session/cancel.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* The little of nvml.h's ABI that is needed: not every toolkit has the header. */
typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} MemoryV2;

typedef struct {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
} ProcessV2;

_Static_assert(sizeof(ProcessV2[NVML_MOST_PROCESSES]) == sizeof((NvmlProcesses){0}).room, "");

#define FUNCTIONS(X)                                                                               \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlSystemGetDriverVersion, char *, unsigned)                                                \
    X(nvmlSystemGetProcessName, unsigned, char *, unsigned)                                        \
    X(nvmlDeviceGetHandleByIndex_v2, unsigned, NvmlCard **)                                        \
    X(nvmlDeviceGetHandleByUUID, const char *, NvmlCard **)                                        \
    X(nvmlDeviceGetMemoryInfo_v2, NvmlCard *, MemoryV2 *)                                          \
    X(nvmlDeviceGetComputeRunningProcesses_v3, NvmlCard *, unsigned *, ProcessV2 *)                \
    X(nvmlDeviceGetGraphicsRunningProcesses_v3, NvmlCard *, unsigned *, ProcessV2 *)

/* Threads may open NVML at once, and then store the same values. */
#define DECLARE(name, ...) static int (*_Atomic name)(__VA_ARGS__);
FUNCTIONS(DECLARE)
static atomic_bool is_open;

bool cmt_nvml_open(void)
{
    if (is_open) {
        return true;
    }
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    bool whole = library != NULL;
#define FIND(name, ...)                                                                            \
    atomic_store(&name, whole ? (int (*)(__VA_ARGS__))dlsym(library, #name) : NULL);               \
    whole = whole && atomic_load(&name);
    FUNCTIONS(FIND)
    if (whole && atomic_load(&nvmlInit_v2)() == 0) {
        is_open = true;
    }
    dlerror();
    return is_open;
}

NvmlCard *cmt_nvml_card_at(unsigned index)
{
    NvmlCard *card = NULL;
    return is_open && atomic_load(&nvmlDeviceGetHandleByIndex_v2)(index, &card) == 0 ? card : NULL;
}

NvmlCard *cmt_nvml_card(const char *uuid)
{
    NvmlCard *card = NULL;
    return is_open && atomic_load(&nvmlDeviceGetHandleByUUID)(uuid, &card) == 0 ? card : NULL;
}

bool cmt_nvml_memory(NvmlCard *card, NvmlMemory *memory)
{
    CMT_NOT_CANCELLABLE;
    MemoryV2 answer = {.version = sizeof answer | 2U << 24};
    if (!card || atomic_load(&nvmlDeviceGetMemoryInfo_v2)(card, &answer) != 0) {
        return false;
    }
    *memory = (NvmlMemory){(int64_t)answer.total, (int64_t)answer.reserved, (int64_t)answer.free};
    return true;
}

static bool add_processes(int (*list)(NvmlCard *, unsigned *, ProcessV2 *), NvmlCard *card,
                          NvmlProcesses *processes)
{
    ProcessV2 *answer = (ProcessV2 *)processes->room;
    unsigned count = NVML_MOST_PROCESSES;
    if (list(card, &count, answer) != 0) {
        return false;
    }
    for (unsigned i = 0; i < count && processes->count < NVML_MOST_PROCESSES; i++) {
        size_t at = 0;
        while (at < processes->count && processes->each[at].pid != answer[i].pid) {
            at++;
        }
        processes->each[at].pid = answer[i].pid;
        processes->each[at].bytes = (int64_t)answer[i].bytes;
        processes->count += at == processes->count;
    }
    return true;
}

bool cmt_nvml_processes(NvmlCard *card, NvmlProcesses *processes)
{
    CMT_NOT_CANCELLABLE;
    processes->count = 0;
    if (!card || !add_processes(nvmlDeviceGetComputeRunningProcesses_v3, card, processes)) {
        return false;
    }
    add_processes(nvmlDeviceGetGraphicsRunningProcesses_v3, card, processes);
    return true;
}

bool cmt_nvml_process_name(uint32_t pid, char *name, size_t size)
{
    CMT_NOT_CANCELLABLE;
    char path[512] = "";
    if (!is_open || atomic_load(&nvmlSystemGetProcessName)(pid, path, sizeof path - 1) != 0) {
        return false;
    }
    const char *slash = strrchr(path, '/');
    return snprintf(name, size, "%s", slash ? slash + 1 : path) > 0;
}

bool cmt_nvml_driver_version(char *version, size_t size)
{
    return is_open && atomic_load(&nvmlSystemGetDriverVersion)(version, (unsigned)size) == 0;
}

void cmt_uuid_text(const char bytes[16], char text[CMT_UUID_TEXT_SIZE])
{
    text = stpcpy(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)bytes[i]);
    }
}
