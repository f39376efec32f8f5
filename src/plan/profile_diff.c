#include "plan/profile_diff.h"

#include "base/file.h"
#include "diff/page.h"
#include "plan/byte_table.h"
#include "plan/profile_json.h"
#include "report/json_document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *field, *label;
    const char *old_text, *new_text;
    int64_t change_bytes; /* unknown for a text, and where either side is */
} Change;

typedef struct {
    Arena *arena;
    Profile old, new;
    CMT_LIST(Change) changes;
    CMT_LIST(const char *) notes;
} Comparison;

bool cmt_is_profile(const char *argument)
{
    struct stat status;
    if (stat(argument, &status) != 0) {
        return cmt_profile_builtin(&(Profile){0}, argument);
    }
    size_t size = 0;
    char *text =
        S_ISREG(status.st_mode) ? cmt_file_read(argument, CMT_PROFILE_MOST_BYTES, &size) : NULL;
    cJSON *root = text ? cJSON_Parse(text) : NULL;
    const char *schema = cJSON_GetStringValue(cJSON_GetObjectItem(root, "schema"));
    bool is_profile =
        schema && strncmp(schema, CMT_PROFILE_FAMILY, strlen(CMT_PROFILE_FAMILY)) == 0;
    cJSON_Delete(root);
    free(text);
    return is_profile;
}

static void compare_texts(Comparison *pair, const char *field, const char *label, const char *old,
                          const char *new)
{
    if (strcmp(old, new) != 0) {
        *CMT_PUSH(pair->arena, pair->changes) =
            (Change){field, label, *old ? old : "unknown", *new ? new : "unknown", CMT_UNKNOWN};
    }
}

static void compare_figures(Comparison *pair, const char *field, const char *label, int64_t old,
                            int64_t new)
{
    if (old != new) {
        *CMT_PUSH(pair->arena, pair->changes) =
            (Change){field, label, cmt_signed_grouped(pair->arena, old),
                     cmt_signed_grouped(pair->arena, new),
                     old == CMT_UNKNOWN || new == CMT_UNKNOWN ? CMT_UNKNOWN : new - old};
    }
}

static void compare(Comparison *pair)
{
#define COMPARE_TEXTS(field, label)                                                                \
    compare_texts(pair, #field, label, pair->old.field, pair->new.field);
#define COMPARE_FIGURES(field, label)                                                              \
    compare_figures(pair, #field, label, pair->old.field, pair->new.field);
    CMT_PROFILE_TEXTS(COMPARE_TEXTS)
    size_t text_changes = pair->changes.count;
    CMT_PROFILE_TRAITS(COMPARE_FIGURES)
    if (pair->changes.count == text_changes) {
        *CMT_PUSH(pair->arena, pair->notes) = "No figure differs.";
    }
    if (pair->old.simulated || pair->new.simulated) {
        *CMT_PUSH(pair->arena, pair->notes) = pair->old.simulated == pair->new.simulated
                                                  ? "Both profiles are simulated."
                                                  : "One profile is simulated.";
    }
    if (pair->old.context_bytes != pair->new.context_bytes &&
        (pair->old.other_processes_bytes != 0 || pair->new.other_processes_bytes != 0)) {
        *CMT_PUSH(pair->arena, pair->notes) =
            "A card may have been shared when it was probed, which changes the context's figure.";
    }
}

static const char *change_text(Arena *arena, const Change *change)
{
    int64_t bytes = change->change_bytes;
    return bytes == CMT_UNKNOWN
               ? ""
               : cmt_arena_printf(arena, "%s%s", bytes > 0 ? "+" : "", cmt_bytes(bytes).text);
}

static void print_page(FILE *out, const Comparison *pair, bool markdown)
{
    static const TableColumn columns[] = {{.title = ""},
                                          {"old", .right = true, .shrinks = true},
                                          {"new", .right = true, .shrinks = true},
                                          {"change", .right = true}};
    Page page = {cmt_screen_open(pair->arena, out), .markdown = markdown};
    cmt_page_heading(&page, TONE_BOLD, "What differs between the profiles");
    Table table = {&page.screen, .indent = 2, .columns = columns,
                   .column_count = CMT_COUNT(columns)};
    CMT_EACH (change, pair->changes) {
        cmt_table_cell(&table, TONE_PLAIN, change->label);
        cmt_table_cell(&table, TONE_PLAIN, change->old_text);
        cmt_table_cell(&table, TONE_PLAIN, change->new_text);
        cmt_table_cell(&table, TONE_BOLD, change_text(pair->arena, change));
    }
    if (pair->changes.count > 0) {
        cmt_page_table(&page, &table);
    }
    CMT_EACH (note, pair->notes) {
        cmt_page_item(&page, *note);
    }
}

/* Cards and versions have plain ASCII names; any other byte is spelled out. */
static const char *escaped(Arena *arena, const char *text)
{
    char *copy = CMT_NEW(arena, char, strlen(text) * strlen("&#127;") + 1);
    for (char *end = copy; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        end += sprintf(end,
                       !isprint(byte)        ? "\\x%02x"
                       : strchr("<>&", byte) ? "&#%d;"
                                             : "%c",
                       byte);
    }
    return copy;
}

static void print_junit(FILE *out, const Comparison *pair)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
          "<testsuite name=\"cumemtrace diff\" tests=\"1\" failures=\"0\" errors=\"0\">\n"
          "<testcase classname=\"cumemtrace\" name=\"profiles\"><system-out>\n",
          out);
    CMT_EACH (change, pair->changes) {
        fprintf(out, "%s: %s to %s\n", change->label, escaped(pair->arena, change->old_text),
                escaped(pair->arena, change->new_text));
    }
    CMT_EACH (note, pair->notes) {
        fprintf(out, "%s\n", *note);
    }
    fputs("</system-out></testcase>\n</testsuite>\n</testsuites>\n", out);
}

static void print_json(FILE *out, const Comparison *pair)
{
    cJSON *root = cJSON_CreateObject();
    cmt_json_add(root, "schema", cmt_json_text("cumemtrace-profile-diff/1"));
    cmt_json_add(root, "old", cmt_profile_json(pair->arena, &pair->old));
    cmt_json_add(root, "new", cmt_profile_json(pair->arena, &pair->new));
    cJSON *changes = cmt_json_add(root, "changes", cJSON_CreateArray());
    CMT_EACH (change, pair->changes) {
        cJSON *item = cmt_json_add(changes, NULL, cJSON_CreateObject());
        cmt_json_add(item, "field", cmt_json_text(change->field));
        cmt_json_add(item, "change_bytes", cmt_json_signed(change->change_bytes));
    }
    cmt_json_print(out, root, true);
}

const char *cmt_profile_diff(Arena *arena, const char *old_argument, const char *new_argument,
                             const char *format, FILE *out)
{
    Comparison pair = {.arena = arena};
    char error[4096];
    if (!cmt_profile_load(&pair.old, old_argument, error, sizeof error) ||
        !cmt_profile_load(&pair.new, new_argument, error, sizeof error)) {
        return cmt_arena_text(arena, error);
    }
    compare(&pair);
    if (strcmp(format, "json") == 0) {
        print_json(out, &pair);
    } else if (strcmp(format, "junit") == 0) {
        print_junit(out, &pair);
    } else {
        print_page(out, &pair, strcmp(format, "markdown") == 0);
    }
    return NULL;
}
