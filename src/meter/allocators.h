/* Sub-allocators' own figures: how much of what they took from the driver they have handed out. */
#ifndef CMT_METER_ALLOCATORS_H
#define CMT_METER_ALLOCATORS_H

#include "meter/call.h"

#define CMT_PYTORCH "pytorch"

/* From outside the library. */
void cmt_allocators_report(int ordinal, const char *name, uint64_t allocated, uint64_t reserved);

/* These two need the lock. */
void cmt_allocators_record(const Device *device, const char *name, int64_t allocated,
                           int64_t reserved, bool is_pool);
/* PyTorch tells its figures only with a tensor, so not when it empties its cache. Its calls to the
 * driver say what it reserves in between. */
void cmt_allocators_follow_pytorch(const Batch *batch, int64_t requested_change);

#endif
