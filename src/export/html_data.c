#include "export/html.h"

#include "base/text.h"
#include "compose/compose.h"
#include "findings/facts.h"
#include "report/json_document.h"
#include "report/query.h"

#include <inttypes.h>

#define LARGEST_EXACT_DOUBLE (INT64_C(1) << 53)

static cJSON *add_object(cJSON *parent, const char *name)
{
    return cmt_json_add(parent, name, cJSON_CreateObject());
}

static cJSON *add_array(cJSON *parent, const char *name)
{
    return cmt_json_add(parent, name, cJSON_CreateArray());
}

static void add_text(const ExportJob *job, cJSON *parent, const char *name, const char *text)
{
    cmt_json_add(parent, name, cmt_json_text(text ? cmt_text_printable(job->arena, text) : NULL));
}

/* JavaScript would round a larger number as it parsed it, so that goes as a string. */
static void add_request(cJSON *parent, const char *name, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    cmt_json_add(parent, name,
                 value > LARGEST_EXACT_DOUBLE ? cJSON_CreateString(digits)
                                              : cJSON_CreateRaw(digits));
}

static void add_number(cJSON *parent, const char *name, int64_t value)
{
    if (value > 0) {
        add_request(parent, name, (uint64_t)value);
    } else {
        cmt_json_add(parent, name, cmt_json_signed(value));
    }
}

static void add_numbers(cJSON *array, const int64_t values[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_number(array, NULL, values[i]);
    }
}

static void add_lines(cJSON *parent, const char *name, TextList lines, size_t first)
{
    cJSON *array = add_array(parent, name);
    for (size_t i = first; i < lines.count; i++) {
        cmt_json_add(array, NULL, cmt_json_text(lines.items[i]));
    }
}

static void add_process(const ExportJob *job, cJSON *root)
{
    const Report *report = job->report;
    const ReportProcess *process = &report->process;
    cJSON *node = add_object(root, "process");
    add_text(job, node, "title", cmt_export_title(job));
    add_text(job, node, "host", process->host);
    add_text(job, node, "start", process->start_time);
    add_text(job, node, "driver", report->environment.libcuda_version);
    add_text(job, node, "cuda", report->environment.cuda_version);
    add_text(job, node, "tool", report->tool_version);
    add_number(node, "pid", process->pid);
    add_number(node, "rank", process->rank);
    add_number(node, "duration", process->duration_ns);
    cJSON *command = add_array(node, "command");
    CMT_EACH (word, process->command) {
        add_text(job, command, NULL, *word);
    }
    cJSON *settings = add_array(node, "settings");
    const TextMap maps[] = {process->labels, report->environment.variables};
    for (size_t i = 0; i < CMT_COUNT(maps); i++) {
        CMT_EACH (pair, maps[i]) {
            add_text(job, settings, NULL,
                     cmt_arena_printf(job->arena, "%s=%s", pair->name, pair->value));
        }
    }
}

static void add_frames(const ExportJob *job, cJSON *root)
{
    const Report *report = job->report;
    bool under_python = false;
    CMT_EACH (frame, report->frames) {
        under_python |= cmt_is(frame->language, "python");
    }
    cJSON *frames = add_array(root, "frames");
    CMT_EACH (frame, report->frames) {
        const char *module =
            frame->module == CMT_UNKNOWN ? NULL : report->modules.items[frame->module].path;
        cJSON *node = add_object(frames, NULL);
        add_text(job, node, "label",
                 cmt_frame_label(job->arena, report, frame - report->frames.items));
        add_text(job, node, "name", cmt_short_function(job->arena, frame->function));
        add_text(job, node, "path", frame->file ? frame->file : module);
        cmt_json_add(node, "python", cJSON_CreateBool(cmt_is(frame->language, "python")));
        cmt_json_add(
            node, "own",
            cJSON_CreateBool(cmt_is_users_frame(report, job->arena, frame, under_python, NULL)));
    }
}

