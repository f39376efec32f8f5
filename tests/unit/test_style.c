#include "check.h"
#include "view/style.h"

static Arena arena;
static char *printed;
static size_t printed_size;

static Screen screen_of(int width, bool colour)
{
    FILE *out = open_memstream(&printed, &printed_size);
    return (Screen){.out = out, .arena = &arena, .width = width, .colour = colour};
}

static void check_printed(const Screen *screen, const char *want)
{
    fclose(screen->out);
    CHECK_TEXT(printed, want);
    free(printed);
}

static void text_is_measured_and_cut_in_columns(void)
{
    CHECK_EQUAL(cmt_columns(&arena, "naïve"), 5);
    CHECK_EQUAL(cmt_columns(&arena, "e\u0301"), 1);
    CHECK_EQUAL(cmt_columns(&arena, "模型"), 4);
    CHECK_TEXT(cmt_fit(&arena, "abcd", 4), "abcd");
    CHECK_TEXT(cmt_fit(&arena, "abcde", 4), "abc…");
    CHECK_TEXT(cmt_fit(&arena, "模型模型", 4), "模…");
    CHECK_TEXT(cmt_fit(&arena, "abc", 0), "");
    CHECK_TEXT(cmt_fit(&arena, "\033[2J", 20), "\\x1b[2J");
}

static void wrapping_keeps_words_and_sizes_whole(void)
{
    Screen screen = screen_of(12, false);
    cmt_wrap(&screen, 4, 2, TONE_RED, "one two it is 512 MiB at averyveryverylongword end ");
    cmt_wrap(&screen, 0, 2, TONE_PLAIN, "");
    check_printed(&screen, "one two\n  it is\n  512 MiB at\n  averyveryverylongword\n  end\n\n");
}

static void tables_align_shrink_and_drop_empty_columns(void)
{
    Screen screen = screen_of(20, true);
    const TableColumn columns[] = {
        {"size", .right = true}, {.title = "unused"}, {"where", .shrinks = true}};
    Table table = {.screen = &screen, .indent = 1, .columns = columns, .column_count = 3};
    const char *texts[] = {"12 KiB", NULL, "a_very_long_name.c", "1 B", "", NULL};
    for (size_t i = 0; i < CMT_COUNT(texts); i++) {
        cmt_table_cell(&table, i == 3 ? TONE_RED : TONE_PLAIN, texts[i]);
    }
    cmt_table_print(&table);
    check_printed(&screen, "   \033[2msize\033[0m  \033[2mwhere\033[0m\n"
                           " 12 KiB  a_very_lon…\n"
                           "    \033[31m1 B\033[0m\n");
}

int main(void)
{
    text_is_measured_and_cut_in_columns();
    wrapping_keeps_words_and_sizes_whole();
    tables_align_shrink_and_drop_empty_columns();
    cmt_arena_free(&arena);
}
