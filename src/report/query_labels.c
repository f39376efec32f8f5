#include "report/query.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static size_t prefix_length(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (is_name_character(at[length])) {
        length++;
    }
    return length;
}

/* The length of the bracketed group that starts at `at`. */
static size_t group_length(const char *at)
{
    size_t length = 0;
    for (long parentheses = 0, others = 0; at[length];) {
        char character = at[length++];
        parentheses += (character == '(') - (character == ')');
        /* Between parentheses, or in "(1)<(2)", < and > are operators. */
        if (parentheses == 0 && !(character == '<' && length > 1 && at[length - 2] == ')')) {
            others += !!strchr("<[", character) - !!strchr(">]", character);
        }
        if (parentheses <= 0 && others <= 0) {
            break;
        }
    }
    return length;
}

/* The length of what is kept whole at `at`: a word, or a name made of brackets or blanks. */
static size_t name_length(const char *at, bool starts_name)
{
    size_t length = word_length(at);
    if (length == strlen("operator") && prefix_length(at, "operator")) {
        const char *sign = at + length;
        if (prefix_length(sign, "()") || prefix_length(sign, "[]")) {
            return length + 2;
        }
        return length + (*sign == ' ' ? strcspn(sign, "(") : strspn(sign, "+-*/%^&|~!=<>,"));
    }
    if (starts_name && (*at == '<' || prefix_length(at, "(anonymous namespace)"))) {
        return group_length(at); /* also Python's <module> */
    }
    return length;
}

const char *cmt_short_function(Arena *arena, const char *function)
{
    if (!function) {
        return NULL;
    }
    char *name = cmt_arena_alloc(arena, strlen(function) + 1, 1);
    char *end = name;
    for (const char *at = function; *at;) {
        size_t kept = name_length(at, end == name || end[-1] == ':' || end[-1] == '.');
        if (kept) {
            end = mempcpy(end, at, kept);
            at += kept;
        } else if (strchr("<([", *at)) {
            at += group_length(at);
        } else if (*at != ' ') {
            *end++ = *at++;
        } else {
            at++;
            size_t qualifier =
                prefix_length(at, "const") + prefix_length(at, "volatile") + strspn(at, "&");
            if (qualifier && !is_name_character(at[qualifier])) {
                at += qualifier;
            } else if (*at != '[' && *at != '<') {
                end = name; /* that was the return type */
            }
        }
    }
    *end = '\0';
    return *name ? name : function;
}

const char *cmt_frame_label(Arena *arena, const Report *report, int64_t frame)
{
    if (frame == CMT_UNKNOWN) {
        return "(no stack)";
    }
    const ReportFrame *at = &report->frames.items[frame];
    const char *function = cmt_short_function(arena, at->function);
    if (at->file) {
        const char *place =
            at->line > 0 ? cmt_arena_printf(arena, "%s:%" PRId64, basename(at->file), at->line)
                         : basename(at->file);
        return function ? cmt_arena_printf(arena, "%s in %s", place, function) : place;
    }
    if (at->module == CMT_UNKNOWN) {
        return function ? function : "(unknown code)";
    }
    const char *place = basename(report->modules.items[at->module].path);
    if (at->offset != CMT_UNKNOWN) {
        place = cmt_arena_printf(arena, "%s+0x%" PRIx64, place, (uint64_t)at->offset);
    }
    return function ? cmt_arena_printf(arena, "%s (%s)", function, place) : place;
}

const char *cmt_site_label(Arena *arena, const Report *report, int64_t site)
{
    if (site == CMT_UNKNOWN) {
        return "(no site)";
    }
    const ReportSite *at = &report->sites.items[site];
    if (at->location != CMT_UNKNOWN || at->stack.count > 0) {
        return cmt_frame_label(arena, report,
                               at->location != CMT_UNKNOWN ? at->location : at->stack.items[0]);
    }
    if (!at->api) {
        return cmt_arena_printf(arena, "(%s)", at->kind);
    }
    return at->library ? cmt_arena_printf(arena, "(in %s)", at->library) : "(no stack)";
}
