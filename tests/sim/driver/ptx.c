#include "driver/ptx.h"

#include "driver/driver.h"

#include <ctype.h>

/* A word, or one character of punctuation; empty at the end of the text. */
typedef struct {
    const char *start;
    size_t length;
} Token;

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static const char *skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, "//", 2) == 0) {
            text += strcspn(text, "\n");
        } else if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

static Token next(Token token)
{
    const char *start = skip_blanks(token.start + token.length), *end = start;
    while (in_word(*end)) {
        end++;
    }
    return (Token){start, end > start ? (size_t)(end - start) : *start != '\0'};
}

static bool is(Token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

static char *copy(Token token)
{
    return memcpy(cmt_zeroed(token.length + 1, 1), token.start, token.length);
}

/* Reads what follows the state space in `.local .align 4 .b8 name[16][4];`. */
static uint64_t read_variable(Token token, Token *name)
{
    uint64_t size = 1;
    for (token = next(token); *token.start == '.' || isdigit(*token.start); token = next(token)) {
        if (*token.start == '.' && token.length > 2 && isdigit(token.start[2])) {
            uint64_t number = strtoull(token.start + 2, NULL, 10);
            size *= token.start[1] == 'v' ? number : number / 8;
        }
    }
    *name = token;
    for (token = next(token); is(token, "["); token = next(next(next(token)))) {
        size *= strtoull(next(token).start, NULL, 0);
    }
    return size;
}

static size_t count_of(const char *text, const char *word)
{
    size_t count = 0;
    for (; (text = strstr(text, word)); text++) {
        count++;
    }
    return count;
}

static void add_global(Ptx *ptx, Token token)
{
    Token name;
    uint64_t size = read_variable(token, &name);
    ptx->globals[ptx->global_count++] = (PtxGlobal){copy(name), ptx->global_bytes, size};
    ptx->global_bytes += round_up(size, ALIGNMENT);
}

bool cmt_ptx_read(const char *text, Ptx *ptx)
{
    Token token = next((Token){text, 0}), name;
    if (!is(token, ".version")) {
        return false;
    }
    *ptx = (Ptx){.entries = cmt_zeroed(count_of(text, ".entry"), sizeof(PtxEntry)),
                 .globals = cmt_zeroed(count_of(text, ".global"), sizeof(PtxGlobal))};
    PtxEntry elsewhere = {0}, *entry = &elsewhere;
    for (int braces = 0, parentheses = 0; token.length; token = next(token)) {
        braces += is(token, "{") - is(token, "}");
        parentheses += is(token, "(") - is(token, ")");
        if (is(token, ".entry")) {
            entry = &ptx->entries[ptx->entry_count++];
            entry->name = copy(next(token));
        } else if (is(token, "}") && !braces) {
            entry = &elsewhere;
        } else if (is(token, ".local") && !parentheses) {
            entry->frame_bytes += read_variable(token, &name);
        } else if (is(token, ".global") && !parentheses) {
            add_global(ptx, token);
        } else if (is(token, "malloc")) {
            ptx->uses_malloc = entry->calls_malloc = true;
        }
        ptx->uses_printf |= is(token, "vprintf");
        ptx->uses_assert |= is(token, "__assertfail");
    }
    return true;
}

void cmt_ptx_free(Ptx *ptx)
{
    for (size_t i = 0; i < ptx->entry_count; i++) {
        free(ptx->entries[i].name);
    }
    for (size_t i = 0; i < ptx->global_count; i++) {
        free(ptx->globals[i].name);
    }
    free(ptx->entries);
    free(ptx->globals);
}
