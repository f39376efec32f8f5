/* Headings, sentences and tables that come out as terminal text or as GitHub's Markdown.
 * All text may be the user's: it stays text in both. */
#ifndef CMT_PAGE_H
#define CMT_PAGE_H

#include "view/style.h"

typedef struct {
    Screen screen;
    bool markdown;
    enum {
        PAGE_NOTHING,
        PAGE_HEADING,
        PAGE_ITEM,
        PAGE_TABLE
    } last;
} Page;

void cmt_page_heading(Page *page, Tone tone, const char *text);

/* A sentence under a heading. */
void cmt_page_item(Page *page, const char *text);

/* Columns that shrink hold the user's text, which Markdown sets as code. */
void cmt_page_table(Page *page, const Table *table);

#endif
