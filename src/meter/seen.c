#include "meter/seen.h"

#include "base/table.h"

#include <stdatomic.h>

enum {
    SETS = 4096,
    WAYS = 4,
};

static _Atomic uint64_t keys[SETS][WAYS];
static _Atomic uint64_t epoch;

uint64_t cmt_seen_key(SeenKind kind, const void *context, uint64_t handle)
{
    return cmt_mix(cmt_mix(epoch << 48 ^ (uintptr_t)context, kind), handle);
}

bool cmt_seen_has(uint64_t key)
{
    for (int way = 0; way < WAYS; way++) {
        if (keys[key % SETS][way] == key) {
            return true;
        }
    }
    return false;
}

void cmt_seen_add(uint64_t key)
{
    _Atomic uint64_t *set = keys[key % SETS];
    for (int way = WAYS - 1; way > 0; way--) {
        set[way] = set[way - 1];
    }
    set[0] = key;
}

void cmt_seen_remove(uint64_t key)
{
    for (int way = 0; way < WAYS; way++) {
        if (keys[key % SETS][way] == key) {
            keys[key % SETS][way] = 0;
        }
    }
}

void cmt_seen_forget_all(void)
{
    epoch++;
}
