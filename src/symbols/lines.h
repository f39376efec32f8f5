/* Files, lines and inlined functions, from one run of binutils' addr2line. */
#ifndef CMT_SYMBOLS_LINES_H
#define CMT_SYMBOLS_LINES_H

#include "symbols/resolve.h"

/* Adds places to the addresses that the debug information of `path` covers. The others get none,
 * nor do those not reached in `limit_ms`, nor any where addr2line is not installed. */
void cmt_find_lines(Arena *arena, const char *path, CodeAddress *addresses, size_t count,
                    int limit_ms);

#endif
