/* What has been measured once and will cost nothing again, such as a kernel's launch in a context.
 * Lock-free. It may forget, which only costs another measurement. */
#ifndef CMT_METER_SEEN_H
#define CMT_METER_SEEN_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SEEN_LAUNCH = 1,
    SEEN_LOAD,
    SEEN_GRAPH,
    SEEN_COSTLY_MODULE,
} SeenKind;

uint64_t cmt_seen_key(SeenKind kind, const void *context, uint64_t handle);
bool cmt_seen_has(uint64_t key);
void cmt_seen_add(uint64_t key);
void cmt_seen_remove(uint64_t key);
/* When handles may be used again for other things, or launches may cost again. */
void cmt_seen_forget_all(void);

#endif
