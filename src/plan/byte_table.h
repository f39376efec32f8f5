/* The lines and the table that `plan` and `probe` both print. */
#ifndef CMT_PLAN_BYTE_TABLE_H
#define CMT_PLAN_BYTE_TABLE_H

#include "base/units.h"
#include "view/style.h"

/* Prints a paragraph, as printf would. */
#define CMT_SAY(screen, tone, ...)                                                                 \
    cmt_wrap(screen, 0, 0, tone, cmt_arena_printf((screen)->arena, __VA_ARGS__))

/* "-2,097,152"; "unknown" for CMT_UNKNOWN. */
static inline const char *cmt_signed_grouped(Arena *arena, int64_t number)
{
    if (number == CMT_UNKNOWN) {
        return "unknown";
    }
    uint64_t magnitude = (uint64_t)(number < 0 ? -number : number);
    return cmt_arena_printf(arena, "%s%s", number < 0 ? "-" : "", cmt_grouped(magnitude).text);
}

/* Each row is a label, a rounded size and the exact one. */
static inline Table cmt_byte_table(const Screen *screen)
{
    static const TableColumn columns[] = {{.shrinks = true}, {.right = true}, {.right = true}};
    return (Table){screen, .indent = 2, .columns = columns, .column_count = CMT_COUNT(columns)};
}

static inline void cmt_byte_row(Table *table, Tone tone, const char *label, int64_t bytes)
{
    Arena *arena = table->screen->arena;
    const char *exact = cmt_arena_printf(arena, "%s B", cmt_signed_grouped(arena, bytes));
    cmt_table_cell(table, tone, label);
    cmt_table_cell(table, tone, cmt_bytes(bytes).text);
    cmt_table_cell(table, TONE_DIM, bytes == CMT_UNKNOWN ? NULL : exact);
}

#endif
