/* Which managed allocation lay at an address at a time. CUPTI's records come late, so freed
 * allocations are remembered too, up to a bound. Pure, like the ledger; times are CUPTI's. */
#ifndef CMT_CUPTI_RANGES_H
#define CMT_CUPTI_RANGES_H

#include "ledger/ledger.h"

enum {
    /* Memory migrates by whole pages, so a range reaches to the edges of its pages. */
    MANAGED_PAGE = 4096,
    /* The newest so many ranges are kept, freed or not. */
    RECENT_RANGES = 16384,
    /* The GPU's clock is mapped onto the host's, and not exactly. */
    CLOCK_SLACK_NS = 1000000,
};

typedef struct Range {
    struct Range *prev, *next;   /* of all, oldest first */
    struct Range *newer, *older; /* in its cell, newest first */
    uint64_t address, born;      /* as the ledger knows it */
    uint64_t start, end;
    uint64_t made, freed;
    uint32_t site;
    uint16_t device;
} Range;

typedef struct {
    struct RangeCell *cells;
    Range *all;
    size_t count, count_after_sweep;
    uint64_t size_classes; /* a bit for each that has been used */
} Ranges;                  /* Start from {0}. */

/* `object` is in `ledger`. False when host memory runs out. */
bool cmt_ranges_add(Ranges *ranges, const Ledger *ledger, const ObjectEvent *object, uint64_t time);
void cmt_ranges_note_free(Ranges *ranges, uint64_t address, uint64_t time);
/* Of those that share a page, the newest. NULL if there was none. */
const Range *cmt_ranges_find(const Ranges *ranges, uint64_t address, uint64_t time);

#endif
