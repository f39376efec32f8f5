#include "report/query.h"

#include "report/json_document.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const ReportSnapshot *cmt_device_moment(const ReportDevice *device, const char *moment)
{
    if (strcmp(moment, "peak") == 0) {
        return &device->peak;
    }
    if (strcmp(moment, "exit") == 0) {
        return &device->exit;
    }
    bool wants_oom = strcmp(moment, "oom") == 0;
    for (size_t i = device->snapshots.count; i-- > 0;) {
        const ReportSnapshot *snapshot = &device->snapshots.items[i];
        if (strcmp(snapshot->kind, wants_oom ? "oom" : "mark") == 0 &&
            (wants_oom || (snapshot->name && strcmp(snapshot->name, moment) == 0))) {
            return snapshot;
        }
    }
    return NULL;
}

const char *cmt_split_moment(Arena *arena, const char *argument, const char **moment)
{
    /* Paths and marks may both hold an @: the longest path that exists wins. */
    char *path = cmt_arena_text(arena, argument);
    *moment = NULL;
    while (access(path, F_OK) != 0) {
        char *at = strrchr(path, '@');
        if (!at) {
            at = strrchr(basename(argument), '@');
            *moment = at ? at + 1 : NULL;
            return at ? cmt_arena_printf(arena, "%.*s", (int)(at - argument), argument) : argument;
        }
        *at = '\0';
        *moment = argument + (at - path) + 1;
    }
    return path;
}

const char *cmt_choose_moment(Arena *arena, const char *argument, const char **path,
                              const char **moment)
{
    const char *suffix = NULL;
    *path = cmt_split_moment(arena, argument, &suffix);
    if (suffix && *moment && strcmp(suffix, *moment) != 0) {
        return cmt_arena_printf(arena, "'@%s' and '--at %s' name different moments", suffix,
                                *moment);
    }
    *moment = suffix ? suffix : *moment;
    return NULL;
}

static bool starts_as_report(const char *path)
{
    static const char opening[] = "{\"schema\":\"cumemtrace/";
    char head[sizeof opening] = {0};
    FILE *file = fopen(path, "rbe");
    bool matches = file && fread(head, 1, sizeof head - 1, file) && strcmp(head, opening) == 0;
    if (file) {
        fclose(file);
    }
    return matches;
}

static bool is_other_json(const char *path)
{
    Arena arena = {0};
    JsonDocument document;
    bool other = false;
    if (!cmt_json_load(&document, &arena, path)) {
        const char *schema = cmt_json_schema(&document);
        other = schema ? strncmp(schema, "cumemtrace/", strlen("cumemtrace/")) != 0
                       : !cJSON_HasObjectItem(document.root, "tool_version") ||
                             !cJSON_HasObjectItem(document.root, "devices");
    }
    cmt_json_free(&document);
    cmt_arena_free(&arena);
    return other;
}

static bool may_be_report(const char *path)
{
    struct stat file;
    struct stat output;
    if (stat(path, &file) != 0) {
        return true;
    }
    /* With `> DIR/result.json`, the shell has already made an empty file. */
    bool is_our_output = fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
                         output.st_ino == file.st_ino;
    return S_ISREG(file.st_mode) && !is_our_output &&
           (starts_as_report(path) || !is_other_json(path));
}

static int has_json_name(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcasecmp(extension, ".json") == 0;
}

const char *cmt_list_reports(Arena *arena, const char *path, TextList *paths)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        *CMT_PUSH(arena, *paths) = path;
        return NULL;
    }
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, has_json_name, versionsort);
    if (count < 0) {
        return cmt_arena_printf(arena, "%s: %s", path, strerror(errno));
    }
    size_t before = paths->count;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *file = cmt_arena_printf(arena, "%s%s%s", path, slash, entries[i]->d_name);
        if (may_be_report(file)) {
            *CMT_PUSH(arena, *paths) = file;
        }
        free(entries[i]);
    }
    free(entries);
    return paths->count > before
               ? NULL
               : cmt_arena_printf(arena, "%s: no report (*.json) in this directory", path);
}
