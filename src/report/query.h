/* Questions that every reader of a report asks. */
#ifndef CMT_REPORT_QUERY_H
#define CMT_REPORT_QUERY_H

#include "report/report.h"

/* "peak", "exit", "oom" (the last) or a mark's name (the last of that name). NULL if none. */
const ReportSnapshot *cmt_device_moment(const ReportDevice *device, const char *moment);

/* Splits REPORT@MOMENT, unless a file of that whole name exists. `*moment` is NULL without one.
 * Returns the path. */
const char *cmt_split_moment(Arena *arena, const char *argument, const char **moment);

/* The same for a command that also takes --at. `*moment` is that option's value, or NULL, and
 * becomes whichever was given. Returns NULL, or a message if the two differ. */
const char *cmt_choose_moment(Arena *arena, const char *argument, const char **path,
                              const char **moment);

/* Adds `path` to `paths`, or if it is a directory its *.json files in natural order.
 * Well-formed JSON of another format is left out; a damaged file stays in, to fail when read.
 * Returns NULL, or a message: a directory without a report is an error. */
const char *cmt_list_reports(Arena *arena, const char *path, TextList *paths);

/* A function's name without its parameters, template arguments and return type. */
const char *cmt_short_function(Arena *arena, const char *function);

/* "train.py:41 in step", "main (app+0x11c4)" or "libfoo.so+0x2a10". Not yet escaped.
 * `frame` may be unknown, like `site` below. */
const char *cmt_frame_label(Arena *arena, const Report *report, int64_t frame);

/* The label of the site's location, or what stands for one. Not yet escaped. */
const char *cmt_site_label(Arena *arena, const Report *report, int64_t site);

static inline int64_t cmt_waste(const int64_t bytes[BUCKET_COUNT])
{
    return cmt_or_zero(bytes[BUCKET_GRANULARITY]) + cmt_or_zero(bytes[BUCKET_FRAGMENTATION]);
}

#endif
