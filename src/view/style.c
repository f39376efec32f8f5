#include "view/style.h"

#include "base/text.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 40,
    MOST_WIDTH = 1000,
};

Screen cmt_screen_open(Arena *arena, FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    const char *columns = getenv("COLUMNS");
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0) {
        width = size.ws_col ? size.ws_col : USUAL_WIDTH;
    }
    width = width < LEAST_WIDTH ? LEAST_WIDTH : width;
    return (Screen){
        .out = out,
        .arena = arena,
        .width = width > MOST_WIDTH ? MOST_WIDTH : (int)width,
        .height = size.ws_row,
        .colour = isatty(fileno(out)) && !(no_colour && *no_colour) &&
                  !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

const char *cmt_paint(const Screen *screen, Tone tone, const char *text)
{
    static const int codes[] = {
        [TONE_BOLD] = 1,    [TONE_DIM] = 2,   [TONE_RED] = 31,     [TONE_GREEN] = 32,
        [TONE_YELLOW] = 33, [TONE_BLUE] = 34, [TONE_MAGENTA] = 35, [TONE_CYAN] = 36,
    };
    text = cmt_text_printable(screen->arena, text);
    if (!screen->colour || tone == TONE_PLAIN || !*text) {
        return text;
    }
    return cmt_arena_printf(screen->arena, "\033[%dm%s\033[0m", codes[tone], text);
}

typedef struct {
    size_t bytes;
    int columns;
} Extent;

/* The longest start of printable `text`, within `length` bytes, that fits `most` columns. */
static Extent measure(const char *text, size_t length, int most)
{
    static locale_t utf8;
    if (!utf8) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    }
    locale_t before = uselocale(utf8);
    Extent extent = {0};
    while (extent.bytes < length) {
        wchar_t character = 0;
        size_t left = length - extent.bytes;
        size_t step = mbrtowc(&character, text + extent.bytes, left, &(mbstate_t){0});
        int columns = wcwidth(character) < 0 ? 1 : wcwidth(character);
        if (step > left || columns > most - extent.columns) {
            break;
        }
        extent.bytes += step;
        extent.columns += columns;
    }
    uselocale(before);
    return extent;
}

int cmt_columns(Arena *arena, const char *text)
{
    text = cmt_text_printable(arena, text);
    return measure(text, strlen(text), INT32_MAX).columns;
}

const char *cmt_fit(Arena *arena, const char *text, int columns)
{
    text = cmt_text_printable(arena, text);
    size_t length = strlen(text);
    if (measure(text, length, columns).bytes == length) {
        return text;
    }
    int kept = (int)measure(text, length, columns - 1).bytes;
    return columns < 1 ? "" : cmt_arena_printf(arena, "%.*s…", kept, text);
}

/* A size such as "2 MiB" counts as one word. */
static size_t word_length(const char *text)
{
    size_t length = strcspn(text, " ");
    const char *next = text + length + (text[length] == ' ');
    bool after_digit = length > 0 && text[length - 1] >= '0' && text[length - 1] <= '9';
    bool is_unit = (next[0] == 'B' && strchr(" .,;:)", next[1])) ||
                   (next[0] && strncmp(next + 1, "iB", 2) == 0);
    return after_digit && is_unit ? length + 1 + strcspn(next, " ") : length;
}

/* The bytes of `text` that go on a line of `room` columns: one word at least. */
static size_t line_length(const char *text, int room)
{
    size_t length = word_length(text);
    room -= measure(text, length, INT32_MAX).columns;
    while (text[length]) {
        size_t gap = strspn(text + length, " ");
        size_t more = gap + word_length(text + length + gap);
        room -= measure(text + length, more, INT32_MAX).columns;
        if (room < 0 || more == gap) {
            break;
        }
        length += more;
    }
    return length;
}

void cmt_wrap(const Screen *screen, int column, int indent, Tone tone, const char *text)
{
    text = cmt_text_printable(screen->arena, text);
    for (int margin = 0;; margin = column = indent) {
        size_t length = line_length(text, screen->width - column);
        char *line = memcpy(cmt_arena_alloc(screen->arena, length + 1, 1), text, length);
        fprintf(screen->out, "%*s%s\n", margin, "", cmt_paint(screen, tone, line));
        text += length + strspn(text + length, " ");
        if (!*text) {
            return;
        }
    }
}

const char *cmt_shell_word(Arena *arena, const char *path)
{
    if (!strpbrk(path, " !\"#$&'()*;<>?[\\]^`{|}~")) {
        return path;
    }
    char *word = cmt_arena_alloc(arena, strlen(path) + 1, 4);
    char *end = stpcpy(word, "'");
    for (; *path; path++) {
        end = *path == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, path, 1);
    }
    *end = '\'';
    return word;
}
