/* The part of NVML that tells where a card's memory is. The toolkit need not have nvml.h, so
 * the few types are declared here. */
#include "board/board.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    VERSION_MISMATCH = 25,
} Result;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} Memory;

typedef struct {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
} Process;

#define MEMORY_V2 (sizeof(Memory) | 2U << 24)
#define HOST_PID_OFFSET 4200000 /* Past the kernel's highest process id. */
#define UUID_SIZE 41

#define NEED(condition)                                                                            \
    if (users <= 0) {                                                                              \
        return UNINITIALIZED;                                                                      \
    }                                                                                              \
    if (!(condition)) {                                                                            \
        return INVALID_ARGUMENT;                                                                   \
    }

static atomic_int users;
static const int handles[MAX_CARDS] = {0, 1, 2, 3, 4, 5, 6, 7};

static bool is_card(const int *card)
{
    return (uintptr_t)card - (uintptr_t)handles < cmt_card_count() * sizeof *handles;
}

static Result give_text(char *out, unsigned size, const char *text)
{
    NEED(out)
    if (strlen(text) >= size) {
        return INSUFFICIENT_SIZE;
    }
    snprintf(out, size, "%s", text);
    return SUCCESS;
}

static void spell_uuid(int card, char text[UUID_SIZE])
{
    unsigned char uuid[16];
    cmt_card_uuid(card, uuid);
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, dash ? "-%02x" : "%02x", uuid[i]);
    }
}

Result nvmlInit_v2(void)
{
    users++;
    return SUCCESS;
}

Result nvmlShutdown(void)
{
    NEED(true)
    users--;
    return SUCCESS;
}

Result nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    return give_text(version, size, cmt_card()->kernel_driver);
}

Result nvmlSystemGetProcessName(unsigned pid, char *name, unsigned size)
{
    NEED(name && size)
    for (const Resident *resident = cmt_card()->residents; resident->pid; resident++) {
        if (resident->pid == pid) {
            snprintf(name, size, "%s", resident->name);
            return SUCCESS;
        }
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
    FILE *file = fopen(path, "re");
    if (!file) {
        return NOT_FOUND;
    }
    name[fread(name, 1, size - 1, file)] = '\0';
    fclose(file);
    return SUCCESS;
}

Result nvmlDeviceGetCount_v2(unsigned *count)
{
    NEED(count)
    *count = (unsigned)cmt_card_count();
    return SUCCESS;
}

Result nvmlDeviceGetHandleByIndex_v2(unsigned index, const int **card)
{
    NEED(card && index < (unsigned)cmt_card_count())
    *card = &handles[index];
    return SUCCESS;
}

Result nvmlDeviceGetHandleByUUID(const char *uuid, const int **card)
{
    NEED(uuid && card)
    for (int i = 0; i < cmt_card_count(); i++) {
        char text[UUID_SIZE];
        spell_uuid(i, text);
        if (strcmp(text, uuid) == 0) {
            *card = &handles[i];
            return SUCCESS;
        }
    }
    return NOT_FOUND;
}

Result nvmlDeviceGetUUID(const int *card, char *uuid, unsigned size)
{
    NEED(is_card(card))
    char text[UUID_SIZE];
    spell_uuid(*card, text);
    return give_text(uuid, size, text);
}

Result nvmlDeviceGetName(const int *card, char *name, unsigned size)
{
    NEED(is_card(card))
    return give_text(name, size, cmt_card()->name);
}

Result nvmlDeviceGetMemoryInfo_v2(const int *card, Memory *memory)
{
    NEED(is_card(card) && memory)
    if (memory->version != MEMORY_V2) {
        return VERSION_MISMATCH;
    }
    memory->total = cmt_card()->physical;
    memory->reserved = cmt_card()->reserved;
    memory->free = cmt_board_free(*card);
    memory->used = memory->total - memory->reserved - memory->free;
    return SUCCESS;
}

static size_t find_processes(int card, bool graphics, Holder *holders)
{
    size_t count = graphics ? 0 : cmt_board_holders(card, holders);
    const char *host_pids = getenv("CUSIM_HOST_PIDS");
    for (size_t i = 0; host_pids && *host_pids == '1' && i < count; i++) {
        holders[i].pid += HOST_PID_OFFSET;
    }
    for (const Resident *resident = cmt_card()->residents; resident->pid; resident++) {
        if (resident->graphics == graphics) {
            holders[count++] = (Holder){resident->pid, resident->bytes};
        }
    }
    return count;
}

static Result list_processes(const int *card, bool graphics, unsigned *count, Process *processes)
{
    NEED(is_card(card) && count && (processes || !*count))
    Holder *holders =
        malloc((MAX_PROCESSES + sizeof cmt_card()->residents / sizeof(Resident)) * sizeof *holders);
    if (!holders) {
        abort();
    }
    size_t found = find_processes(*card, graphics, holders);
    Result result = found > *count ? INSUFFICIENT_SIZE : SUCCESS;
    for (size_t i = 0; result == SUCCESS && i < found; i++) {
        processes[i] = (Process){holders[i].pid, holders[i].bytes, ~0U, ~0U};
    }
    *count = (unsigned)found;
    free(holders);
    return result;
}

Result nvmlDeviceGetComputeRunningProcesses_v3(const int *card, unsigned *count, Process *processes)
{
    return list_processes(card, false, count, processes);
}

Result nvmlDeviceGetGraphicsRunningProcesses_v3(const int *card, unsigned *count,
                                                Process *processes)
{
    return list_processes(card, true, count, processes);
}
