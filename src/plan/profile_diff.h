/* `cumemtrace diff` for two profiles: what a driver or a card changes with no program at all. */
#ifndef CMT_PROFILE_DIFF_H
#define CMT_PROFILE_DIFF_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

/* True for a built-in profile's name, and for a regular file that carries a profile's schema, of
 * any version. Quick on a large report, and leaves a pipe unread. */
bool cmt_is_profile(const char *argument);

/* Prints the comparison; `format` is "text", "markdown", "json" or "junit". There are no gates.
 * Returns NULL, or with nothing printed a message that names the file and the cause. */
const char *cmt_profile_diff(Arena *arena, const char *old_argument, const char *new_argument,
                             const char *format, FILE *out);

#endif
