/* A table of calls, as a script or a spreadsheet saves it. Rows are counted as a spreadsheet
 * counts them, from 1 and with the empty ones. */
#include "plan/script.h"

#include <string.h>
#include <strings.h>

/* The table lives in the arena of the function that adds to it. */
#define uthash_malloc(size) cmt_arena_alloc(arena, 1, size)
#define uthash_free(pointer, size) ((void)0)
/* Most ids are new, and the filter says so without a walk through cold memory. */
#define HASH_BLOOM 24
#include <uthash.h>

enum {
    OP,
    ID,
    BYTES,
    COLUMN_COUNT
};
static const char *const column_names[COLUMN_COUNT] = {"op", "id", "bytes"};

enum {
    MOST_TITLE_ROWS = 100
};

typedef struct {
    size_t allocation; /* an index into the script's calls */
    size_t freed_row;  /* 0 while it is live */
    UT_hash_handle hh;
} Name;

typedef struct {
    Script *script;
    Arena scratch;
    char *at;
    size_t row;
    char separator;
    size_t columns[COLUMN_COUNT];
    size_t width; /* the header's count of cells */
    Name *names;
} Reader;

/* The length of a space, a no-break space or a byte order mark at `text`, or 0. */
static size_t blank_at(const char *text, char separator)
{
    if (*text == ' ' || (*text == '\t' && separator != '\t')) {
        return 1;
    }
    return strncmp(text, "\u00a0", 2) == 0 ? 2 : strncmp(text, "\ufeff", 3) == 0 ? 3 : 0;
}

/* Unquotes and trims the next cell in place. NULL if its quote never closes. */
static const char *next_cell(Reader *reader, bool *ends_row)
{
    char *at = reader->at;
    while (blank_at(at, reader->separator)) {
        at += blank_at(at, reader->separator);
    }
    char *cell = at;
    char *to = at;
    char *end = at;
    bool quoted = *at == '"';
    for (at += quoted; *at && (quoted || (*at != reader->separator && !strchr("\r\n", *at)));) {
        size_t blank = blank_at(at, reader->separator);
        if (quoted && *at == '"' && *++at != '"') {
            quoted = false;
        } else if (!blank) {
            *to++ = *at++;
            end = to;
        } else {
            *to = ' ';
            to += to > cell;
            at += blank;
        }
    }
    *ends_row = *at != reader->separator;
    reader->at = at + (*at != '\0') + (at[0] == '\r' && at[1] == '\n');
    *end = '\0';
    return quoted ? NULL : cell;
}

/* How many of the columns the next row names, or -1 if it names one twice. */
static int match_header(Reader *reader)
{
    bool seen[COLUMN_COUNT] = {0};
    int found = 0;
    bool twice = false;
    reader->width = 0;
    for (bool ends_row = false; !ends_row; reader->width++) {
        const char *cell = next_cell(reader, &ends_row);
        for (int column = 0; cell && column < COLUMN_COUNT; column++) {
            if (strcasecmp(cell, column_names[column]) == 0) {
                twice |= seen[column];
                found += !seen[column];
                seen[column] = true;
                reader->columns[column] = reader->width;
            }
        }
    }
    return twice && found == COLUMN_COUNT ? -1 : found;
}

/* The header is the first line that some separator splits into all three names. */
static const char *find_header(Reader *reader)
{
    for (char *line = reader->at; *line && reader->row < MOST_TITLE_ROWS;) {
        reader->row++;
        size_t length = strcspn(line, "\r\n");
        char *next = line + length + (line[length] != '\0');
        next += line[length] == '\r' && *next == '\n';
        for (const char *separator = ",;\t|"; *separator; separator++) {
            reader->separator = *separator;
            reader->at = memcpy(CMT_NEW(&reader->scratch, char, length + 1), line, length);
            int found = match_header(reader);
            if (found == COLUMN_COUNT || found < 0) {
                reader->at = next;
                return found < 0 ? "the header names one of op, id and bytes twice" : NULL;
            }
        }
        line = next;
    }
    return "no header row names the columns op, id and bytes";
}

