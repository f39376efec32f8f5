/* Facts about a report that findings and views both state. */
#ifndef CMT_FINDINGS_FACTS_H
#define CMT_FINDINGS_FACTS_H

#include "report/report.h"

#include <string.h>

/* Equality, for a report's text that may be NULL. */
static inline bool cmt_is(const char *text, const char *wanted)
{
    return text && wanted && strcmp(text, wanted) == 0;
}

/* "at the peak", "at exit", "at mark 'warm'", ... Not yet escaped. */
const char *cmt_moment_phrase(Arena *arena, const Report *report, const ReportSnapshot *moment);

/* What a site's live allocations asked for, managed ones included. */
static inline int64_t cmt_asked_bytes(const ReportHolding *holding)
{
    return cmt_or_zero(holding->bytes[BUCKET_REQUESTED]) +
           cmt_or_zero(holding->managed_requested_bytes);
}

/* The part of `requested` that sub-allocators hold and have not handed out. */
typedef struct {
    int64_t bytes;
    const ReportAllocator *largest; /* NULL if no allocator is part of `requested` */
} FrameworkCache;

FrameworkCache cmt_framework_cache(const ReportSnapshot *moment);

/* "python [4121]", or "pid 4121" where the name is not known. Not yet escaped. */
const char *cmt_neighbour_label(Arena *arena, const ReportNeighbour *neighbour);

/* A copy of the moment's other processes, largest first. */
const ReportNeighbour *cmt_sorted_neighbours(Arena *arena, const ReportSnapshot *moment);

/* Whether the program made the call itself, and not through a known library or framework. */
bool cmt_site_is_own(const Report *report, const ReportSite *site);

/* cmt_site_label, but for a stack with no line of the user's it says what the library was doing. */
const char *cmt_site_place(Arena *arena, const Report *report, int64_t site);

/* As its makers spell it. Not yet escaped. */
const char *cmt_allocator_name(const ReportAllocator *allocator);

static inline bool cmt_is_negative_size(uint64_t bytes)
{
    return bytes > INT64_MAX;
}

/* False for a negative number and for host memory, which fail however empty the card is. */
bool cmt_is_device_request(const Report *report, int64_t site, uint64_t bytes);

/* The last moment at which a device request ran out of memory, or the first; or NULL. */
const ReportSnapshot *cmt_device_shortage(const Report *report, const ReportDevice *device,
                                          bool first);

#endif
