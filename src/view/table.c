#include "view/style.h"

enum {
    GAP = 2,
    LEAST_SHRUNK_WIDTH = 8,
};

void cmt_table_cell(Table *table, Tone tone, const char *text)
{
    Arena *arena = table->screen->arena;
    *CMT_PUSH(arena, table->cells) = (TableCell){cmt_arena_text(arena, text), tone};
}

static void widen(const Table *table, int *width, const char *text)
{
    int columns = cmt_columns(table->screen->arena, text);
    columns = columns > table->screen->width ? table->screen->width : columns;
    *width = columns > *width ? columns : *width;
}

static int *widest_that_shrinks(const Table *table, int widths[])
{
    int *widest = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].shrinks && widths[i] > (widest ? *widest : LEAST_SHRUNK_WIDTH)) {
            widest = &widths[i];
        }
    }
    return widest;
}

static void choose_widths(const Table *table, int widths[])
{
    for (size_t i = 0; i < table->cells.count; i++) {
        widen(table, &widths[i % table->column_count], table->cells.items[i].text);
    }
    int total = table->indent - GAP;
    for (size_t i = 0; i < table->column_count; i++) {
        if (widths[i] > 0) {
            widen(table, &widths[i], table->columns[i].title);
            total += GAP + widths[i];
        }
    }
    for (int *widest; total > table->screen->width; total--, --*widest) {
        widest = widest_that_shrinks(table, widths);
        if (!widest) {
            break;
        }
    }
}

static void print_row(const Table *table, const int widths[], const TableCell *cells, size_t count)
{
    const Screen *screen = table->screen;
    int spaces = table->indent; /* held back until text follows, so that no line ends in one */
    for (size_t i = 0; i < count; i++) {
        const char *text = cmt_fit(screen->arena, cells[i].text, widths[i]);
        int padding = widths[i] - cmt_columns(screen->arena, text);
        spaces += table->columns[i].right ? padding : 0;
        if (*text) {
            fprintf(screen->out, "%*s%s", spaces, "", cmt_paint(screen, cells[i].tone, text));
            spaces = 0;
        }
        spaces += (table->columns[i].right ? 0 : padding) + (widths[i] ? GAP : 0);
    }
    fputc('\n', screen->out);
}

void cmt_table_print(const Table *table)
{
    int widths[CMT_TABLE_MOST_COLUMNS] = {0};
    choose_widths(table, widths);
    TableCell titles[CMT_TABLE_MOST_COLUMNS];
    bool has_titles = false;
    for (size_t i = 0; i < table->column_count; i++) {
        titles[i] = (TableCell){table->columns[i].title, TONE_DIM};
        has_titles |= titles[i].text && widths[i] > 0;
    }
    if (has_titles) {
        print_row(table, widths, titles, table->column_count);
    }
    for (size_t first = 0; first < table->cells.count; first += table->column_count) {
        size_t left = table->cells.count - first;
        print_row(table, widths, table->cells.items + first,
                  left < table->column_count ? left : table->column_count);
    }
}
