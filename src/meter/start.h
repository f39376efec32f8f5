/* The start of a recording, and what has to be known from before it. */
#ifndef CMT_METER_START_H
#define CMT_METER_START_H

#include "meter/level.h"

/* Starts recording unless that has been done. Returns whether it is on. Hold no lock. */
bool cmt_start_recording(void);

/* What was in use on a card before cuInit. */
typedef struct {
    NvmlCard *card;
    int64_t free_bytes;
    Listing listing;
} Baseline;

/* NULL without one. */
const Baseline *cmt_start_baseline(const Device *device);

#endif
