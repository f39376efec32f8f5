/* Devices or processes side by side. */
#include "view/parts.h"

Table cmt_overview_table(const View *view, const char *title)
{
    const TableColumn columns[] = {
        {title, .shrinks = true},   {"used", .right = true},  {"requested", .right = true},
        {"context", .right = true}, {"waste", .right = true}, {"other", .right = true},
        {.shrinks = true},
    };
    return (Table){
        .screen = view->screen,
        .columns = memcpy(cmt_arena_alloc(view->arena, 1, sizeof columns), columns, sizeof columns),
        .column_count = CMT_COUNT(columns),
    };
}

void cmt_overview_row(const View *view, Table *table, const char *name, int64_t used_bytes,
                      const int64_t bytes[BUCKET_COUNT], Tone tone, const char *note)
{
    int64_t other = cmt_or_zero(bytes[BUCKET_POOL_CACHE]) + cmt_or_zero(bytes[BUCKET_MANAGED]) +
                    cmt_or_zero(bytes[BUCKET_UNATTRIBUTED]);
    const int64_t figures[] = {bytes[BUCKET_REQUESTED], bytes[BUCKET_CONTEXT], cmt_waste(bytes),
                               other};
    cmt_table_cell(table, tone, name);
    cmt_table_cell(table, tone, used_bytes == CMT_UNKNOWN ? "-" : SIZE(used_bytes));
    for (size_t i = 0; i < CMT_COUNT(figures); i++) {
        cmt_table_cell(table, tone, cmt_or_zero(figures[i]) ? SIZE(figures[i]) : NULL);
    }
    cmt_table_cell(table, tone, note);
}
