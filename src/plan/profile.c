#include "plan/profile.h"

#include "base/file.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Far above any card, and low enough that cJSON reads and prints a figure exactly. */
#define LARGEST_FIGURE 0x1p49
/* The model keeps a list for each possible size of hole. */
#define MOST_HOLE_SIZES 65536

const char *cmt_profile_fault(const Profile *profile)
{
    if (profile->alignment_bytes <= 0 || profile->block_bytes <= 0 ||
        profile->large_step_bytes <= 0) {
        return "alignment_bytes, block_bytes and large_step_bytes must each be above 0";
    }
    if (profile->block_bytes % profile->alignment_bytes != 0 ||
        profile->large_step_bytes % profile->alignment_bytes != 0) {
        return "block_bytes and large_step_bytes must be multiples of alignment_bytes";
    }
    if (profile->block_bytes / profile->alignment_bytes > MOST_HOLE_SIZES) {
        return "block_bytes may be at most 65,536 times alignment_bytes";
    }
    if (profile->context_bytes < 0 || profile->context_bytes > profile->cuda_total_bytes) {
        return "context_bytes and cuda_total_bytes must be given, and the context must fit";
    }
    return NULL;
}

static bool read_text(const cJSON *item, char text[CMT_PROFILE_TEXT_SIZE])
{
    snprintf(text, CMT_PROFILE_TEXT_SIZE, "%s", cJSON_IsString(item) ? item->valuestring : "");
    return !item || cJSON_IsNull(item) || cJSON_IsString(item);
}

static bool read_figure(const cJSON *item, int64_t *figure)
{
    *figure = CMT_UNKNOWN;
    if (!cJSON_IsNumber(item) || item->valuedouble < 0 || item->valuedouble > LARGEST_FIGURE) {
        return !item || cJSON_IsNull(item);
    }
    *figure = (int64_t)item->valuedouble;
    return (double)*figure == item->valuedouble;
}

static const char *read_fields(Profile *profile, const cJSON *root)
{
    const char *schema = cJSON_GetStringValue(cJSON_GetObjectItem(root, "schema"));
    if (!schema || strncmp(schema, CMT_PROFILE_FAMILY, strlen(CMT_PROFILE_FAMILY)) != 0) {
        return "not a profile; 'cumemtrace probe' writes one";
    }
    if (strcmp(schema, CMT_PROFILE_SCHEMA) != 0) {
        return "its schema is not " CMT_PROFILE_SCHEMA "; it needs a newer cumemtrace";
    }
#define READ_TEXT(field, label)                                                                    \
    if (!read_text(cJSON_GetObjectItem(root, #field), profile->field)) {                           \
        return #field " must be a string or null";                                                 \
    }
#define READ_FIGURE(field, label)                                                                  \
    if (!read_figure(cJSON_GetObjectItem(root, #field), &profile->field)) {                        \
        return #field " must be a whole number from 0 to 2^49, or null";                           \
    }
    CMT_PROFILE_TEXTS(READ_TEXT)
    CMT_PROFILE_TRAITS(READ_FIGURE)
    CMT_PROFILE_READINGS(READ_FIGURE)
    profile->simulated = cJSON_IsTrue(cJSON_GetObjectItem(root, "simulated"));
    return cmt_profile_fault(profile);
}

static const char *parse(Profile *profile, const char *json)
{
    cJSON *root = cJSON_ParseWithOpts(json, NULL, true);
    const char *fault = root ? read_fields(profile, root) : "not valid JSON in UTF-8, or cut short";
    cJSON_Delete(root);
    return fault;
}

bool cmt_profile_builtin(Profile *profile, const char *name)
{
    for (const BuiltinProfile *each = cmt_builtin_profiles; each->name; each++) {
        if (!parse(profile, each->json) &&
            (strcasecmp(name, each->name) == 0 || strcasecmp(name, profile->name) == 0)) {
            return true;
        }
    }
    return false;
}

static void explain_missing(const char *name, char *error, size_t error_size)
{
    char names[256] = "";
    for (const BuiltinProfile *each = cmt_builtin_profiles; each->name; each++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", each->name);
    }
    snprintf(error, error_size,
             "'%s' is neither a file nor a built-in profile (%s); 'cumemtrace probe' makes one",
             name, names);
}

bool cmt_profile_load(Profile *profile, const char *name_or_path, char *error, size_t error_size)
{
    if (cmt_profile_builtin(profile, name_or_path)) {
        return true;
    }
    size_t size = 0;
    char *json = cmt_file_read(name_or_path, CMT_PROFILE_MOST_BYTES, &size);
    if (!json && errno == ENOENT) {
        explain_missing(name_or_path, error, error_size);
        return false;
    }
    const char *fault = json             ? parse(profile, json)
                        : errno == EFBIG ? "not a profile: it is larger than 1 MiB"
                                         : strerror(errno);
    free(json);
    if (fault) {
        snprintf(error, error_size, "%s: %s", name_or_path, fault);
    }
    return !fault;
}
