/* The value of --device, for `plan` and `probe`. */
#ifndef CMT_PLAN_DEVICE_H
#define CMT_PLAN_DEVICE_H

#include <argp.h>
#include <limits.h>
#include <stdlib.h>

/* Exits on a bad value. */
static inline int cmt_parse_ordinal(const char *text, const struct argp_state *state)
{
    char *end = NULL;
    long ordinal = strtol(text, &end, 10);
    if (end == text || *end || ordinal < 0 || ordinal > INT_MAX) {
        argp_error(state, "--device takes an ordinal, such as 0");
    }
    return (int)ordinal;
}

#endif
