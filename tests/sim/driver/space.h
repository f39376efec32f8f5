/* Best-fit allocation of address ranges: a request goes at the start of the smallest hole that
 * fits, and among equal holes in the one that has had its size longest. */
#ifndef CMT_SIM_SPACE_H
#define CMT_SIM_SPACE_H

#include "driver/tree.h"

#include <stdbool.h>

typedef struct Span {
    TreeNode node;
    uint64_t start, size;
    struct Span *below, *above; /* Neighbours in the same region. */
    void *region;
    bool is_hole;
} Span;

typedef struct {
    TreeNode *holes;
    uint64_t clock;
} Space; /* Start from {0}. */

/* Adds a region as one hole. Regions never merge; each span tells its own by `region`. */
void cmt_space_add(Space *space, uint64_t start, uint64_t size, void *region);
/* NULL if no hole fits. */
Span *cmt_space_take(Space *space, uint64_t size);
/* Frees a span. Gives the hole if that is now its whole region, else NULL. */
Span *cmt_space_give(Space *space, Span *span);
/* Takes an empty region out again. */
void cmt_space_drop(Space *space, Span *hole);

#endif
