/* Names for code addresses, found after the run from the files on disk. */
#ifndef CMT_SYMBOLS_RESOLVE_H
#define CMT_SYMBOLS_RESOLVE_H

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    const char *function; /* demangled; NULL unless a symbol really covers the address */
    const char *file;     /* NULL without debug information */
    int64_t line;         /* 0 without it */
} SourcePlace;

typedef struct {
    /* In: a return address less the module's load bias, so an ELF virtual address. */
    uint64_t offset;
    /* Out: at least one place; inlined functions first, the real function last. */
    CMT_LIST(SourcePlace) places;
} CodeAddress;

/* Resolves all of one module's addresses at once. A file that is missing, damaged, or whose build
 * id is not `build_id` (lower-case hex, or NULL if it had none) gives places with no names. */
void cmt_resolve_addresses(Arena *arena, const char *path, const char *build_id,
                           CodeAddress *addresses, size_t count);

/* A C++ name as people write it; any other name as it is. */
const char *cmt_demangle(Arena *arena, const char *name);

#endif
