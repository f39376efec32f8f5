/* Sizes as people type them: 40, 1.5GiB, 2,097,152, 20000000*256*8, 400000x6, 768KiBxN. */
#include "plan/script.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define NOT_A_SIZE "not a size; write it as 4096, 1.5GiB, 200MB or 1000*256*8"

enum {
    LONGEST_SIZE = 200 /* characters */
};

typedef struct {
    uint64_t value;
    bool is_int; /* a bare number that an int can hold */
    size_t end;  /* its offset in the expression */
} Factor;

/* The length of a mark that stands before exactly three digits, or 0. */
static size_t group_mark(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < CMT_COUNT(marks); i++) {
        size_t length = strlen(marks[i]);
        if (strncmp(text, marks[i], length) == 0 && strspn(text + length, DIGITS) == 3) {
            return length;
        }
    }
    return 0;
}

/* Takes the marks out of 2,097,152 or 2 097 152. What could be a decimal mark stays. */
static void ungroup(char *text, bool comma_groups)
{
    size_t lead = strspn(text, DIGITS);
    char *mark = text + lead;
    size_t length = lead >= 1 && lead <= 3 && *text != '0' ? group_mark(mark) : 0;
    size_t groups = 0;
    for (const char *at = mark; length && group_mark(at) && *at == *mark; at += length + 3) {
        if (group_mark(at) != length) {
            return;
        }
        groups++;
    }
    bool has_unit = strpbrk(mark, "kKmMgGtT") != NULL;
    if (groups == 1 && (*mark == '.' || (*mark == ',' && (!comma_groups || has_unit)))) {
        return;
    }
    for (; groups > 0; groups--, mark += 3) {
        memmove(mark, mark + length, strlen(mark + length) + 1);
    }
}

/* 4.4889E+04 has all its digits, but a spreadsheet may have rounded to get 3.14E+08. */
static const char *drop_exponent(char *mark, size_t decimals, const char *exponent)
{
    char *end = NULL;
    if (strtoull(exponent + 1, &end, 10) != decimals || *end) {
        return "exponent form may have lost digits; write the number in full";
    }
    memmove(mark, mark + 1, decimals);
    mark[decimals] = '\0';
    return NULL;
}

/* Bytes are whole, but a spreadsheet may show them as 4096.00 or 4096,00. */
static const char *drop_zero_decimals(char *text)
{
    char *mark = text + strspn(text, DIGITS);
    if ((*mark != '.' && *mark != ',') || mark == text) {
        return NULL;
    }
    size_t decimals = strspn(mark + 1, DIGITS);
    const char *rest = mark + 1 + decimals;
    rest += strspn(rest, " ");
    if (tolower((unsigned char)*rest) == 'e') {
        return drop_exponent(mark, decimals, rest);
    }
    if (*rest && strcasecmp(rest, "b") != 0) {
        return *mark == ',' ? "write decimals with a point, and thousands without a mark" : NULL;
    }
    if (decimals == 3 && mark - text <= 3 && *text != '0') {
        return "its mark may stand for thousands or for decimals; write the number without one";
    }
    if (strspn(mark + 1, "0") != decimals) {
        return "a number without a unit must be whole";
    }
    memmove(mark, rest, strlen(rest) + 1);
    return NULL;
}

static bool is_hexadecimal(const char *text)
{
    return strncasecmp(text, "0x", 2) == 0 && isxdigit((unsigned char)text[2]);
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);) {
        *--end = '\0';
    }
    return text;
}

static const char *parse_factor(char *text, bool comma_groups, Factor *factor)
{
    if (is_hexadecimal(text)) {
        char *end = NULL;
        errno = 0;
        factor->value = strtoull(text, &end, 16);
        factor->is_int = factor->value <= INT32_MAX;
        return *end ? NOT_A_SIZE : errno ? "larger than 2^64 - 1" : NULL;
    }
    ungroup(text, comma_groups);
    const char *fault = drop_zero_decimals(text);
    if (fault) {
        return fault;
    }
    const char *end = cmt_parse_size(text, &factor->value);
    if (!end && isdigit((unsigned char)*text)) {
        return "larger than 2^64 - 1";
    }
    if (!end || *end || (*text == '.' && !strpbrk(text, "kKmMgGtT"))) {
        return *text == '-' ? "a size cannot be negative" : NOT_A_SIZE;
    }
    factor->is_int = text[strspn(text, DIGITS)] == '\0' && factor->value <= INT32_MAX;
    return NULL;
}