static void add_sites(const ExportJob *job, cJSON *root)
{
    const Report *report = job->report;
    cJSON *sites = add_array(root, "sites");
    CMT_EACH (site, report->sites) {
        cJSON *node = add_object(sites, NULL);
        add_text(job, node, "label",
                 cmt_site_label(job->arena, report, site - report->sites.items));
        add_text(job, node, "call", cmt_export_call_label(job, site));
        add_text(job, node, "library", site->library);
        add_text(job, node, "kernel", cmt_short_function(job->arena, site->kernel));
        add_text(job, node, "key", site->key);
        cmt_json_add(node, "own", cJSON_CreateBool(cmt_site_is_own(report, site)));
        add_number(node, "device", site->device);
        add_number(node, "calls", site->calls);
        add_number(node, "failed", site->failed);
        add_request(node, "smallest", site->min_requested_bytes);
        add_request(node, "largest", site->max_requested_bytes);
        add_request(node, "asked", site->total_requested_bytes);
        add_number(node, "taken", site->total_delta_bytes);
        add_numbers(add_array(node, "stack"), site->stack.items, site->stack.count);
    }
}

static void add_holders(const ExportJob *job, cJSON *node, const ReportSnapshot *moment)
{
    FrameworkCache cache = cmt_framework_cache(moment);
    add_number(node, "cached", cache.bytes);
    add_text(job, node, "cacheOwner",
             cache.largest && moment->allocators.count == 1 ? cache.largest->name : "allocators");
    const ReportNeighbour *sorted = cmt_sorted_neighbours(job->arena, moment);
    cJSON *neighbours = add_array(node, "neighbours");
    for (size_t i = 0; i < moment->other_processes.count; i++) {
        cJSON *neighbour = add_object(neighbours, NULL);
        add_text(job, neighbour, "label", cmt_neighbour_label(job->arena, &sorted[i]));
        add_number(neighbour, "bytes", sorted[i].bytes);
    }
    cJSON *holdings = add_array(node, "holdings");
    CMT_EACH (holding, moment->sites) {
        cJSON *row = add_array(holdings, NULL);
        add_numbers(row, (int64_t[]){holding->site, holding->live_count, holding->used_bytes}, 3);
        add_numbers(row, holding->bytes, BUCKET_COUNT);
    }
}

static void add_blocks(cJSON *parent, const ReportSnapshot *moment)
{
    cJSON *blocks = add_array(parent, "blocks");
    CMT_EACH (block, moment->blocks) {
        cJSON *node = add_object(blocks, NULL);
        add_number(node, "site", block->site);
        add_number(node, "count", block->live_count);
        add_number(node, "size", block->size_bytes);
        add_numbers(add_array(node, "parts"),
                    (int64_t[]){block->live_bytes, block->padding_bytes, block->hole_bytes,
                                block->never_used_bytes},
                    4);
        cJSON *cells = add_array(node, "cells");
        CMT_EACH (cell, block->cells) {
            add_numbers(add_array(cells, NULL),
                        (int64_t[]){cell->live_bytes, cell->padding_bytes, cell->hole_bytes,
                                    cell->never_used_bytes},
                        4);
        }
    }
}

static void add_moment(const ExportJob *job, cJSON *moments, ExportScope scope, size_t said_already)
{
    const ReportSnapshot *moment = scope.moment;
    cJSON *node = add_object(moments, NULL);
    add_text(job, node, "kind", moment->kind);
    add_text(job, node, "name", moment->name);
    add_text(job, node, "phrase", cmt_moment_phrase(job->arena, job->report, moment));
    add_lines(node, "caveats", cmt_export_caveats(job, &scope), said_already);
    cmt_json_add(node, "opening",
                 cJSON_CreateBool(cmt_export_has_device(job, scope.device->ordinal) &&
                                  moment == cmt_device_moment(scope.device, job->moment)));
    add_number(node, "time", moment->time_ns);
    add_number(node, "used", moment->used_bytes);
    add_number(node, "others", moment->other_processes_bytes);
    add_number(node, "free", moment->free_bytes);
    add_number(node, "listed", moment->nvml_process_bytes);
    add_number(node, "managedAsked", moment->managed_requested_bytes);
    add_number(node, "imported", moment->imported_bytes);
    add_numbers(add_array(node, "buckets"), moment->bytes, BUCKET_COUNT);
    add_numbers(add_array(node, "context"), moment->context, ITEM_COUNT);
    add_holders(job, node, moment);
    add_blocks(node, moment);
}

