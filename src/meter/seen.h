/* What has been measured once and will cost nothing again, such as a kernel's launch in a context.
 * Lock-free. It may forget, which only costs another measurement. */
#ifndef CMT_METER_SEEN_H
#define CMT_METER_SEEN_H

#include "base/table.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef enum {
    SEEN_LAUNCH = 1,
    SEEN_LOAD,
    SEEN_GRAPH,
    SEEN_COSTLY_MODULE,
} SeenKind;

enum {
    SEEN_SETS = 4096,
    SEEN_WAYS = 4,
};

extern __attribute__((visibility("hidden"))) _Atomic uint64_t cmt_seen_keys[SEEN_SETS][SEEN_WAYS],
    cmt_seen_epoch;

/* `context` is NULL for what holds in every context that there is: a new one forgets all. */
static inline uint64_t cmt_seen_key(SeenKind kind, const void *context, uint64_t handle)
{
    return cmt_mix(cmt_mix(cmt_seen_epoch << 48 ^ (uintptr_t)context, kind), handle);
}

static inline bool cmt_seen_has(uint64_t key)
{
    for (int way = 0; way < SEEN_WAYS; way++) {
        if (cmt_seen_keys[key % SEEN_SETS][way] == key) {
            return true;
        }
    }
    return false;
}

void cmt_seen_add(uint64_t key);

/* When handles may be used again for other things, or launches may cost again. */
void cmt_seen_forget_all(void);

#endif
