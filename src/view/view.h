/* A report, or a directory of them, as one screen of text. */
#ifndef CMT_VIEW_VIEW_H
#define CMT_VIEW_VIEW_H

#include "report/report.h"
#include "view/style.h"

typedef enum {
    GROUP_BY_SITE,
    GROUP_BY_LIBRARY,
    GROUP_BY_KIND,
} Grouping;

/* {0} gives the usual view. */
typedef struct {
    const char *moment; /* NULL is the peak */
    Grouping grouping;
    size_t top;      /* rows of sites, or of processes; 0 for the usual number */
    bool stacks;     /* each site on its own, with its stack */
    bool exact;      /* whole bytes */
    bool all;        /* every device, site, neighbour and piece of advice */
    bool one_device; /* only the device of this `ordinal` */
    int64_t ordinal;
    int height; /* if not 0, a compact form of at most this many lines, none wider than the screen
                 */
} ViewOptions;

/* Prints the report. Returns NULL, or without printing a message: the device or the moment is not
 * in the report. The text that it makes stays in the screen's arena, so free that between frames.
 */
const char *cmt_view_report(const Screen *screen, const Report *report, const ViewOptions *options);

/* The same for a report's file, and for the reports in a directory, read one at a time. */
const char *cmt_view_file(const Screen *screen, const char *path, const ViewOptions *options);
const char *cmt_view_directory(const Screen *screen, const char *path, const ViewOptions *options);

#endif