static void add_history(const ExportJob *job, cJSON *node, const ReportDevice *device)
{
    cJSON *timeline = add_array(node, "timeline");
    CMT_EACH (point, device->timeline) {
        cJSON *row = add_array(timeline, NULL);
        add_numbers(
            row, (int64_t[]){point->time_ns, point->other_processes_bytes, point->used_bytes}, 3);
        add_numbers(row, point->bytes, BUCKET_COUNT);
    }
    cJSON *failures = add_array(node, "failures");
    CMT_EACH (call, job->report->calls) {
        if (call->device == device->ordinal && cmt_or_zero(call->result) != 0) {
            cJSON *failure = add_object(failures, NULL);
            add_number(failure, "time", call->time_ns);
            add_number(failure, "site", call->site);
            add_request(failure, "asked", call->requested_bytes);
            add_text(job, failure, "api", call->api);
            add_text(job, failure, "result", call->result_name);
        }
    }
}

static void add_devices(const ExportJob *job, cJSON *root, size_t said_already)
{
    cJSON *devices = add_array(root, "devices");
    CMT_EACH (device, job->report->devices) {
        cJSON *node = add_object(devices, NULL);
        add_number(node, "ordinal", device->ordinal);
        add_text(job, node, "name", device->name);
        add_number(node, "total", device->total_bytes);
        add_number(node, "reserved", device->driver_reserved_bytes);
        cJSON *moments = add_array(node, "moments");
        add_moment(job, moments, (ExportScope){device, &device->peak}, said_already);
        add_moment(job, moments, (ExportScope){device, &device->exit}, said_already);
        CMT_EACH (moment, device->snapshots) {
            add_moment(job, moments, (ExportScope){device, moment}, said_already);
        }
        add_history(job, node, device);
    }
}

static void add_findings(const ExportJob *job, cJSON *root)
{
    cJSON *findings = add_array(root, "findings");
    CMT_EACH (finding, job->report->findings) {
        cJSON *node = add_object(findings, NULL);
        add_text(job, node, "rule", finding->rule);
        add_text(job, node, "key", finding->key);
        add_text(job, node, "severity", finding->severity);
        add_text(job, node, "message", finding->message);
        add_text(job, node, "advice", finding->advice);
        add_number(node, "device", finding->device);
        add_number(node, "bytes", finding->bytes);
        add_numbers(add_array(node, "sites"), finding->sites.items, finding->sites.count);
        CMT_EACH (datum, finding->data) {
            if (cmt_is(datum->name, "moment")) {
                add_text(job, node, "moment", datum->text);
            }
        }
    }
}

cJSON *cmt_html_data(const ExportJob *job)
{
    static const char *const buckets[] = {CMT_BUCKETS(CMT_AS_NAME)};
    static const char *const items[] = {CMT_CONTEXT_ITEMS(CMT_AS_NAME)};
    cJSON *root = cJSON_CreateObject();
    TextList caveats = cmt_export_caveats(job, NULL);
    cmt_json_add(root, "buckets", cJSON_CreateStringArray(buckets, BUCKET_COUNT));
    cmt_json_add(root, "contextItems", cJSON_CreateStringArray(items, ITEM_COUNT));
    add_text(job, root, "metric", cmt_measure_name(job->measure));
    add_lines(root, "caveats", caveats, 0);
    add_process(job, root);
    add_frames(job, root);
    add_sites(job, root);
    add_devices(job, root, caveats.count);
    add_findings(job, root);
    return root;
}
