#include "base/text.h"
#include "report/json.h"
#include "report/json_document.h"
#include "report/json_fields.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    int site_count, frame_count, module_count;
    const char *fault;
    const char *place; /* of the fault; it grows outwards as the calls return */
} Reader;

static bool read_field(Reader *reader, const Field *field, const cJSON *node, char *owner);

static bool refuse(Reader *reader, const char *fault)
{
    reader->fault = fault;
    return false;
}

static bool failed_in(Reader *reader, const char *name, size_t index)
{
    reader->place = name ? cmt_arena_printf(reader->arena, ".%s%s", name, reader->place)
                         : cmt_arena_printf(reader->arena, "[%zu]%s", index, reader->place);
    return false;
}

static bool read_number(Reader *reader, const Field *field, const cJSON *node, int64_t *value)
{
    if (!node) {
        *value = field->presence == ABSENT_IS_NULL ? CMT_UNKNOWN : 0;
        return true;
    }
    return cmt_json_to_signed(node, value) ||
           refuse(reader, "is not a whole number of at most 63 bits");
}

static bool read_index(Reader *reader, const Field *field, const cJSON *node, int64_t *index,
                       int count)
{
    if (!read_number(reader, field, node, index)) {
        return false;
    }
    return !node || (*index >= 0 && *index < count) ||
           refuse(reader, cmt_arena_printf(reader->arena, "is index %lld into a list of %d",
                                           (long long)*index, count));
}

/* Later versions may put any JSON into a finding's data: that is kept as its text. */
static void read_datum(Reader *reader, const cJSON *node, ReportDatum *datum)
{
    uint64_t large = 0;
    if (!node) {
        datum->number = CMT_UNKNOWN;
    } else if (cmt_json_to_unsigned(node, &large)) {
        datum->number = (int64_t)large;
        datum->is_unsigned = large > INT64_MAX;
    } else if (cJSON_IsString(node)) {
        datum->text = cmt_text_utf8(reader->arena, node->valuestring);
    } else if (!cmt_json_to_signed(node, &datum->number)) {
        char *json = cJSON_PrintUnformatted(node);
        datum->text = cmt_text_utf8(reader->arena, json);
        cJSON_free(json);
    }
}

static bool read_parts(Reader *reader, const Field *field, const cJSON *node, char *owner)
{
    for (const Field *part = field->parts; part->name; part++) {
        const cJSON *child = field->type == FIELD_TUPLE
                                 ? cJSON_GetArrayItem(node, (int)(part - field->parts))
                                 : cJSON_GetObjectItemCaseSensitive(node, part->name);
        if (!read_field(reader, part, child, owner)) {
            return failed_in(reader, part->name, 0);
        }
    }
    return true;
}

static bool read_items(Reader *reader, const Field *field, const cJSON *node, void *member)
{
    AnyList list = {.capacity = (size_t)cJSON_GetArraySize(node)};
    if (!node || list.capacity == 0) {
        return true;
    }
    list.items = cmt_arena_alloc(reader->arena, list.capacity, field->item_size);
    for (const cJSON *child = node->child; child; child = child->next, list.count++) {
        char *item = list.items + list.count * field->item_size;
        if (field->type == FIELD_MAP) {
            *(const char **)item = cmt_text_utf8(reader->arena, child->string);
        }
        if (!read_field(reader, field->parts, child, item)) {
            return failed_in(reader, child->string, list.count);
        }
    }
    memcpy(member, &list, sizeof list);
    return true;
}

static const char *wrong_type(FieldType type, const cJSON *node)
{
    switch (type) {
    case FIELD_BOOL:
        return cJSON_IsBool(node) ? NULL : "is not true or false";
    case FIELD_TEXT:
        return cJSON_IsString(node) ? NULL : "is not a string";
    case FIELD_OBJECT:
    case FIELD_MAP:
        return cJSON_IsObject(node) ? NULL : "is not an object";
    case FIELD_TUPLE:
    case FIELD_LIST:
        return cJSON_IsArray(node) ? NULL : "is not an array";
    default:
        return NULL;
    }
}

