/* The JSON trace event format, which Perfetto and chrome://tracing open. */
#include "export/export.h"

#include "report/json_document.h"
#include "report/query.h"

#include <inttypes.h>

typedef struct {
    const ExportJob *job;
    cJSON *events;
    int64_t pid;
} Trace;

static void add_text(cJSON *object, const char *name, const char *text)
{
    if (text) {
        cmt_json_add(object, name, cmt_json_text(text));
    }
}

static void add_number(cJSON *object, const char *name, int64_t number)
{
    if (number != CMT_UNKNOWN) {
        cmt_json_add(object, name, cmt_json_signed(number));
    }
}

typedef struct {
    const char *phase, *category, *name;
    const char *extent; /* of an instant: "p" for the process, "t" for a thread */
    int64_t time_ns, thread;
} Heading;

/* Returns the event's arguments, to fill in. */
static cJSON *add_event(const Trace *trace, Heading heading)
{
    int64_t time_ns = heading.time_ns > 0 ? heading.time_ns : 0;
    char microseconds[32];
    snprintf(microseconds, sizeof microseconds, "%" PRId64 ".%03" PRId64, time_ns / 1000,
             time_ns % 1000);
    cJSON *event = cmt_json_add(trace->events, NULL, cJSON_CreateObject());
    add_text(event, "ph", heading.phase);
    add_text(event, "cat", heading.category);
    add_text(event, "name", heading.name);
    add_text(event, "s", heading.extent);
    cmt_json_add(event, "ts", cJSON_CreateRaw(microseconds));
    add_number(event, "pid", trace->pid);
    add_number(event, "tid", heading.thread > 0 ? heading.thread : trace->pid);
    return cmt_json_add(event, "args", cJSON_CreateObject());
}

/* Viewers that stack the series of a counter must find only the parts of `used` in one. */
static void add_point(const Trace *trace, const char *card, const ReportPoint *point,
                      int64_t time_ns)
{
    Arena *arena = trace->job->arena;
    Heading counter = {"C", "memory", card, .time_ns = time_ns};
    cJSON *totals = add_event(trace, counter);
    add_number(totals, "used", cmt_or_zero(point->used_bytes));
    add_number(totals, "other_processes", cmt_or_zero(point->other_processes_bytes));
    counter.name = cmt_arena_printf(arena, "%s used:", card);
    cJSON *parts = add_event(trace, counter);
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        add_number(parts, cmt_bucket_name(bucket), cmt_or_zero(point->bytes[bucket]));
    }
}

static void add_counters(const Trace *trace, const ReportDevice *device)
{
    const char *card = cmt_arena_printf(trace->job->arena, "GPU %" PRId64, device->ordinal);
    const ReportPoint *last = NULL;
    CMT_EACH (point, device->timeline) {
        add_point(trace, card, point, point->time_ns);
        last = point;
    }
    int64_t end = trace->job->report->process.duration_ns;
    if (last && end > last->time_ns) {
        add_point(trace, card, last, end);
    }
}

static void add_location(const Trace *trace, cJSON *arguments, int64_t site)
{
    if (site != CMT_UNKNOWN) {
        const Report *report = trace->job->report;
        add_number(arguments, "site", site);
        add_text(arguments, "location", cmt_site_label(trace->job->arena, report, site));
        add_text(arguments, "library", report->sites.items[site].library);
    }
}

static void add_moment(const Trace *trace, const ReportDevice *device, const ReportSnapshot *moment)
{
    const char *name = moment->name ? moment->name : moment->kind;
    cJSON *arguments =
        add_event(trace, (Heading){"i", moment->kind, name, "p", .time_ns = moment->time_ns});
    add_number(arguments, "device", device->ordinal);
    add_number(arguments, "used_bytes", moment->used_bytes);
    add_number(arguments, "free_bytes", moment->free_bytes);
    add_location(trace, arguments, moment->site);
}

static void add_call(const Trace *trace, const ReportCall *call)
{
    const char *name = call->api ? call->api : "call";
    bool failed = cmt_or_zero(call->result) != 0;
    name = failed ? cmt_arena_printf(trace->job->arena, "%s failed", name) : name;
    cJSON *arguments = add_event(
        trace, (Heading){"i", failed ? "failure" : "call", name, "t", call->time_ns, call->thread});
    add_number(arguments, "device", call->device);
    cmt_json_add(arguments, "requested_bytes", cmt_json_unsigned(call->requested_bytes));
    add_number(arguments, "delta_bytes", call->delta_bytes);
    add_text(arguments, "result", call->result_name);
    add_location(trace, arguments, call->site);
}

static void add_caveats(const ExportJob *job, cJSON *root)
{
    cJSON *about = cmt_json_add(root, "otherData", cJSON_CreateObject());
    add_text(about, "version", "cumemtrace " CMT_VERSION);
    add_text(about, "start_time", job->report->process.start_time);
    add_number(about, "calls_omitted", job->report->calls_omitted);
    cJSON *list = cmt_json_add(about, "caveats", cJSON_CreateArray());
    TextList caveats = cmt_export_caveats(job, NULL);
    CMT_EACH (caveat, caveats) {
        add_text(list, NULL, *caveat);
    }
}

void cmt_export_perfetto(ExportJob *job, FILE *out)
{
    const Report *report = job->report;
    cJSON *root = cJSON_CreateObject();
    Trace trace = {job, cmt_json_add(root, "traceEvents", cJSON_CreateArray()),
                   cmt_or_zero(report->process.pid)};
    add_text(add_event(&trace, (Heading){"M", .name = "process_name"}), "name",
             cmt_export_title(job));
    CMT_EACH (scope, job->scopes) {
        add_counters(&trace, scope->device);
        add_moment(&trace, scope->device, &scope->device->peak);
        CMT_EACH (moment, scope->device->snapshots) {
            add_moment(&trace, scope->device, moment);
        }
        add_moment(&trace, scope->device, &scope->device->exit);
    }
    CMT_EACH (call, report->calls) {
        if (cmt_export_has_device(job, call->device)) {
            add_call(&trace, call);
        }
    }
    add_caveats(job, root);
    cmt_export_remark_on_calls(job);
    cmt_json_print(out, root, false);
}