static const char *add_alloc(Reader *reader, Name *name, const char *const cells[COLUMN_COUNT])
{
    Script *script = reader->script;
    if (name && !name->freed_row) {
        return cmt_arena_printf(script->arena, "id '%.80s' is still live from row %u", cells[ID],
                                script->calls.items[name->allocation].place);
    }
    uint64_t bytes = 0;
    const char *fault = cmt_script_size(script, cells[BYTES], reader->separator == ',', &bytes);
    if (fault) {
        return cmt_arena_printf(script->arena, "bytes '%.80s': %s", cells[BYTES], fault);
    }
    if (!name) {
        Arena *arena = &reader->scratch;
        name = CMT_NEW(arena, Name, 1);
        HASH_ADD_KEYPTR(hh, reader->names, cells[ID], strlen(cells[ID]), name);
    }
    name->allocation = script->calls.count;
    name->freed_row = 0;
    return cmt_script_alloc(script, bytes, reader->row);
}

static const char *add_free(Reader *reader, Name *name, const char *id)
{
    Arena *arena = reader->script->arena;
    if (!name) {
        return cmt_arena_printf(arena, "unknown id '%.80s': no earlier row allocates it", id);
    }
    if (name->freed_row) {
        return cmt_arena_printf(arena, "double free of id '%.80s': row %zu freed it already", id,
                                name->freed_row);
    }
    name->freed_row = reader->row;
    return cmt_script_free(reader->script, name->allocation, reader->row);
}

static const char *add_call(Reader *reader, const char *const cells[COLUMN_COUNT])
{
    const char *op = cells[OP] + (strncasecmp(cells[OP], "cuda", 4) == 0 ? 4 : 0);
    bool is_free = strcasecmp(op, "free") == 0;
    if (!is_free && strcasecmp(op, "alloc") != 0 && strcasecmp(op, "malloc") != 0) {
        return cmt_arena_printf(reader->script->arena, "op '%.80s' is neither alloc nor free",
                                cells[OP]);
    }
    if (!*cells[ID]) {
        return "the id is empty";
    }
    Name *name = NULL;
    HASH_FIND_STR(reader->names, cells[ID], name);
    return is_free ? add_free(reader, name, cells[ID]) : add_alloc(reader, name, cells);
}

static const char *read_row(Reader *reader)
{
    const char *cells[COLUMN_COUNT] = {"", "", ""};
    reader->row++;
    bool ends_row = false;
    for (size_t index = 0; !ends_row; index++) {
        const char *cell = next_cell(reader, &ends_row);
        if (!cell) {
            return "a quote is never closed";
        }
        if (*cell && index >= reader->width) {
            return "it has more cells than the header; quote a number that holds a separator";
        }
        for (int column = 0; column < COLUMN_COUNT; column++) {
            cells[column] = reader->columns[column] == index ? cell : cells[column];
        }
    }
    bool empty = !*cells[OP] && !*cells[ID] && !*cells[BYTES];
    bool header_again = strcasecmp(cells[OP], "op") == 0 && strcasecmp(cells[ID], "id") == 0;
    return empty || header_again || *cells[OP] == '#' ? NULL : add_call(reader, cells);
}

const char *cmt_script_add_csv(Script *script, const char *path, char *text, size_t size)
{
    script->place_name = "row";
    Reader reader = {.script = script, .at = text};
    const char *fault = strlen(text) < size ? "it holds NUL bytes, as UTF-16 and workbooks do; "
                                              "save it as CSV in UTF-8"
                                            : find_header(&reader);
    if (fault) {
        fault = cmt_arena_printf(script->arena, "%s: %s", path, fault);
    }
    while (!fault && *reader.at) {
        const char *cause = read_row(&reader);
        if (cause) {
            fault = cmt_arena_printf(script->arena, "%s: row %zu: %s", path, reader.row, cause);
        }
    }
    if (!fault && !reader.names) {
        fault = cmt_arena_printf(script->arena, "%s: no call follows the header", path);
    }
    cmt_arena_free(&reader.scratch);
    return fault;
}
