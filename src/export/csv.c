/* One table of a report as CSV.
 *
 * A function for each table names and fills the cells of one row. The first row is the same
 * function run on an empty item with `naming` set, so titles and values cannot part. */
#include "export/export.h"

#include "base/text.h"
#include "report/query.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const ExportJob *job;
    FILE *out;
    Arena scratch; /* of one row */
    bool naming, in_row;
} Csv;

/* False if the cell got its title, and takes no value. */
static bool start_cell(Csv *csv, const char *title)
{
    fprintf(csv->out, "%s%s", csv->in_row ? "," : "", csv->naming ? title : "");
    csv->in_row = true;
    return !csv->naming;
}

static void put_number(Csv *csv, const char *title, int64_t number)
{
    if (start_cell(csv, title) && number != CMT_UNKNOWN) {
        fprintf(csv->out, "%" PRId64, number);
    }
}

static void put_request(Csv *csv, const char *title, uint64_t bytes)
{
    if (start_cell(csv, title)) {
        fprintf(csv->out, "%" PRIu64, bytes);
    }
}

static void put_size(Csv *csv, const char *name, int64_t bytes)
{
    put_number(csv, csv->naming ? cmt_arena_printf(&csv->scratch, "%s_bytes", name) : "", bytes);
}

static void put_text(Csv *csv, const char *title, const char *text)
{
    if (!start_cell(csv, title) || !text) {
        return;
    }
    text = cmt_text_printable(&csv->scratch, text);
    /* A spreadsheet runs what starts as a formula does, quoted or not. */
    fputs(strspn(text + strspn(text, " "), "=+-@") > 0 ? "\"'" : "\"", csv->out);
    for (; *text; text++) {
        if (*text == '"') {
            fputc('"', csv->out);
        }
        fputc(*text, csv->out);
    }
    fputc('"', csv->out);
}

static void put_flag(Csv *csv, const char *title, bool flag)
{
    if (start_cell(csv, title)) {
        fputs(flag ? "true" : "false", csv->out);
    }
}

static void end_row(Csv *csv)
{
    put_flag(csv, "simulated", csv->job->report->environment.simulated);
    put_flag(csv, "complete", csv->job->report->complete);
    fputc('\n', csv->out);
    cmt_arena_free(&csv->scratch);
    csv->naming = csv->in_row = false;
}

static void put_buckets(Csv *csv, int64_t used_bytes, const int64_t bytes[BUCKET_COUNT])
{
    put_size(csv, "used", used_bytes);
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        put_size(csv, cmt_bucket_name(bucket), bytes[bucket]);
    }
    put_size(csv, "waste", cmt_waste(bytes));
}

static void put_location(Csv *csv, int64_t site)
{
    put_number(csv, "site", site);
    put_text(csv, "location",
             csv->naming || site == CMT_UNKNOWN
                 ? NULL
                 : cmt_site_label(&csv->scratch, csv->job->report, site));
}

static void site_row(Csv *csv, int64_t device, const ReportSite *site, const ReportHolding *holding)
{
    static const ReportFrame nowhere = {.line = CMT_UNKNOWN};
    const ReportFrame *frame = csv->naming || site->location == CMT_UNKNOWN
                                   ? &nowhere
                                   : &csv->job->report->frames.items[site->location];
    put_number(csv, "device", device);
    put_text(csv, "moment", csv->job->moment);
    put_location(csv, holding->site);
    put_text(csv, "api", site->api);
    put_text(csv, "kind", site->kind);
    put_text(csv, "library", site->library);
    put_number(csv, "live_count", holding->live_count);
    put_buckets(csv, holding->used_bytes, holding->bytes);
    put_size(csv, "managed_requested", holding->managed_requested_bytes);
    put_size(csv, "imported", holding->imported_bytes);
    put_number(csv, "calls", site->calls);
    put_number(csv, "failed", site->failed);
    put_request(csv, "min_requested_bytes", site->min_requested_bytes);
    put_request(csv, "max_requested_bytes", site->max_requested_bytes);
    put_request(csv, "total_requested_bytes", site->total_requested_bytes);
    put_size(csv, "total_delta", site->total_delta_bytes);
    put_text(csv, "key", site->key);
    put_text(csv, "function", frame->function);
    put_text(csv, "file", frame->file);
    put_number(csv, "line", frame->line);
    put_text(csv, "kernel", site->kernel);
    end_row(csv);
}

