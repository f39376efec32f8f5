#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static ShortText scaled(const char *sign, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    while (unit < 6 && bytes >> (10 * (unit + 1))) {
        unit++;
    }
    /* What would round to 1024.0 of one unit is 1.00 of the next. */
    if (unit > 0 && unit < 6 &&
        (double)bytes / (double)(UINT64_C(1) << (10 * unit)) >= (unit >= 3 ? 1023.995 : 1023.95)) {
        unit++;
    }
    uint64_t one = UINT64_C(1) << (10 * unit);
    int decimals = bytes % one == 0 ? 0 : unit >= 3 ? 2 : 1;
    ShortText out;
    snprintf(out.text, sizeof out.text, "%s%.*f %s", sign, decimals, (double)bytes / (double)one,
             units[unit]);
    return out;
}

ShortText cmt_bytes(int64_t bytes)
{
    if (bytes == CMT_UNKNOWN) {
        return (ShortText){"unknown"};
    }
    return bytes < 0 ? scaled("-", (uint64_t)-bytes) : scaled("", (uint64_t)bytes);
}

ShortText cmt_request_bytes(uint64_t bytes)
{
    return scaled("", bytes);
}

ShortText cmt_grouped(uint64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    ShortText out = {{0}};
    char *end = out.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0) {
            *end++ = ',';
        }
        *end++ = digits[i];
    }
    return out;
}

static const char *parse_unit(const char *text, uint64_t *unit)
{
    static const char prefixes[] = "kmgt";
    const char *at = text + strspn(text, " ");
    const char *prefix = *at ? strchr(prefixes, tolower((unsigned char)*at)) : NULL;
    *unit = 1;
    if (!prefix) {
        return tolower((unsigned char)*at) == 'b' ? at + 1 : text;
    }
    at++;
    uint64_t step = tolower((unsigned char)*at) == 'b' ? 1000 : 1024;
    for (const char *power = prefixes; power <= prefix; power++) {
        *unit *= step;
    }
    at += tolower((unsigned char)*at) == 'i';
    return at + (tolower((unsigned char)*at) == 'b');
}

const char *cmt_parse_size(const char *text, uint64_t *bytes)
{
    /* 24 digits times the largest unit still fit 128 bits. */
    enum {
        MOST_DIGITS = 24
    };
    unsigned __int128 number = 0;
    unsigned __int128 divisor = 1;
    int digits = 0;
    bool past_point = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !past_point); text++) {
        if (*text == '.') {
            past_point = true;
        } else if (++digits <= MOST_DIGITS) {
            number = number * 10 + (unsigned)(*text - '0');
            divisor *= past_point ? 10 : 1;
        }
    }
    uint64_t unit = 1;
    text = parse_unit(text, &unit);
    number = (number * unit + divisor - 1) / divisor;
    if (digits == 0 || digits > MOST_DIGITS || number > UINT64_MAX) {
        return NULL;
    }
    *bytes = (uint64_t)number;
    return text;
}
