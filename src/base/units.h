/* Sizes and counts as people read and type them. */
#ifndef CMT_UNITS_H
#define CMT_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define CMT_KIB INT64_C(1024)
#define CMT_MIB (1024 * CMT_KIB)
#define CMT_GIB (1024 * CMT_MIB)

/* Stands for JSON's null in a signed field. */
#define CMT_UNKNOWN INT64_MIN

/* Returned by value, so that `cmt_bytes(n).text` can go straight into a printf. */
typedef struct {
    char text[32];
} ShortText;

/* "40 B", "2 MiB", "526.8 MiB", "-1.5 GiB"; "unknown" for CMT_UNKNOWN. */
ShortText cmt_bytes(int64_t bytes);
/* The same for a request, which may be as large as 2^64 - 1. */
ShortText cmt_request_bytes(uint64_t bytes);
/* "2,097,152" */
ShortText cmt_grouped(uint64_t number);

/* Reads "40", "1.5GiB", "200 MB" or "16m", in any letter case. kB, MB, GB and TB are powers of
 * 1000; KiB to TiB and the bare letters are powers of 1024. A part of a byte rounds up.
 * Returns the first character not read, or NULL if there is no size or it passes 2^64 - 1. */
const char *cmt_parse_size(const char *text, uint64_t *bytes);

static inline int64_t cmt_or_zero(int64_t value)
{
    return value == CMT_UNKNOWN ? 0 : value;
}

#endif
