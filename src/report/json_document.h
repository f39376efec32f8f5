/* JSON files of any of our formats, with the 64-bit integers that cJSON lacks. */
#ifndef CMT_JSON_DOCUMENT_H
#define CMT_JSON_DOCUMENT_H

#include "base/arena.h"
#include "base/units.h"

#include <cjson/cJSON.h>
#include <stdio.h>

/* Nesting is limited too, to CJSON_NESTING_LIMIT. */
#define CMT_JSON_MOST_BYTES (512 * CMT_MIB)

typedef struct {
    cJSON *root;
    char *text;
} JsonDocument;

/* Returns NULL, or a message that names the file and the cause. Free the document either way. */
const char *cmt_json_load(JsonDocument *document, Arena *arena, const char *path);
void cmt_json_free(JsonDocument *document);

/* The text of the top-level "schema" field, or NULL. */
const char *cmt_json_schema(const JsonDocument *document);

/* The exact value of a loaded node. False unless it is a whole number in the type's range;
 * one that a trip through a double rounded just past the range becomes the nearest within. */
bool cmt_json_to_signed(const cJSON *node, int64_t *value);
bool cmt_json_to_unsigned(const cJSON *node, uint64_t *value);

/* New nodes. CMT_UNKNOWN and NULL give null; `text` must outlive its node. */
cJSON *cmt_json_signed(int64_t value);
cJSON *cmt_json_unsigned(uint64_t value);
cJSON *cmt_json_text(const char *text);

/* Adds `child`, under a `name` that outlives it if `parent` is an object, and returns it.
 * Like the arena, it exits when memory has run out. */
cJSON *cmt_json_add(cJSON *parent, const char *name, cJSON *child);

/* Prints `root` and a newline, and deletes it. */
void cmt_json_print(FILE *out, cJSON *root, bool indented);

#endif
