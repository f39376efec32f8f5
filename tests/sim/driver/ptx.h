/* What PTX text says about the memory that its kernels need. */
#ifndef CMT_SIM_PTX_H
#define CMT_SIM_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *name;
    uint64_t frame_bytes;
    bool calls_malloc;
} PtxEntry;

typedef struct {
    char *name;
    uint64_t offset, size;
} PtxGlobal;

typedef struct {
    PtxEntry *entries;
    PtxGlobal *globals;
    size_t entry_count, global_count;
    uint64_t global_bytes;
    bool uses_printf, uses_assert, uses_malloc;
} Ptx;

/* False if the text is not PTX. It checks no more than that. */
bool cmt_ptx_read(const char *text, Ptx *ptx);
void cmt_ptx_free(Ptx *ptx);

#endif
