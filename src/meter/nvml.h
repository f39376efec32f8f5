/* NVML, opened at run time. It sees what the driver API cannot: a card before any context exists,
 * the driver's reserve, and each process's share. Every function is thread-safe and returns false
 * or NULL where NVML is missing or does not answer. */
#ifndef CMT_METER_NVML_H
#define CMT_METER_NVML_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct NvmlCard NvmlCard;

typedef struct {
    int64_t total, reserved, free;
} NvmlMemory;

enum {
    NVML_MOST_PROCESSES = 256
};

typedef struct {
    size_t count;
    struct {
        uint32_t pid;  /* in a container, perhaps the host's */
        int64_t bytes; /* -1 where the driver does not say */
    } each[NVML_MOST_PROCESSES];
    uint64_t room[NVML_MOST_PROCESSES][3]; /* for NVML's own answer */
} NvmlProcesses;                           /* too large for a profiled thread's stack */

/* Calls the dynamic loader, so hold no lock. */
bool cmt_nvml_open(void);

/* NULL past the last card. NVML's order is not CUDA's. */
NvmlCard *cmt_nvml_card_at(unsigned index);
/* `uuid` as cmt_uuid_text writes it. */
NvmlCard *cmt_nvml_card(const char *uuid);

bool cmt_nvml_memory(NvmlCard *card, NvmlMemory *memory);
/* Compute and graphics processes, each once. */
bool cmt_nvml_processes(NvmlCard *card, NvmlProcesses *processes);
/* The base name of the process's program. */
bool cmt_nvml_process_name(uint32_t pid, char *name, size_t size);
bool cmt_nvml_driver_version(char *version, size_t size);

enum {
    CMT_UUID_TEXT_SIZE = 41
};
/* "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", from the 16 bytes of a CUuuid. */
void cmt_uuid_text(const char bytes[16], char text[CMT_UUID_TEXT_SIZE]);

#endif
