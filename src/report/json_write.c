#include "base/file.h"
#include "report/json.h"
#include "report/json_document.h"
#include "report/json_fields.h"

#include <string.h>

static cJSON *node_of(const Field *field, const char *owner);

static cJSON *add_parts(cJSON *parent, const Field *parts, const char *owner)
{
    for (const Field *part = parts; part->name; part++) {
        if (part->presence != ZERO_IS_ABSENT || *(const int64_t *)(owner + part->offset) != 0) {
            cmt_json_add(parent, part->name, node_of(part, owner));
        }
    }
    return parent;
}

static cJSON *add_items(cJSON *parent, const Field *field, const void *member)
{
    AnyList list;
    memcpy(&list, member, sizeof list);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * field->item_size;
        const char *name = field->type == FIELD_MAP ? *(const char *const *)item : NULL;
        cmt_json_add(parent, name, node_of(field->parts, item));
    }
    return parent;
}

static cJSON *datum_node(const ReportDatum *datum)
{
    if (datum->text) {
        return cmt_json_text(datum->text);
    }
    return datum->is_unsigned ? cmt_json_unsigned((uint64_t)datum->number)
                              : cmt_json_signed(datum->number);
}

static cJSON *node_of(const Field *field, const char *owner)
{
    const void *member = owner + field->offset;
    switch (field->type) {
    case FIELD_BOOL:
        return cJSON_CreateBool(*(const bool *)member);
    case FIELD_UNSIGNED:
        return cmt_json_unsigned(*(const uint64_t *)member);
    case FIELD_TEXT: {
        const char *text = *(const char *const *)member;
        return cmt_json_text(text ? text : field->fallback);
    }
    case FIELD_DATUM:
        return datum_node(member);
    case FIELD_OBJECT:
        return add_parts(cJSON_CreateObject(), field->parts, member);
    case FIELD_TUPLE:
        return add_parts(cJSON_CreateArray(), field->parts, member);
    case FIELD_LIST:
        return add_items(cJSON_CreateArray(), field, member);
    case FIELD_MAP:
        return add_items(cJSON_CreateObject(), field, member);
    default:
        return cmt_json_signed(*(const int64_t *)member);
    }
}

bool cmt_report_write(const Report *report, const char *path)
{
    cJSON *root = cJSON_CreateObject();
    cmt_json_add(root, "schema", cmt_json_text(CMT_REPORT_SCHEMA));
    add_parts(root, cmt_report_fields, (const char *)report);
    OutputFile file;
    if (!cmt_output_open(&file, path)) {
        cJSON_Delete(root);
        return false;
    }
    cmt_json_print(file.stream, root, false);
    return cmt_output_close(&file);
}
