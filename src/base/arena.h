/* Memory that is given back all at once. For the command only: when memory runs out it exits,
 * so no function here returns NULL, and the preloaded library must not use it. */
#ifndef CMT_ARENA_H
#define CMT_ARENA_H

#include <stddef.h>

typedef struct {
    struct ArenaPiece *newest;
} Arena; /* Start from {0}. */

/* Zeroed room for `count` items. */
void *cmt_arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy of `text`; NULL stays NULL. */
char *cmt_arena_text(Arena *arena, const char *text);
char *cmt_arena_printf(Arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
/* `items`, or a larger copy, with room for one more than `count`. */
void *cmt_arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
void cmt_arena_free(Arena *arena);

#define CMT_NEW(arena, Type, count) ((Type *)cmt_arena_alloc(arena, count, sizeof(Type)))
#define CMT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A growing list in an arena. Start from {0}. */
#define CMT_LIST(Type)                                                                             \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
/* Adds a zeroed item and gives its address, which holds until the next push. */
#define CMT_PUSH(arena, list)                                                                      \
    ((list).items = cmt_arena_grow(arena, (list).items, (list).count, &(list).capacity,            \
                                   sizeof *(list).items),                                          \
     &(list).items[(list).count++])
#define CMT_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)

#endif