static bool read_field(Reader *reader, const Field *field, const cJSON *node, char *owner)
{
    node = cJSON_IsNull(node) ? NULL : node;
    if (!node && field->presence == REQUIRED) {
        return refuse(reader, "is missing");
    }
    const char *fault = node ? wrong_type(field->type, node) : NULL;
    if (fault) {
        return refuse(reader, fault);
    }
    void *member = owner + field->offset;
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = cJSON_IsTrue(node);
        return true;
    case FIELD_SIGNED:
        return read_number(reader, field, node, member);
    case FIELD_UNSIGNED:
        return !node || cmt_json_to_unsigned(node, member) ||
               refuse(reader, "is not a whole number from 0 to 2^64 - 1");
    case FIELD_SITE:
        return read_index(reader, field, node, member, reader->site_count);
    case FIELD_FRAME:
        return read_index(reader, field, node, member, reader->frame_count);
    case FIELD_MODULE:
        return read_index(reader, field, node, member, reader->module_count);
    case FIELD_TEXT:
        *(const char **)member =
            node ? cmt_text_utf8(reader->arena, node->valuestring) : field->fallback;
        return true;
    case FIELD_DATUM:
        read_datum(reader, node, member);
        return true;
    case FIELD_OBJECT:
    case FIELD_TUPLE:
        return read_parts(reader, field, node, member);
    default:
        return read_items(reader, field, node, member);
    }
}

static const char *schema_fault(Arena *arena, const char *schema)
{
    static const char family[] = "cumemtrace/";
    if (!schema) {
        return "not a cumemtrace report: it has no \"schema\" field";
    }
    if (strcmp(schema, CMT_REPORT_SCHEMA) == 0) {
        return NULL;
    }
    if (strncmp(schema, family, strlen(family)) == 0 &&
        strtol(schema + strlen(family), NULL, 10) > 1) {
        return cmt_arena_printf(arena,
                                "its schema \"%.80s\" is newer than \"" CMT_REPORT_SCHEMA
                                "\", which this version reads; upgrade cumemtrace",
                                schema);
    }
    return cmt_arena_printf(arena, "not a cumemtrace report: its schema is \"%.80s\"", schema);
}

static int length_of(const cJSON *root, const char *name)
{
    return cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(root, name));
}

static const char *content_fault(Report *report, const cJSON *root)
{
    Reader reader = {.arena = &report->arena,
                     .site_count = length_of(root, "sites"),
                     .frame_count = length_of(root, "frames"),
                     .module_count = length_of(root, "modules"),
                     .place = ""};
    const Field whole = {.type = FIELD_OBJECT, .parts = cmt_report_fields};
    if (!read_field(&reader, &whole, root, (char *)report)) {
        return cmt_arena_printf(reader.arena, "damaged report: %s %s", reader.place, reader.fault);
    }
    CMT_EACH (site, report->sites) {
        if (site->id != site - report->sites.items) {
            return cmt_arena_printf(reader.arena, "damaged report: .sites[%td].id is not its index",
                                    site - report->sites.items);
        }
    }
    ReportProcess *process = &report->process;
    if (!process->program) {
        process->program = process->command.count ? basename(process->command.items[0]) : "unknown";
    }
    return NULL;
}

static const char *from_json(Report *report, const JsonDocument *document, const char *path)
{
    const char *fault = schema_fault(&report->arena, cmt_json_schema(document));
    fault = fault ? fault : content_fault(report, document->root);
    return fault ? cmt_arena_printf(&report->arena, "%s: %s", path, fault) : NULL;
}

const char *cmt_report_read(Report *report, const char *path)
{
    JsonDocument document;
    const char *message = cmt_json_load(&document, &report->arena, path);
    message = message ? message : from_json(report, &document, path);
    cmt_json_free(&document);
    return message;
}
