#include "base/arena.h"

#include <error.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ArenaPiece {
    struct ArenaPiece *older;
    max_align_t room[];
};

void *cmt_arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    struct ArenaPiece *piece = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) &&
        !__builtin_add_overflow(bytes, sizeof *piece, &bytes)) {
        piece = calloc(1, bytes);
    }
    if (!piece) {
        error(0, 0, "out of host memory");
        exit(2);
    }
    piece->older = arena->newest;
    arena->newest = piece;
    return piece->room;
}

char *cmt_arena_text(Arena *arena, const char *text)
{
    if (!text) {
        return NULL;
    }
    size_t size = strlen(text) + 1;
    return memcpy(cmt_arena_alloc(arena, size, 1), text, size);
}

char *cmt_arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = cmt_arena_alloc(arena, size + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *cmt_arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    *capacity = count ? 2 * count : 4;
    void *larger = cmt_arena_alloc(arena, *capacity, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void cmt_arena_free(Arena *arena)
{
    while (arena->newest) {
        struct ArenaPiece *piece = arena->newest;
        arena->newest = piece->older;
        free(piece);
    }
}