static void put_sites(Csv *csv)
{
    site_row(csv, 0, &(ReportSite){0}, &(ReportHolding){0});
    CMT_EACH (scope, csv->job->scopes) {
        for (size_t i = 0; scope->moment && i < scope->moment->sites.count; i++) {
            const ReportHolding *holding = &scope->moment->sites.items[i];
            site_row(csv, scope->device->ordinal, &csv->job->report->sites.items[holding->site],
                     holding);
        }
    }
}

static void account_row(Csv *csv, const ReportDevice *device, const ReportSnapshot *moment)
{
    put_number(csv, "device", device->ordinal);
    put_text(csv, "kind", moment->kind);
    put_text(csv, "name", moment->name);
    put_number(csv, "time_ns", moment->time_ns);
    put_size(csv, "total", device->total_bytes);
    put_size(csv, "driver_reserved", device->driver_reserved_bytes);
    put_size(csv, "other_processes", moment->other_processes_bytes);
    put_size(csv, "free", moment->free_bytes);
    put_buckets(csv, moment->used_bytes, moment->bytes);
    for (ContextItem item = 0; item < ITEM_COUNT; item++) {
        put_size(csv, cmt_arena_printf(&csv->scratch, "context_%s", cmt_item_name(item)),
                 moment->context[item]);
    }
    end_row(csv);
}

static void put_accounts(Csv *csv)
{
    account_row(csv, &(ReportDevice){0}, &(ReportSnapshot){0});
    CMT_EACH (scope, csv->job->scopes) {
        account_row(csv, scope->device, &scope->device->peak);
        account_row(csv, scope->device, &scope->device->exit);
        CMT_EACH (moment, scope->device->snapshots) {
            account_row(csv, scope->device, moment);
        }
    }
}

static void point_row(Csv *csv, int64_t device, const ReportPoint *point)
{
    put_number(csv, "device", device);
    put_number(csv, "time_ns", point->time_ns);
    put_buckets(csv, point->used_bytes, point->bytes);
    put_size(csv, "other_processes", point->other_processes_bytes);
    end_row(csv);
}

static void put_timeline(Csv *csv)
{
    point_row(csv, 0, &(ReportPoint){0});
    CMT_EACH (scope, csv->job->scopes) {
        CMT_EACH (point, scope->device->timeline) {
            point_row(csv, scope->device->ordinal, point);
        }
    }
}

static void call_row(Csv *csv, const ReportCall *call)
{
    put_number(csv, "device", call->device);
    put_number(csv, "seq", call->seq);
    put_number(csv, "time_ns", call->time_ns);
    put_number(csv, "thread", call->thread);
    put_text(csv, "api", call->api);
    put_location(csv, call->site);
    put_request(csv, "requested_bytes", call->requested_bytes);
    put_size(csv, "delta", call->delta_bytes);
    put_size(csv, "free_after", call->free_after_bytes);
    put_text(csv, "source", call->source);
    put_number(csv, "result", call->result);
    put_text(csv, "result_name", call->result_name);
    put_number(csv, "frees", call->frees);
    end_row(csv);
}

static void put_calls(Csv *csv)
{
    call_row(csv, &(ReportCall){0});
    CMT_EACH (call, csv->job->report->calls) {
        if (cmt_export_has_device(csv->job, call->device)) {
            call_row(csv, call);
        }
    }
}

static void finding_row(Csv *csv, const ReportFinding *finding)
{
    put_number(csv, "device", finding->device);
    put_text(csv, "rule", finding->rule);
    put_text(csv, "key", finding->key);
    put_text(csv, "severity", finding->severity);
    put_number(csv, "bytes", finding->bytes);
    put_location(csv, finding->sites.count > 0 ? finding->sites.items[0] : CMT_UNKNOWN);
    put_text(csv, "message", finding->message);
    put_text(csv, "advice", finding->advice);
    end_row(csv);
}

static void put_findings(Csv *csv)
{
    finding_row(csv, &(ReportFinding){0});
    CMT_EACH (finding, csv->job->report->findings) {
        if (cmt_export_has_device(csv->job, finding->device)) {
            finding_row(csv, finding);
        }
    }
}

void cmt_export_csv(ExportJob *job, FILE *out)
{
    static void (*const tables[CSV_TABLE_COUNT])(Csv *) = {
        [CSV_SITES] = put_sites, [CSV_ACCOUNTS] = put_accounts, [CSV_TIMELINE] = put_timeline,
        [CSV_CALLS] = put_calls, [CSV_FINDINGS] = put_findings,
    };
    tables[job->table](&(Csv){job, out, .naming = true});
    if (job->table == CSV_CALLS) {
        cmt_export_remark_on_calls(job);
    }
}
