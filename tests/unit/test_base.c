#include "base/text.h"
#include "base/units.h"
#include "check.h"

static void check_size(const char *text, uint64_t want, const char *rest)
{
    uint64_t bytes = 0;
    CHECK_TEXT(cmt_parse_size(text, &bytes), rest);
    CHECK(bytes == want);
}

static void sizes_are_read_exactly(void)
{
    check_size("40", 40, "");
    check_size("1.5GiB", 1610612736, "");
    check_size("200 mb", 200000000, "");
    check_size("16M", 16777216, "");
    check_size("768KiBxN", 786432, "xN");
    check_size("0.1KiB", 103, "");
    check_size("18446744073709551615B", UINT64_MAX, "");
    uint64_t bytes = 0;
    CHECK(!cmt_parse_size("18446744073709551616", &bytes));
    CHECK(!cmt_parse_size("-1", &bytes));
    CHECK(!cmt_parse_size("MiB", &bytes));
}

static void sizes_are_written_for_people(void)
{
    CHECK_TEXT(cmt_bytes(40).text, "40 B");
    CHECK_TEXT(cmt_bytes(-2097152).text, "-2 MiB");
    CHECK_TEXT(cmt_bytes(552402944).text, "526.8 MiB");
    CHECK_TEXT(cmt_bytes(1073741823).text, "1.00 GiB");
    CHECK_TEXT(cmt_bytes(CMT_UNKNOWN).text, "unknown");
    CHECK_TEXT(cmt_request_bytes(UINT64_MAX).text, "16.00 EiB");
    CHECK_TEXT(cmt_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void text_stays_text(void)
{
    Arena arena = {0};
    CHECK_TEXT(cmt_text_utf8(&arena, "caf\xc3\xa9 \xff\n"), "caf\xc3\xa9 \\xff\n");
    CHECK_TEXT(cmt_text_utf8(&arena, "\xed\xa0\x80\xc3"), "\\xed\\xa0\\x80\\xc3");
    CHECK_TEXT(cmt_text_printable(&arena, "\x1b[2J\xc2\x9b"), "\\x1b[2J\\xc2\\x9b");
    cmt_arena_free(&arena);
}

int main(void)
{
    sizes_are_read_exactly();
    sizes_are_written_for_people();
    text_stays_text();
    return 0;
}
