/* Pieces of qsort comparisons. */
#ifndef CMT_ORDER_H
#define CMT_ORDER_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CMT_ORDER(left, right) (((left) > (right)) - ((left) < (right)))

#define CMT_SORT(list, compare)                                                                    \
    ((list).count > 1 ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)

/* NULL comes first. */
static inline int cmt_order_texts(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) : !!left - !!right;
}

static inline uint64_t cmt_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

#endif
