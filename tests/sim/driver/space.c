#include "driver/space.h"

#include "driver/driver.h"

static void list_hole(Space *space, Span *hole)
{
    hole->is_hole = true;
    hole->node = (TreeNode){.key = hole->size, .tiebreak = space->clock++};
    cmt_tree_insert(&space->holes, &hole->node);
}

void cmt_space_add(Space *space, uint64_t start, uint64_t size, void *region)
{
    Span *hole = cmt_zeroed(1, sizeof *hole);
    *hole = (Span){.start = start, .size = size, .region = region};
    list_hole(space, hole);
}

Span *cmt_space_take(Space *space, uint64_t size)
{
    Span *span = cmt_tree_ceiling(space->holes, size);
    if (!span) {
        return NULL;
    }
    cmt_tree_remove(&space->holes, &span->node);
    span->is_hole = false;
    if (span->size > size) {
        Span *rest = cmt_zeroed(1, sizeof *rest);
        *rest = *span;
        rest->start += size;
        rest->size -= size;
        rest->below = span;
        if (rest->above) {
            rest->above->below = rest;
        }
        span->above = rest;
        span->size = size;
        list_hole(space, rest);
    }
    return span;
}

static void absorb(Span *span, Span *above)
{
    span->size += above->size;
    span->above = above->above;
    if (span->above) {
        span->above->below = span;
    }
    free(above);
}

Span *cmt_space_give(Space *space, Span *span)
{
    Span *above = span->above, *below = span->below;
    if (above && above->is_hole) {
        cmt_tree_remove(&space->holes, &above->node);
        absorb(span, above);
    }
    if (below && below->is_hole) {
        cmt_tree_remove(&space->holes, &below->node);
        absorb(below, span);
        span = below;
    }
    list_hole(space, span);
    return span->below || span->above ? NULL : span;
}

void cmt_space_drop(Space *space, Span *hole)
{
    cmt_tree_remove(&space->holes, &hole->node);
    free(hole);
}