/* What cudaMalloc gets if the first `int_count` factors are ints and the others size_t. */
static uint64_t product_in_c(const Factor *factors, size_t count, size_t int_count)
{
    uint64_t product = 1;
    for (size_t i = 0; i < count; i++) {
        product *= factors[i].value;
        product = i < int_count ? (uint64_t)(int64_t)(int32_t)product : product;
    }
    return product;
}

/* The last factor is usually a sizeof, which is 64 bits wide: try that reading first. */
static void note_wrap(Script *script, const char *text, const Factor *factors, size_t count,
                      uint64_t bytes)
{
    size_t ints = 0;
    while (ints < count && factors[ints].is_int) {
        ints++;
    }
    if (ints == count && product_in_c(factors, count, count - 1) != bytes) {
        ints--;
    }
    uint64_t wrapped = product_in_c(factors, count, ints);
    if (wrapped != bytes) {
        *CMT_PUSH(script->arena, script->wraps) = (IntWrap){
            .expression = cmt_arena_text(script->arena, text),
            .bytes = bytes,
            .wrapped_bytes = wrapped,
            .int_part = cmt_arena_printf(script->arena, "%.*s", (int)factors[ints - 1].end, text),
        };
    }
}

const char *cmt_script_size(Script *script, const char *text, bool comma_groups, uint64_t *bytes)
{
    char copy[LONGEST_SIZE + 1];
    if (snprintf(copy, sizeof copy, "%s", text) > LONGEST_SIZE) {
        return "a size may be at most 200 characters long";
    }
    Factor factors[LONGEST_SIZE / 2 + 1];
    size_t count = 0;
    *bytes = 1;
    for (char *rest = copy, *piece; (piece = strsep(&rest, "*"));) {
        piece = trimmed(piece);
        Factor factor = {.end = (size_t)(piece - copy) + strlen(piece)};
        const char *fault = parse_factor(piece, comma_groups, &factor);
        if (fault) {
            return fault;
        }
        if (__builtin_mul_overflow(*bytes, factor.value, bytes)) {
            return "larger than 2^64 - 1";
        }
        factors[count++] = factor;
    }
    note_wrap(script, text, factors, count, *bytes);
    return NULL;
}

/* Cuts off and returns what follows the x of SIZExCOUNT; NULL if there is none. */
static char *split_count(char *text)
{
    for (char *x = text; (x = strpbrk(x, "xX")); x++) {
        bool starts_number = x == text + 1 || (x > text + 1 && strchr("* ", x[-2]));
        if (!starts_number || !is_hexadecimal(x - 1)) {
            *x = '\0';
            return trimmed(x + 1);
        }
    }
    return NULL;
}

static const char *set_repeated(Script *script, uint64_t bytes)
{
    if (script->repeated_bytes) {
        return "only one size can have the count N";
    }
    script->repeated_bytes = bytes;
    return bytes ? NULL : "any number of empty requests fits";
}

static const char *add_repeats(Script *script, char *text, size_t place)
{
    char *count_text = split_count(text);
    uint64_t bytes = 0;
    const char *fault = cmt_script_size(script, trimmed(text), true, &bytes);
    if (fault || !count_text) {
        return fault ? fault : cmt_script_alloc(script, bytes, place);
    }
    if (strcasecmp(count_text, "n") == 0) {
        return set_repeated(script, bytes);
    }
    ungroup(count_text, true);
    if (!*count_text || count_text[strspn(count_text, DIGITS)]) {
        return "after the x comes a count, or N for as many as fit";
    }
    uint64_t count = strtoull(count_text, NULL, 10);
    if (count > CMT_PLAN_MOST_CALLS) {
        return "a plan takes at most 10,000,000 calls; the count N has no such limit";
    }
    for (; count > 0 && !fault; count--) {
        fault = cmt_script_alloc(script, bytes, place);
    }
    return fault;
}

const char *cmt_script_add_argument(Script *script, const char *argument, size_t place)
{
    const char *fault =
        add_repeats(script, trimmed(cmt_arena_text(script->arena, argument)), place);
    return fault ? cmt_arena_printf(script->arena, "'%.200s': %s", argument, fault) : NULL;
}
