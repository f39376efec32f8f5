/* The library's variables, each CUMEMTRACE_ and its name, and the flags of `run` that set them:
 * X(NAME, flag, short flag, argument, help). Without an argument, the flag sets it to 1. */
#ifndef CMT_SETTINGS_H
#define CMT_SETTINGS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CMT_SETTINGS(X)                                                                            \
    X(OUTPUT, "output", 'o', "PATH",                                                               \
      "The report's path, or a directory. %p is the pid, %e the program, %h the host, %r the "     \
      "rank")                                                                                      \
    X(MEASURE, "measure", 0, "MODE", "auto, or every-call to read free memory around each call")   \
    X(KEEP_JOURNAL, "keep-journal", 0, NULL, "Keep the journal after a clean exit")                \
    X(JOURNAL_MAX, "journal-max", 0, "SIZE",                                                       \
      "Cap on the journal, unless what is live needs more (default 64MiB)")                        \
    X(QUIET, "quiet", 'q', NULL, "Print nothing but failures")                                     \
    X(LABELS, "labels", 0, "NAME=VALUE,...", "Labels to store in the report")                      \
    X(CUPTI, "cupti", 0, NULL,                                                                     \
      "Count managed memory's migrations and audit the hooks; shuts out torch.profiler")

/* Set by `run`: one id for all its processes, and a file to which each adds its journal's path
 * and its report's, both ending in NUL. */
#define CMT_RUN_ID_VARIABLE "CUMEMTRACE_RUN_ID"
#define CMT_RUN_LIST_VARIABLE "CUMEMTRACE_RUN_LIST"

#define CMT_JOURNAL_SUFFIX ".journal"

/* Set, and not to 0, no, off or false. */
static inline bool cmt_setting_is_on(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "no") != 0 &&
           strcasecmp(value, "off") != 0 && strcasecmp(value, "false") != 0;
}

#endif
