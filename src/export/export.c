/* What the formats share. */
#include "export/export.h"

#include "view/parts.h"

#include <error.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

const char *cmt_export_choose(ExportJob *job)
{
    bool has_moment = false;
    CMT_EACH (device, job->report->devices) {
        if (cmt_export_has_device(job, device->ordinal)) {
            ExportScope scope = {device, cmt_device_moment(device, job->moment)};
            *CMT_PUSH(job->arena, job->scopes) = scope;
            has_moment |= scope.moment != NULL;
        }
    }
    if (job->scopes.count == 0 && job->ordinal != CMT_UNKNOWN) {
        return cmt_arena_printf(job->arena, "the process did not use device %" PRId64,
                                job->ordinal);
    }
    if (!has_moment && !cmt_is(job->moment, "peak") && !cmt_is(job->moment, "exit")) {
        return cmt_arena_printf(job->arena,
                                "there is no moment '%s'; 'cumemtrace show' lists the report's",
                                job->moment);
    }
    return NULL;
}

const char *cmt_measure_name(int measure)
{
    static const char *const names[MEASURE_COUNT] = {CMT_BUCKETS(CMT_AS_NAME) "used", "waste",
                                                     "live_count"};
    return names[measure];
}

int64_t cmt_measure_of(const ReportHolding *holding, int measure)
{
    switch (measure) {
    case MEASURE_USED:
        return holding->used_bytes;
    case MEASURE_WASTE:
        return cmt_waste(holding->bytes);
    case MEASURE_LIVE_COUNT:
        return holding->live_count;
    default:
        return holding->bytes[measure];
    }
}

const char *cmt_export_title(const ExportJob *job)
{
    const Report *report = job->report;
    return cmt_arena_printf(job->arena, "%s%s%s", report->process.program,
                            report->environment.simulated ? " (simulated)" : "",
                            report->complete ? "" : " (incomplete)");
}

const char *cmt_export_call_label(const ExportJob *job, const ReportSite *site)
{
    if (!site->api) {
        return cmt_arena_printf(job->arena, "(%s)", site->kind);
    }
    return cmt_is(site->kind, "device")
               ? site->api
               : cmt_arena_printf(job->arena, "%s (%s)", site->api, site->kind);
}

TextList cmt_export_caveats(const ExportJob *job, const ExportScope *scope)
{
    char *text = NULL;
    size_t size = 0;
    Screen screen = {open_memstream(&text, &size), job->arena, .width = INT_MAX / 2};
    if (!screen.out) {
        error(2, 0, "out of host memory");
    }
    View view = {&screen, job->arena, &(ViewOptions){0}, .report = job->report};
    if (scope && scope->moment) {
        view.device = scope->device;
        view.moment = scope->moment;
    }
    cmt_view_caveats(&view);
    fclose(screen.out);

    TextList lines = {0};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        *CMT_PUSH(job->arena, lines) = cmt_arena_text(job->arena, line);
    }
    free(text);
    return lines;
}

void cmt_export_remark_on_calls(ExportJob *job)
{
    if (job->report->calls_omitted > 0) {
        *CMT_PUSH(job->arena, job->remarks) = cmt_arena_printf(
            job->arena, "the report does not list %s of the calls; its totals count them all",
            cmt_grouped((uint64_t)job->report->calls_omitted).text);
    }
}
