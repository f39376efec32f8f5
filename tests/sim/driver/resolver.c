/* cuGetProcAddress, over the entry points that the linker gathered. */
#include "driver/driver.h"

extern const EntryPoint __start_entry_points[], __stop_entry_points[];

/* Of the variants of `name`, the newest that `version` has; per-thread ones only if asked for. */
static void *resolve(const char *name, int version, bool per_thread, bool *is_known)
{
    size_t length = strlen(name);
    void *best = NULL;
    int best_rank = 0;
    for (const EntryPoint *entry = __start_entry_points; entry < __stop_entry_points; entry++) {
        if (strcspn(entry->symbol, "_") != length || strncmp(entry->symbol, name, length) != 0) {
            continue;
        }
        *is_known = true;
        bool is_per_thread = strstr(entry->symbol, "_pt");
        int rank = 2 * entry->since + is_per_thread;
        if (entry->since <= version && (per_thread || !is_per_thread) && rank > best_rank) {
            best = entry->address;
            best_rank = rank;
        }
    }
    return best;
}

API(cuGetProcAddress_v2, 12000, const char *name, void **address, int version, cuuint64_t flags,
    CUdriverProcAddressQueryResult *found)
{
    NEED(name && address && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, INVALID_VALUE);
    bool is_known = false;
    *address =
        resolve(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &is_known);
    if (found) {
        *found = *address   ? CU_GET_PROC_ADDRESS_SUCCESS
                 : is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                            : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    }
    return CUDA_SUCCESS;
}

API(cuGetProcAddress, 11030, const char *name, void **address, int version, cuuint64_t flags)
{
    TRY(cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
