#include "plan/profile_json.h"

#include "base/text.h"
#include "report/json_document.h"

static cJSON *text_or_null(Arena *arena, const char *text)
{
    return cmt_json_text(*text ? cmt_text_utf8(arena, text) : NULL);
}

cJSON *cmt_profile_json(Arena *arena, const Profile *profile)
{
    cJSON *root = cJSON_CreateObject();
    cmt_json_add(root, "schema", cmt_json_text(CMT_PROFILE_SCHEMA));
#define ADD_TEXT(field, label) cmt_json_add(root, #field, text_or_null(arena, profile->field));
#define ADD_FIGURE(field, label) cmt_json_add(root, #field, cmt_json_signed(profile->field));
    CMT_PROFILE_TEXTS(ADD_TEXT)
    cmt_json_add(root, "simulated", cJSON_CreateBool(profile->simulated));
    CMT_PROFILE_TRAITS(ADD_FIGURE)
    CMT_PROFILE_READINGS(ADD_FIGURE)
    return root;
}
