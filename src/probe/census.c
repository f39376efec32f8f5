#include "probe/census.h"

#include "meter/nvml.h"

#include <stdlib.h>

enum {
    MOST_TRIES = 1000
};

typedef struct {
    NvmlCard *card;
    NvmlMemory memory;
    NvmlProcesses processes;
} Reading;
typedef CMT_LIST(Reading) Readings;

/* The two figures are read apart, so a pair counts only if nothing moved between them. */
static bool take_reading(NvmlCard *card, Reading *reading)
{
    reading->card = card;
    NvmlMemory again = {.free = -1};
    for (int tries = 0; tries < MOST_TRIES && again.free != reading->memory.free; tries++) {
        if (!cmt_nvml_memory(card, &reading->memory)) {
            return false;
        }
        if (!cmt_nvml_processes(card, &reading->processes)) {
            reading->processes.count = 0;
        }
        cmt_nvml_memory(card, &again);
    }
    return true;
}

/* cuInit takes memory, and until it has run there is no telling which card an ordinal means. */
static Readings read_all_cards(Arena *arena)
{
    Readings readings = {0};
    if (cmt_nvml_open()) {
        NvmlCard *card = NULL;
        for (unsigned index = 0; (card = cmt_nvml_card_at(index)); index++) {
            if (!take_reading(card, CMT_PUSH(arena, readings))) {
                readings.count--;
            }
        }
    }
    return readings;
}

static const Reading *own_reading(Card *card, const Readings *readings)
{
    CUuuid uuid;
    char text[CMT_UUID_TEXT_SIZE];
    if (readings->count == 0 || card->cuDeviceGetUuid(&uuid, card->device) != CUDA_SUCCESS) {
        return NULL;
    }
    cmt_uuid_text(uuid.bytes, text);
    NvmlCard *own = cmt_nvml_card(text);
    CMT_EACH (reading, *readings) {
        if (reading->card == own) {
            return reading;
        }
    }
    return NULL;
}

static int64_t bytes_of(const NvmlProcesses *processes, uint32_t pid)
{
    for (size_t i = 0; i < processes->count; i++) {
        if (processes->each[i].pid == pid) {
            return processes->each[i].bytes < 0 ? CMT_UNKNOWN : processes->each[i].bytes;
        }
    }
    return 0;
}

static int larger_first(const void *left, const void *right)
{
    int64_t own = ((const ReportNeighbour *)left)->bytes;
    int64_t other = ((const ReportNeighbour *)right)->bytes;
    return (own < other) - (own > other);
}

/* Whoever was listed before the probe had a context is someone else, whatever ids NVML uses.
 * Returns how much they grew between the readings. */
static int64_t list_neighbours(Arena *arena, const Reading *before, const Reading *after,
                               Neighbours *neighbours)
{
    int64_t growth = 0;
    for (size_t i = 0; i < before->processes.count; i++) {
        uint32_t pid = before->processes.each[i].pid;
        int64_t bytes = bytes_of(&after->processes, pid);
        growth += cmt_or_zero(bytes) - cmt_or_zero(bytes_of(&before->processes, pid));
        char name[256];
        bool named = cmt_nvml_process_name(pid, name, sizeof name);
        *CMT_PUSH(arena, *neighbours) =
            (ReportNeighbour){pid, named ? cmt_arena_text(arena, name) : NULL, bytes};
    }
    if (neighbours->count > 1) {
        qsort(neighbours->items, neighbours->count, sizeof *neighbours->items, larger_first);
    }
    return growth;
}

static void split_by_nvml(Card *card, const Reading *before, const Reading *after, Profile *profile,
                          Neighbours *neighbours)
{
    int64_t growth = list_neighbours(card->arena, before, after, neighbours);
    profile->total_bytes = after->memory.total;
    profile->driver_reserved_bytes = after->memory.total - profile->cuda_total_bytes;
    profile->free_bytes = after->memory.free;
    profile->context_bytes = before->memory.free - after->memory.free - growth;
    profile->other_processes_bytes =
        profile->cuda_total_bytes - profile->free_bytes - profile->context_bytes;
    if (profile->context_bytes < 0 || profile->other_processes_bytes < 0) {
        card->fault = "another process came or went during the probe; try again";
    }
    cmt_nvml_driver_version(profile->kernel_driver_version, CMT_PROFILE_TEXT_SIZE);
}

bool cmt_census(Card *card, int ordinal, Profile *profile, Neighbours *neighbours)
{
    Readings readings = read_all_cards(card->arena);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!cmt_card_find(card, ordinal, profile) || !cmt_card_enter(card) ||
        !CMT_TRY(card, cuMemGetInfo, &free_bytes, &total_bytes)) {
        return false;
    }
    profile->total_bytes = profile->cuda_total_bytes = (int64_t)total_bytes;
    profile->free_bytes = (int64_t)free_bytes;
    profile->context_bytes = (int64_t)(total_bytes - free_bytes);
    const Reading *before = own_reading(card, &readings);
    Reading after = {0};
    if (before && take_reading(before->card, &after)) {
        split_by_nvml(card, before, &after, profile, neighbours);
    }
    return !card->fault;
}
