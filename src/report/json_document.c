#include "report/json_document.h"

#include "base/file.h"

#include <errno.h>
#include <error.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

#define BLANKS " \t\r\n"

/* From a string's opening quote to just past its closing one, or to the end of the text. */
static char *skip_string(char *at)
{
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
    }
    return at + (*at == '"');
}

/* Points each number's valuestring at its digits. Nodes and digits come in the same order. */
static void attach_digits(cJSON *node, char **cursor)
{
    for (; node; node = node->next) {
        if (cJSON_IsNumber(node)) {
            char *at = *cursor;
            while (*(at += strcspn(at, "\"-0123456789")) == '"') {
                at = skip_string(at);
            }
            node->valuestring = at;
            node->type |= cJSON_IsReference;
            *cursor = at + strspn(at, "+-.0123456789eE");
        }
        attach_digits(node->child, cursor);
    }
}

/* How many brackets are open at `end`. */
static long depth_at(char *text, const char *end)
{
    long depth = 0;
    while (text < end && *text) {
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        text = *text == '"' ? skip_string(text) : text + 1;
    }
    return depth;
}

static const char *syntax_fault(Arena *arena, char *text, size_t size, const char *stop)
{
    const char *start = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    start += strspn(start, BLANKS);
    if (start == text + size) {
        return "the file is empty";
    }
    if (strncmp(text, "CMTJRNL", 7) == 0) {
        return "this is a journal; 'cumemtrace snapshot' makes a report of it";
    }
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0 ||
        (size > 1 && (memcmp(text, "{\0", 2) == 0 || memcmp(text, "\0{", 2) == 0))) {
        return "the text is UTF-16; save it as UTF-8";
    }
    if (*start != '{' && *start != '[') {
        return "this is not JSON";
    }
    if (depth_at(text, stop) >= CJSON_NESTING_LIMIT) {
        return cmt_arena_printf(arena, "the JSON is nested more than %d deep", CJSON_NESTING_LIMIT);
    }
    size_t line = 1;
    for (const char *at = text; at < stop; at++) {
        line += *at == '\n';
    }
    /* A cut leaves brackets open, and the parser stops in the last token. */
    char *token = text + (stop - text) - (stop > text && stop[-1] == '"');
    char *after = *token == '"' ? skip_string(token) : token + 1;
    bool cut = depth_at(text, text + size) > 0 && (after >= text + size || !strpbrk(after, ",}]"));
    return cut ? cmt_arena_printf(arena, "the JSON is truncated after %zu bytes", size)
               : cmt_arena_printf(arena, "invalid JSON on line %zu, at byte %td of the file", line,
                                  stop - text + 1);
}

const char *cmt_json_load(JsonDocument *document, Arena *arena, const char *path)
{
    size_t size = 0;
    char *text = cmt_file_read(path, CMT_JSON_MOST_BYTES, &size);
    *document = (JsonDocument){.text = text};
    if (!text) {
        return errno == EFBIG ? cmt_arena_printf(arena, "%s: the file is over the limit of %s",
                                                 path, cmt_bytes(CMT_JSON_MOST_BYTES).text)
                              : cmt_arena_printf(arena, "%s: %s", path, strerror(errno));
    }
    /* cJSON takes a NUL for a blank, so it gets the text up to the first one. */
    size_t length = strlen(text);
    const char *stop = text;
    document->root = cJSON_ParseWithLengthOpts(text, length + 1, &stop, true);
    if (!document->root || length < size) {
        return cmt_arena_printf(arena, "%s: %s", path, syntax_fault(arena, text, size, stop));
    }
    attach_digits(document->root, &text);
    return NULL;
}

void cmt_json_free(JsonDocument *document)
{
    cJSON_Delete(document->root);
    free(document->text);
    *document = (JsonDocument){0};
}

const char *cmt_json_schema(const JsonDocument *document)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(document->root, "schema"));
}

static bool to_whole(const cJSON *node, long double lowest, long double highest, long double *value)
{
    if (!cJSON_IsNumber(node) || node->valuedouble < (double)lowest ||
        node->valuedouble > (double)highest || node->valuedouble != floor(node->valuedouble)) {
        return false;
    }
    *value = fabs(node->valuedouble) < 0x1p53
                 ? node->valuedouble
                 : fmaxl(lowest, fminl(highest, strtold(node->valuestring, NULL)));
    return true;
}

bool cmt_json_to_signed(const cJSON *node, int64_t *value)
{
    long double whole = 0;
    bool fits = to_whole(node, -INT64_MAX, INT64_MAX, &whole);
    *value = (int64_t)whole;
    return fits;
}

bool cmt_json_to_unsigned(const cJSON *node, uint64_t *value)
{
    long double whole = 0;
    bool fits = to_whole(node, 0, UINT64_MAX, &whole);
    *value = (uint64_t)whole;
    return fits;
}

cJSON *cmt_json_signed(int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return value == CMT_UNKNOWN ? cJSON_CreateNull() : cJSON_CreateRaw(digits);
}

cJSON *cmt_json_unsigned(uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    return cJSON_CreateRaw(digits);
}

cJSON *cmt_json_text(const char *text)
{
    return text ? cJSON_CreateStringReference(text) : cJSON_CreateNull();
}

static _Noreturn void out_of_memory(void)
{
    error(0, 0, "out of host memory");
    exit(2);
}

cJSON *cmt_json_add(cJSON *parent, const char *name, cJSON *child)
{
    if (!(cJSON_IsObject(parent) ? cJSON_AddItemToObjectCS(parent, name, child)
                                 : cJSON_AddItemToArray(parent, child))) {
        out_of_memory();
    }
    return child;
}

void cmt_json_print(FILE *out, cJSON *root, bool indented)
{
    char *text = indented ? cJSON_Print(root) : cJSON_PrintUnformatted(root);
    if (!text) {
        out_of_memory();
    }
    fprintf(out, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(root);
}
