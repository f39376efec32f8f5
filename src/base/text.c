#include "base/text.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static bool is_control(wchar_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static const char *spell_out(Arena *arena, const char *bytes, bool controls_too)
{
    static locale_t utf8;
    if (!utf8) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    }
    locale_t before = uselocale(utf8);
    size_t left = strlen(bytes);
    char *text = cmt_arena_alloc(arena, left + 1, 4);
    for (char *end = text; left > 0;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, bytes, left, &(mbstate_t){0});
        if (length > left || character > 0x10ffff || (controls_too && is_control(character))) {
            end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
            length = 1;
        } else {
            end = mempcpy(end, bytes, length);
        }
        bytes += length;
        left -= length;
    }
    uselocale(before);
    return text;
}

const char *cmt_text_utf8(Arena *arena, const char *bytes)
{
    return bytes ? spell_out(arena, bytes, false) : NULL;
}

const char *cmt_text_printable(Arena *arena, const char *bytes)
{
    return bytes ? spell_out(arena, bytes, true) : "";
}
