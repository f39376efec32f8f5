#include "meter/seen.h"

_Alignas(64) _Atomic uint64_t cmt_seen_keys[SEEN_SETS][SEEN_WAYS];
_Atomic uint64_t cmt_seen_epoch;

void cmt_seen_add(uint64_t key)
{
    _Atomic uint64_t *set = cmt_seen_keys[key % SEEN_SETS];
    for (int way = SEEN_WAYS - 1; way > 0; way--) {
        set[way] = set[way - 1];
    }
    set[0] = key;
}

void cmt_seen_forget_all(void)
{
    cmt_seen_epoch++;
}
