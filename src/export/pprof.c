/* pprof's profile.proto, uncompressed.
 *
 * Protocol buffers let the items of different repeated fields come in any order, so each string
 * and location is written when it is first needed. */
#include "export/export.h"

#include "base/table.h"
#include "base/text.h"
#include "report/query.h"

#include <inttypes.h>

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_COMMENT = 13, PROFILE_DEFAULT_SAMPLE_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES,
       MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };
enum { ONLY_MAPPING = 1 };
/* clang-format on */

typedef CMT_LIST(uint8_t) Message;

typedef struct {
    int64_t index;
    UT_hash_handle hh;
} KnownString;

typedef struct {
    const ExportJob *job;
    Arena *arena;
    Message message;
    KnownString *strings;
    int64_t string_count, location_count;
    int64_t *frame_locations; /* 0 until written */
} Profile;

static void put_varint(Arena *arena, Message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *CMT_PUSH(arena, *message) = (uint8_t)(value | 0x80);
    }
    *CMT_PUSH(arena, *message) = (uint8_t)value;
}

static void put_number(Arena *arena, Message *message, unsigned field, int64_t value)
{
    put_varint(arena, message, field << 3 | WIRE_VARINT);
    put_varint(arena, message, (uint64_t)value);
}

static void put_bytes(Arena *arena, Message *message, unsigned field, const void *bytes,
                      size_t size)
{
    put_varint(arena, message, field << 3 | WIRE_BYTES);
    put_varint(arena, message, size);
    for (size_t i = 0; i < size; i++) {
        *CMT_PUSH(arena, *message) = ((const uint8_t *)bytes)[i];
    }
}

static void put_message(Arena *arena, Message *message, unsigned field, Message part)
{
    put_bytes(arena, message, field, part.items, part.count);
}

static void put_text(Profile *profile, Message *message, unsigned field, const char *text)
{
    KnownString *known = NULL;
    text = text ? text : "";
    HASH_FIND_STR(profile->strings, text, known);
    if (!known) {
        known = CMT_NEW(profile->arena, KnownString, 1);
        known->index = profile->string_count++;
        HASH_ADD_KEYPTR(hh, profile->strings, text, strlen(text), known);
        const char *printable = cmt_text_printable(profile->arena, text);
        put_bytes(profile->arena, &profile->message, PROFILE_STRING, printable, strlen(printable));
    }
    put_number(profile->arena, message, field, known->index);
}

static Message text_pair(Profile *profile, unsigned first_field, const char *first,
                         unsigned second_field, const char *second)
{
    Message pair = {0};
    put_text(profile, &pair, first_field, first);
    put_text(profile, &pair, second_field, second);
    return pair;
}

/* Each location has a function of its own, with the same id: pprof merges those of one name. */
static int64_t add_location(Profile *profile, const char *name, const char *file, int64_t number)
{
    Arena *arena = profile->arena;
    int64_t id = ++profile->location_count;
    Message function = text_pair(profile, FUNCTION_NAME, name, FUNCTION_FILE, file);
    put_number(arena, &function, FUNCTION_ID, id);
    put_message(arena, &profile->message, PROFILE_FUNCTION, function);

    Message line = {0};
    put_number(arena, &line, LINE_FUNCTION, id);
    put_number(arena, &line, LINE_NUMBER, cmt_or_zero(number));
    Message location = {0};
    put_number(arena, &location, LOCATION_ID, id);
    put_number(arena, &location, LOCATION_MAPPING, ONLY_MAPPING);
    put_message(arena, &location, LOCATION_LINE, line);
    put_message(arena, &profile->message, PROFILE_LOCATION, location);
    return id;
}

static int64_t frame_location(Profile *profile, int64_t index)
{
    if (!profile->frame_locations[index]) {
        const Report *report = profile->job->report;
        const ReportFrame *frame = &report->frames.items[index];
        const char *name = frame->function ? cmt_short_function(profile->arena, frame->function)
                                           : cmt_frame_label(profile->arena, report, index);
        /* Every Python file has a <module>. */
        if (name[0] == '<' && frame->file) {
            name = cmt_arena_printf(profile->arena, "%s:%s", basename(frame->file), name);
        }
        profile->frame_locations[index] = add_location(profile, name, frame->file, frame->line);
    }
    return profile->frame_locations[index];
}

static void add_sample(Profile *profile, const ReportDevice *device, const ReportHolding *holding)
{
    Arena *arena = profile->arena;
    const ReportSite *site = &profile->job->report->sites.items[holding->site];
    Message sample = {0};
    put_number(arena, &sample, SAMPLE_LOCATION,
               add_location(profile, cmt_export_call_label(profile->job, site), NULL, 0));
    CMT_EACH (frame, site->stack) {
        put_number(arena, &sample, SAMPLE_LOCATION, frame_location(profile, *frame));
    }
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        put_number(arena, &sample, SAMPLE_VALUE, cmt_measure_of(holding, measure));
    }
    const TextPair labels[] = {
        {"device", cmt_arena_printf(arena, "%" PRId64, device->ordinal)},
        {"kind", site->kind},
        {"library", site->library},
        {"kernel", cmt_short_function(arena, site->kernel)},
    };
    for (size_t i = 0; i < CMT_COUNT(labels); i++) {
        if (labels[i].value) {
            put_message(arena, &sample, SAMPLE_LABEL,
                        text_pair(profile, LABEL_KEY, labels[i].name, LABEL_TEXT, labels[i].value));
        }
    }
    put_message(arena, &profile->message, PROFILE_SAMPLE, sample);
}

/* It tells pprof that names are resolved, so that it looks for no binary. */
static void add_mapping(Profile *profile)
{
    Message mapping = {0};
    put_number(profile->arena, &mapping, MAPPING_ID, ONLY_MAPPING);
    put_text(profile, &mapping, MAPPING_FILE, cmt_export_title(profile->job));
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINED; flag++) {
        put_number(profile->arena, &mapping, flag, true);
    }
    put_message(profile->arena, &profile->message, PROFILE_MAPPING, mapping);
}

static void add_heading(Profile *profile)
{
    const ExportJob *job = profile->job;
    put_text(profile, &(Message){0}, PROFILE_COMMENT, ""); /* the first string must be empty */
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        const char *unit = measure == MEASURE_LIVE_COUNT ? "count" : "bytes";
        put_message(profile->arena, &profile->message, PROFILE_SAMPLE_TYPE,
                    text_pair(profile, TYPE_NAME, cmt_measure_name(measure), TYPE_UNIT, unit));
    }
    put_text(profile, &profile->message, PROFILE_DEFAULT_SAMPLE_TYPE,
             cmt_measure_name(job->measure));
    put_text(profile, &profile->message, PROFILE_COMMENT,
             cmt_arena_printf(profile->arena, "GPU memory at '%s'", job->moment));
    TextList caveats = cmt_export_caveats(job, NULL);
    CMT_EACH (caveat, caveats) {
        put_text(profile, &profile->message, PROFILE_COMMENT, *caveat);
    }
    add_mapping(profile);
}

void cmt_export_pprof(ExportJob *job, FILE *out)
{
    Profile profile = {
        .job = job,
        .arena = job->arena,
        .frame_locations = CMT_NEW(job->arena, int64_t, job->report->frames.count),
    };
    add_heading(&profile);
    CMT_EACH (scope, job->scopes) {
        for (size_t i = 0; scope->moment && i < scope->moment->sites.count; i++) {
            add_sample(&profile, scope->device, &scope->moment->sites.items[i]);
        }
    }
    fwrite(profile.message.items, 1, profile.message.count, out);
    HASH_CLEAR(hh, profile.strings);
}
