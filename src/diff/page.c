#include "diff/page.h"

#include <ctype.h>
#include <string.h>

/* A comment on a pull request holds 65,536 characters, and a C++ symbol can be longer. */
enum {
    MOST_CELL_COLUMNS = 120,
    MOST_SENTENCE_COLUMNS = 500,
    TEXT_INDENT = 2,
};

/* No escape keeps GitHub from linking an @name, a #number or an address; a code span does. */
static bool would_be_markup(const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool inside_word =
            i > 0 && isalnum((unsigned char)word[i - 1]) && isalnum((unsigned char)word[i + 1]);
        if (strchr("\\`*[]<>|&~#@$", word[i]) || (word[i] == '_' && !inside_word) ||
            (word[i] == ':' && i + 1 < length && !isdigit((unsigned char)word[i + 1])) ||
            strncasecmp(word + i, "www.", 4) == 0) {
            return true;
        }
    }
    return false;
}

static void print_code(FILE *out, const char *text, size_t length, bool in_table)
{
    int fence = 1;
    for (size_t i = 0, run = 0; i < length; i++) {
        run = text[i] == '`' ? run + 1 : 0;
        fence = (int)run >= fence ? (int)run + 1 : fence;
    }
    const char *padding = fence > 1 ? " " : "";
    for (int i = 0; i < fence; i++) {
        fputc('`', out);
    }
    fputs(padding, out);
    for (size_t i = 0; i < length; i++) {
        fprintf(out, "%s%c", in_table && text[i] == '|' ? "\\" : "", text[i]);
    }
    fputs(padding, out);
    for (int i = 0; i < fence; i++) {
        fputc('`', out);
    }
}

/* Words that Markdown would read as markup are set as code, and the rest stays prose. */
static void print_prose(const Page *page, const char *text, bool in_table)
{
    FILE *out = page->screen.out;
    text = cmt_fit(page->screen.arena, text, MOST_SENTENCE_COLUMNS);
    text += strspn(text, " ");
    /* At the start of a line, "-", "+" and "1." would open a list, and "---" would be a rule. */
    size_t marker = strspn(text, "0123456789-+=.)");
    for (bool opens_block = !in_table && marker > 0 && strchr(" ", text[marker]); *text;
         opens_block = false) {
        size_t length = strcspn(text, " ");
        if (opens_block || would_be_markup(text, length)) {
            print_code(out, text, length, in_table);
        } else {
            fwrite(text, 1, length, out);
        }
        text += length + strspn(text + length, " ");
        fputs(*text ? " " : "", out);
    }
}

static void leave_gap(Page *page)
{
    fputs(page->last == PAGE_NOTHING ? "" : "\n", page->screen.out);
}

static void print_markdown_line(const Page *page, const char *marker, const char *text)
{
    fputs(marker, page->screen.out);
    print_prose(page, text, false);
    fputc('\n', page->screen.out);
}

void cmt_page_heading(Page *page, Tone tone, const char *text)
{
    const char *marker = page->last == PAGE_NOTHING ? "### " : "#### ";
    leave_gap(page);
    if (page->markdown) {
        print_markdown_line(page, marker, text);
    } else {
        cmt_wrap(&page->screen, 0, TEXT_INDENT, tone, text);
    }
    page->last = PAGE_HEADING;
}

void cmt_page_item(Page *page, const char *text)
{
    if (!page->markdown) {
        fprintf(page->screen.out, "%*s", TEXT_INDENT, "");
        cmt_wrap(&page->screen, TEXT_INDENT, 2 * TEXT_INDENT, TONE_PLAIN, text);
    } else {
        if (page->last != PAGE_ITEM) {
            leave_gap(page);
        }
        print_markdown_line(page, "- ", text);
    }
    page->last = PAGE_ITEM;
}

static void print_markdown_cell(const Page *page, const TableColumn *column, const TableCell *cell)
{
    FILE *out = page->screen.out;
    const char *text = cmt_fit(page->screen.arena, cell->text, MOST_CELL_COLUMNS);
    const char *bold = cell->tone == TONE_BOLD && *text ? "**" : "";
    fprintf(out, " %s%s", *text == ' ' && !column->shrinks ? "&emsp;" : "", bold);
    if (column->shrinks && *text) {
        print_code(out, text, strlen(text), true);
    } else {
        print_prose(page, text, true);
    }
    fprintf(out, "%s |", bold);
}

static void print_markdown_table(const Page *page, const Table *table)
{
    FILE *out = page->screen.out;
    size_t width = table->column_count;
    bool used[CMT_TABLE_MOST_COLUMNS] = {false};
    for (size_t i = 0; i < table->cells.count; i++) {
        used[i % width] |= table->cells.items[i].text != NULL;
    }
    for (int row = 0; row < 2; row++) {
        fputc('|', out);
        for (size_t i = 0; i < width; i++) {
            const TableColumn *column = &table->columns[i];
            const char *text = row == 0 ? column->title : column->right ? "--:" : "---";
            if (used[i]) {
                fprintf(out, " %s |", text ? text : "");
            }
        }
        fputc('\n', out);
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        fputs(i % width == 0 ? "|" : "", out);
        if (used[i % width]) {
            print_markdown_cell(page, &table->columns[i % width], &table->cells.items[i]);
        }
        fputs(i % width == width - 1 ? "\n" : "", out);
    }
}

void cmt_page_table(Page *page, const Table *table)
{
    if (table->cells.count == 0) {
        return;
    }
    if (page->markdown || page->last == PAGE_TABLE) {
        leave_gap(page);
    }
    if (page->markdown) {
        print_markdown_table(page, table);
    } else {
        cmt_table_print(table);
    }
    page->last = PAGE_TABLE;
}
