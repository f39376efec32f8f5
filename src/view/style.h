/* Text for a terminal: colour, widths, wrapping and tables.
 *
 * Every function here that takes text makes it printable first, so users' text may go straight in
 * (and text that is already painted may not). Output is UTF-8. */
#ifndef CMT_VIEW_STYLE_H
#define CMT_VIEW_STYLE_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    TONE_PLAIN,
    TONE_BOLD,
    TONE_DIM,
    TONE_RED,
    TONE_GREEN,
    TONE_YELLOW,
    TONE_BLUE,
    TONE_MAGENTA,
    TONE_CYAN,
} Tone;

typedef struct {
    FILE *out;
    Arena *arena;      /* holds the text that is made on the way */
    int width, height; /* the height is 0 off a terminal */
    bool colour;
} Screen;

/* Colour is on for a terminal, unless NO_COLOR is not empty or TERM is "dumb". The width is
 * $COLUMNS, else the terminal's, else 80; and at least 40. `out` may be changed afterwards. */
Screen cmt_screen_open(Arena *arena, FILE *out);

/* `text` between the tone's escape codes, if the screen has colour. */
const char *cmt_paint(const Screen *screen, Tone tone, const char *text);

/* The columns that `text` takes once printable. */
int cmt_columns(Arena *arena, const char *text);

/* `text` in at most `columns`, ending in an ellipsis if it was cut. Not padded. */
const char *cmt_fit(Arena *arena, const char *text, int columns);

/* Prints `text`, broken at spaces, and a newline. The caller has already written `column` columns
 * of the first line; later lines start at `indent`. A word wider than a line stays whole. */
void cmt_wrap(const Screen *screen, int column, int indent, Tone tone, const char *text);

/* `path`, quoted where a shell needs it, for a command to paste. Not yet printable. */
const char *cmt_shell_word(Arena *arena, const char *path);

/* Columns stand two spaces apart. One that has no text in any row is left out. */
typedef struct {
    const char *title; /* if no column has one, there is no title row */
    bool right;        /* aligned right, as figures are */
    bool shrinks;      /* cut, the widest first, when the table is wider than the screen */
} TableColumn;

typedef struct {
    const char *text;
    Tone tone;
} TableCell;

enum {
    CMT_TABLE_MOST_COLUMNS = 12
};

/* Table table = {.screen = screen, .indent = 2, .columns = columns, .column_count = 3};
 * cmt_table_cell(&table, TONE_PLAIN, text);    left to right, row after row
 * cmt_table_print(&table); */
typedef struct {
    const Screen *screen;
    int indent;
    const TableColumn *columns;
    size_t column_count;
    CMT_LIST(TableCell) cells;
} Table;

/* Copies `text`; NULL is an empty cell. */
void cmt_table_cell(Table *table, Tone tone, const char *text);
void cmt_table_print(const Table *table);

#endif
